"""Imports that were sorted stay so after a move. No language server runs."""

import subprocess
import sys

import pytest

from pillion.indexers.languages.tables import go, java, kotlin, php, python
from pillion.proxy.refactor.import_order import sorting_spans


@pytest.mark.parametrize(
    ("table", "before", "sorted_after"),
    [
        (java, "import a.OLD.A;|import a.p.Zed;|import a.p.b.C;", "import a.p.Zed;|import a.p.b.C;|import a.to.A;"),
        (java, "import a.OLD.A;|import static a.p.B.c;", None),
        (java, "import a.OLD.A;||import a.p.B;", None),
        (java, "// why|import a.OLD.A;|import a.p.B;", None),
        (java, "import a.OLD.A;|import a.p.B;||import z.Z;|import y.Y;", None),
        (kotlin, "import a.OLD.A|import a.p.*", "import a.p.*|import a.to.A"),
        (go, 'import (|\tz "a/OLD"|\t"a/p"|)', 'import (|\t"a/p"|\tz "a/to"|)'),
        (php, r"use A\OLD\A as B;|use A\To2;|use A\Zed;", r"use A\to\A as B;|use A\To2;|use A\Zed;"),
        (php, r"use A\OLD\A;|use A\Pad;|use function a;", r"use A\Pad;|use A\to\A;|use function a;"),
        (python, "from OLD import (|    b,|)|from p import c", "from p import c|from to import (|    b,|)"),
        (python, "import OLD  # first|import p", None),
    ],
)
def test_only_what_was_sorted_is_sorted_again(table, before, sorted_after):
    text = before.replace("|", "\n").replace("OLD", "old")
    after = unsorted = text.replace("old", "to")
    for span in sorting_spans(table.LANGUAGE.import_order, text, unsorted):
        after = after[: span.start] + span.text + after[span.end :]
    assert after == (sorted_after.replace("|", "\n") if sorted_after else unsorted)


@pytest.mark.parametrize("asks", [True, False])
def test_python_imports_are_sorted_where_ruff_would_ask_for_it(project, asks):
    user = "from shop.cart import add\r\nfrom shop.items import Item\r\nfrom shop.tax import rate\r\n"
    project.write({"shop/__init__.py": "", "shop/cart.py": "add = 1\n", "shop/tax.py": "rate = 1\n", "user.py": user})
    project.write({"shop/items.py": "class Item: ...\n"})
    project.write({"pyproject.toml": f'[tool.ruff.lint]\nselect = [\n  "{"I" if asks else "E"}",\n]\n'})
    agent = project.client()
    agent.call("move", source="shop/cart.py", target="shop/trolley.py")
    agent.call("move", source="shop/items.py", target="shop/wares.py", symbols=["Item"])
    modules = [line.split()[1] for line in project.text("user.py").splitlines()]
    assert modules == [
        f"shop.{each}" for each in (("tax", "trolley", "wares") if asks else ("trolley", "wares", "tax"))
    ]
    assert (project.root / "user.py").read_bytes().count(b"\r\n") == 3
    subprocess.run([sys.executable, "-m", "ruff", "check", "--no-cache", "user.py"], cwd=project.root, check=True)
    agent.call("undo")
    agent.call("undo")
    assert (project.root / "user.py").read_bytes() == user.encode()
