"""Python itself judges the results: each project still runs."""

import subprocess
import sys

import pytest

from pillion.proxy.refactor.python_definitions import Place, transferred

OLD = '''\
"""Old."""

import json
import os
import sys
from typing import Any, TypeVar

from .base import ONE

if sys.version_info >= (3, 9):
    from functools import cache
else:
    from functools import lru_cache as cache

T = TypeVar("T")


def stay() -> Any:
    return ibis(os.sep)


# Why.
@cache
def ibis(os: "T") -> str:
    from .base import TWO

    return json.dumps(ONE + TWO)
'''
USERS = [
    "from kit.old import ibis, stay\nprint(ibis(0))\n",
    "from kit.old import (\n    stay,\n    ibis as bird,  # why\n)\nprint(bird(0))\n",
    "import kit.old\nprint(kit.old.ibis(0))\n",
    "import kit.old as o\nprint(o.ibis(o.stay()))\n",
    "def f():\n    from kit import old\n    return old.ibis(0)\nprint(f())\n",
    "\ufefffrom kit.old import ibis\r\nprint(ibis(0))",
]


def transfer(source, target, *names, taken=()):
    return transferred(Place(source, "kit.old", "kit"), Place(target, "kit.new", "kit"), list(names), taken)


def test_a_function_takes_its_imports_along_and_its_users_follow(project):
    users = {f"user{number}.py": text for number, text in enumerate(USERS)}
    package = {"kit/__init__.py": "", "kit/base.py": "ONE, TWO = 1, 2\n", "kit/old.py": OLD, "kit/deep/__init__.py": ""}
    others = {"notes.md": "See `kit.old.ibis`.\n", "star.py": "from kit.old import *\n", "own.py": "def ibis(): ...\n"}
    project.write(package | users | others)
    agent = project.client()
    reply = agent.call("move", source="kit/old.py", target="kit/deep/new.py", symbols=["ibis", "T"])
    assert reply["references"]["updated"] == sorted(users)
    assert [each["path"] for each in reply["references"]["leftovers"]] == ["notes.md", "star.py"]
    for path in users:
        assert subprocess.check_output([sys.executable, path], cwd=project.root, text=True) == "3\n"
    assert (project.root / "user5.py").read_bytes().decode() == USERS[5].replace("old", "deep.new")
    assert "# Why.\n@cache\ndef ibis" in project.text("kit/deep/new.py")
    # The star import may rely on any of the imports.
    assert "import json" in project.text("kit/old.py")
    agent.call("undo")
    assert (project.text("kit/old.py"), (project.root / "kit/deep/new.py").exists()) == (OLD, False)


def test_the_source_loses_the_imports_that_nobody_else_needs():
    left, _ = transfer(OLD, "", "ibis", "T", taken={"ONE"})
    assert left == (
        '"""Old."""\n\nimport os\nfrom typing import Any\n\nfrom .base import ONE\nfrom .new import ibis\n\n\n'
        "def stay() -> Any:\n    return ibis(os.sep)\n"
    )


def test_a_target_that_used_the_definition_gets_it_in_time(project):
    new = "from typing import List\nfrom kit.old import Ibis\n\n\nclass Child(Ibis): ...\n"
    old = "from typing import Any\n\nONE = 1\n\n\nclass Ibis:\n    a: Any = ONE"
    project.write({"kit/__init__.py": "", "kit/old.py": old, "kit/new.py": new.replace("\n", "\r\n")})
    project.client().call("move", source="kit/old.py", target="kit/new.py", symbols=["Ibis"])
    assert project.text("kit/old.py").strip() == "ONE = 1"
    assert (project.root / "kit/new.py").read_bytes().decode() == (
        "from typing import Any, List\nfrom kit.old import ONE\n\n\nclass Ibis:\n    a: Any = ONE\n\n\n"
        "class Child(Ibis): ...\n"
    ).replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        ("from a import ibis\n", "", "does not define"),
        ("def ibis(): ...\n", "def ibis(): ...\n", "something else"),
        ("A = {}\ndef ibis(): A\n", "A = {}\n", "`A`"),
        ("def ibis(): open\n", "def open(): ...\n", "`open`"),
        ("A = 1\ndef ibis(): A\nibis()\n", "", "Move `A` too"),
        ("A = 1\ndef ibis():\n    global A\n    A = 2\n", "", "global"),
        ("from a import *\ndef ibis(): b\n", "", "`b`"),
        ("def ibis(): ...\n", "if a:\n    from kit.old import ibis\n", "something else"),
        ("ibis = other = 1\n", "", "`other`"),
        ("a = 1; ibis = 2\n", "", "several statements"),
        ("ibis = 1\n", "def (\n", "parsed"),
    ],
)
def test_a_move_that_would_change_the_meaning_is_refused(source, target, cause):
    obstacle = transfer(source, target, "ibis")
    assert isinstance(obstacle, str)
    assert cause in obstacle


def test_a_refusal_changes_no_user_either(project):
    files = {"old.py": "def ibis(): ...\n", "new.py": "ibis = 1\n", "user.py": "from old import ibis\n", "a.js": ""}
    project.write(files)
    for target in ("new.py", "old.py", "a.js"):
        assert project.client().refusal("move", source="old.py", target=target, symbols=["ibis"]).reason == "conflict"
    assert {path: project.text(path) for path in files} == files
