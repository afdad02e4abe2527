"""Python's servers follow a move only within one folder. The oracle here is Python: the program still runs."""

import subprocess
import sys

import pytest

PROGRAM = {
    "shop/__init__.py": "",
    "shop/core.py": "TAX = 1\n",
    "shop/lib/__init__.py": "",
    "shop/util/__init__.py": "def shout():\n    from .text import shout\n    return shout()\n",
    "shop/util/other.py": "NAME = 'é'\n",
    "shop/util/text.py": "from ..core import TAX\nfrom . import other\ndef shout():\n    return TAX, other.NAME\n",
    "shop/app.py": (
        "from .util.text import shout\nfrom . import core, util  # both\n"
        "from .util import (\n    other,\n    text as t,\n)\n"
        "def run():\n    if core: from .util import text, other\n"
        "    return shout(), util.shout(), t.shout(), text.shout()\n"
    ),
    "loose.py": "VALUE = 2\n",
    "main.py": (
        "import shop.util.text, loose\nimport shop.util.text as text\nfrom shop import util, app, core\n"
        "from loose import VALUE\n"
        "print('é', shop.util.text.shout(), text.shout(), util.shout(), app.run(), core.TAX, loose.VALUE, VALUE)\n"
    ),
}


def output(project):
    done = subprocess.run([sys.executable, "-B", "main.py"], cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_program_runs_as_before_after_any_move(project):
    project.write(PROGRAM)
    agent, expected = project.client(), output(project)
    for source, target in [
        ("shop/util", "shop/lib/"),
        ("shop/util", "shop/tools"),
        ("shop/util", "shop/new/deeper/kit"),
        ("shop/util/text.py", "shop/lib/words.py"),
        ("shop/util/other.py", "shop/"),
        ("shop/core.py", "shop/lib/"),
        ("shop/app.py", "shop/lib/"),
        ("shop/core.py", "shop/core/__init__.py"),
        ("shop/util/text.py", "shop/util/text/__init__.py"),
        ("shop/util/other.py", "shop/util/names/__init__.py"),
        ("loose.py", "loose/__init__.py"),
        ("shop", "store"),
        ("loose.py", "shop/lib/"),
        ("loose.py", "helpers/"),
        ("loose.py", "tight.py"),
    ]:
        reply = agent.call("move", source=source, target=target)
        assert output(project) == expected, (source, target)
        assert (reply["warnings"], reply["references"]["leftovers"]) == ([], []), reply["text"]
        assert "# both" in "".join(data.decode() for data in project.tree().values())
        agent.call("undo")
        assert project.tree() == {path: text.encode() for path, text in PROGRAM.items()}


@pytest.mark.parametrize("mends_by_hand", [False, True])
def test_move_in_a_patch_does_the_same_on_top_of_its_hunks(project, mends_by_hand):
    project.write(PROGRAM)
    agent, expected = project.client(), output(project)
    hunk = ("SWAP 4:", "+from tight import VALUE") if mends_by_hand else ("INS.HEAD:", "+# More")
    patch = [agent.patch("loose.py", "INS.HEAD:", "+import shop", "MOVE tight.py"), agent.patch("main.py", *hunk)]
    reply = agent.call("edit", input="\n".join(patch))
    assert (output(project), reply["references"]["updated"]) == (expected, ["main.py"])


def test_another_projects_package_of_the_same_name_is_left_alone(project):
    files = {"src/app/__init__.py": "", "src/app/db.py": "", "tests/test_db.py": "from app.db import x\n"}
    project.write({f"{service}/{path}": text for service in "ab" for path, text in files.items()})
    reply = project.client().call("move", source="a/src/app/db.py", target="a/src/app/store/db.py")
    assert reply["references"]["updated"] == ["a/tests/test_db.py"]
    assert project.text("a/tests/test_db.py") == "from app.store.db import x\n"


@pytest.mark.parametrize("export", ["from .cli import cli", "from shop.cli import *"])
def test_a_name_that_hides_its_own_module_still_comes_from_the_package(project, export):
    main = "import shop\nfrom shop import cli\nfrom shop.cli import N\nprint(cli(), shop.cli(), N)\n"
    project.write({"shop/__init__.py": f"{export}\n", "shop/cli.py": "N = 2\ndef cli(): return 1\n", "main.py": main})
    project.client().call("move", source="shop/cli.py", target="shop/front/command.py")
    assert output(project) == "1 1 2\n"


def test_an_export_stays_one(project):
    project.write({"shop/__init__.py": "from . import tax as tax\n", "shop/tax.py": ""})
    project.client().call("move", source="shop/tax.py", target="shop/lib/")
    assert project.text("shop/__init__.py") == "from .lib import tax as tax\n"


def test_a_package_becomes_a_module(project):
    files = {"shop/__init__.py": "", "shop/core.py": "N = 1\n", "shop/tax/__init__.py": "from ..core import N\n"}
    project.write(files | {"main.py": "from shop.tax import N\nprint(N)\n"})
    project.client().call("move", source="shop/tax/__init__.py", target="shop/tax.py")
    assert output(project) == "1\n"


@pytest.mark.parametrize("move", [("app/db/user.py", "app/models/"), ("app/db", "app/store/sql")])
def test_folders_need_no_init_file(project, move):
    main = "import app.db.user\nfrom app.db import user\nfrom app.db.user import N\nprint(app.db.user.N, user.N, N)\n"
    project.write({"app/db/user.py": "N = 1\n", "main.py": main})
    reply = project.client().call("move", source=move[0], target=move[1])
    assert (output(project), reply["references"]["leftovers"]) == ("1 1 1\n", [])


def test_a_projects_folder_is_not_taken_for_its_package(project):
    files = {"mm/tools.py": "", "mm/mm/__init__.py": "", "mm/mm/tools.py": "", "mm/main.py": "import mm.tools\n"}
    project.write(files)
    assert project.client().call("move", source="mm/tools.py", target="mm/bin/")["references"]["updated"] == []


def test_a_module_that_leaves_its_package_for_a_new_folder_is_imported_from_that(project):
    project.write({"core/__init__.py": "", "core/unit.py": "N = 1\n", "main.py": "from core.unit import N\nprint(N)\n"})
    project.client().call("move", source="core/unit.py", target="other/unit.py")
    assert output(project) == "1\n"


def test_the_imports_of_a_file_too_long_to_parse_in_time_are_updated(project):
    body = "".join(f"def f{n}(a):\n    return g(a, [{n}, a, a, a, a, a, a, a, a])\n" for n in range(70_000))
    project.write({"cargo/__init__.py": "", "cargo/load.py": "", "table.py": f"from cargo.load import g\n{body}"})
    references = project.client().call("move", source="cargo", target="freight")["references"]
    assert (references["updated"], references["leftovers"]) == (["table.py"], [])


@pytest.mark.parametrize(
    "text",
    [
        "import cargo.load\ndef f():\n    return cargo.load.x\n",
        "from cargo import load\nHELP = '''\nimport this\ndef f():\n'''\n",
        "def f():\n    pass\ndef g():\n    from cargo import load\n@g\nclass A:\n    pass\n",
    ],
    ids=["a use", "a string", "a late import"],
)
def test_what_stands_below_the_first_imports_is_heeded(project, text):
    project.write({"cargo/__init__.py": "", "cargo/load.py": "", "main.py": text})
    project.client().call("move", source="cargo", target="freight")
    assert project.text("main.py") == text.replace("cargo", "freight")
