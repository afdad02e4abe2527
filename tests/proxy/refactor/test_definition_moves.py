"""Python itself judges the results: each project still runs."""

import subprocess
import sys

import pytest

from pillion.proxy.refactor.python.definitions import transferred
from pillion.proxy.refactor.python.module import Place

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
    left = transfer(OLD, "", "ibis", "T", taken={"ONE"}).source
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
        ("A = 1\nibis = A\nA = 2\n", "", "another value"),
        ("ibis = 1\nA = ibis\nibis = 2\n", "", "another value"),
        ("ibis = open\ndef open(): ...\n", "", "another value"),
        ("from kit.new import a as b\ndef ibis(): b\n", "a = 1\n", "`b`"),
        ("import kit.new\ndef ibis(): kit.new.a\n", "a = 1\n", "`kit`"),
        ("def ibis(): ...\n", "from a import *\nibis()\n", "import *"),
        ("from ..a import b\ndef ibis(): b\n", "", "relative"),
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
    files["kit/__init__.py"] = ""
    project.write(files)
    for target in ("new.py", "old.py", "a.js", "kit.py", "old/part.py", "class.py"):
        assert project.client().refusal("move", source="old.py", target=target, symbols=["ibis"]).reason == "conflict"
    assert {path: project.text(path) for path in files} == files


def moved(project, files, **params):
    project.write({"kit/__init__.py": ""} | files)
    return project.client().call("move", source="kit/old.py", target="kit/new.py", symbols=["ibis"], **params)


def printed(project, code):
    return subprocess.check_output([sys.executable, "-c", code], cwd=project.root, text=True).strip()


@pytest.mark.parametrize(
    "new",
    [
        "from kit.old import ibis\n\ndef outer(): return inner()\ndef inner(): return ibis()\nouter()\n",
        "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from kit.old import A, json\n",
    ],
)
def test_the_moved_code_and_the_target_find_their_names_when_they_run(project, new):
    old = "import json\n\nA = 1\n\n\ndef ibis():\n\treturn json.dumps(A)\n\t# Last.\n"
    moved(project, {"kit/old.py": old, "kit/new.py": new})
    assert printed(project, "from kit.new import ibis; print(ibis())") == "1"
    assert "# Last." in project.text("kit/new.py")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"old": "A = 1\ndef ibis(): A\nibis()\n"}, "Move `A` too"),
        ({"old": "ibis = 1\n", "mid": "from .old import ibis\nB = 1\n", "new": "from .mid import B\n"}, "mid.py"),
        ({"old": "from .mid import B\nibis = B\n", "mid": "from .new import C\nB = C\n", "new": "C = 1\n"}, "mid.py"),
        ({"old": "import kit.new\nA = 1\nibis = A\n", "new": "import kit.old\n"}, "Move `A` too"),
    ],
)
def test_a_new_circle_of_imports_is_refused(project, files, cause):
    project.write({"kit/__init__.py": ""} | {f"kit/{name}.py": text for name, text in files.items()})
    refusal = project.client().refusal("move", source="kit/old.py", target="kit/new.py", symbols=["ibis"])
    assert (refusal.reason, cause in refusal.message) == ("conflict", True)


def test_imports_that_wait_close_no_circle(project):
    mid = "import typing\nif typing.TYPE_CHECKING:\n    from .old import ibis\ndef f():\n    from .old import ibis\n"
    files = {"kit/__init__.py": "from .old import ibis\n", "kit/old.py": "from . import mid\nibis = mid.f\n"}
    assert moved(project, files | {"kit/mid.py": mid})["references"]["complete"]
    assert printed(project, "import kit; print(kit.ibis())") == "None"


def test_what_cannot_follow_is_listed(project):
    users = {
        "a.py": "import kit\nkit.old.ibis()\n",
        "b.py": "patch('kit.old.json.dumps')\n",
        "c.py": "from kit import old\nold.LIMIT = 2\n",
        "d.py": "from kit import old\npatch.object(old, 'LIMIT')\n",
        "e.py": "from other import *\nfrom kit import old\nold.ibis(new)\n",
    }
    old = "import json\nLIMIT = 1\ndef ibis(): return json.dumps(LIMIT)\n"
    files = {"kit/old.py": old, "kit/old.pyi": "", "reader.py": "from kit import old\nprint(old.LIMIT == 1)\n"}
    found = moved(project, users | files)["references"]
    assert ([each["path"] for each in found["leftovers"]], found["updated"]) == (list(users), [])
    assert "kit/old.pyi" in found["doubts"][0]


@pytest.mark.parametrize(
    ("source", "target", "word"),
    [
        ("ibis = {}\nibis['a'] = 1\n", "", "set up"),
        ("class ibis: ...\nregister(ibis)\n", "", "set up"),
        ("def ibis(): ...\n@ibis.register\ndef _(): ...\n", "", "set up"),
        ("app = App()\n@app.route('/')\ndef ibis(): ...\n", "", "`app`"),
        ("T = TypeVar('T')\ndef ibis(a: T): ...\n", "T = TypeVar('T')\n", "`T`"),
        ("T = TypeVar('T')\ndef ibis(a: T): ...\ndef stay(a: T): ...\n", "T = TypeVar('T')\n", None),
        ("class ibis: ...\nMany = list['ibis']\n", "", "string"),
        ("from __future__ import annotations\nibis: int = 1\n", "a: int = 1\n", "annotations"),
        ("ibis: int = 1\n", "from __future__ import annotations\n", "annotations"),
        ("from __future__ import annotations\nibis: int = 1\n", "", None),
        ("from functools import cache\n@cache\ndef ibis(): ...\nif __name__ == '__main__':\n    ibis()\n", "", None),
    ],
)
def test_what_may_behave_otherwise_gets_a_warning(source, target, word):
    assert [word in each for each in transfer(source, target, "ibis").warnings] == ([True] if word else [])


def test_lines_that_stay_keep_their_bytes_and_a_dry_run_changes_none(project):
    files = {
        "kit/old.py": "\ufeffA = 'é'\r\nB = 2\nC = 3\r\nibis = 'ü'\r\nD = 4\nE = 5",
        "user.py": "from kit import old\nprint('é', old.ibis == 'ü')\n",
    }
    assert moved(project, files, dryRun=True)["commit"] is None
    assert not (project.root / "kit/new.py").exists()
    moved(project, files)
    assert (project.root / "kit/old.py").read_bytes().decode() == files["kit/old.py"].replace("ibis = 'ü'\r\n", "")
    assert printed(project, "import user").endswith("True")


def test_a_constant_takes_its_docstring_along():
    assert transfer('ibis = 1\n"""Why."""\n\nA = 2\n', "", "ibis")[:2] == ("A = 2\n", 'ibis = 1\n"""Why."""\n')


def test_unsaved_text_is_what_moves_and_follows(project):
    files = {"kit/old.py": "A = 1\nibis = 1\n", "user.py": "import os\n"}
    project.write({"kit/__init__.py": ""} | files)
    editor = project.editor()
    for path, old, new in ("kit/old.py", "ibis = 1", "ibis = 2"), ("user.py", "import os", "from kit.old import ibis"):
        editor.open(path)
        editor.type(path, old, new)
    editor.sync()
    assert [each["path"] for each in moved(project, {})["files"] if each["unsaved"]] == ["user.py", "kit/old.py"]
    for path in files:
        editor.save(path)
    assert [project.text(path) for path in (*files, "kit/new.py")] == [
        "A = 1\n",
        "from kit.new import ibis\n",
        "ibis = 2\n",
    ]


def test_rules_and_bad_input_refuse_the_whole_move(project):
    project.configure('[access]\ndeny = ["hidden.py"]\nread_only = ["fixed.py"]\n')
    project.write({"old.py": "ibis = 1\n", "hidden.py": "ibis = 2\n", "fixed.py": "from old import ibis\n"})
    project.write({"folder.py/a": "", "broken.py": "ibis = (\n"})
    agent, before = project.client(), project.tree()
    for source, target, reason in [
        ("old.py", "new.py", "denied"),
        ("hidden.py", "new.py", "denied"),
        ("old.py", "hidden.py", "denied"),
        ("old.py", "../new.py", "outside_workspace"),
        ("absent.py", "new.py", "not_found"),
        ("broken.py", "new.py", "conflict"),
        ("old.py", "folder.py", "io"),
    ]:
        assert agent.refusal("move", source=source, target=target, symbols=["ibis"]).reason == reason, (source, target)
    assert project.tree() == before


def test_a_moved_name_joins_the_import_that_its_new_module_has(project):
    imports = "from old import wrap\nimport os\nfrom new import cut\n"
    noted = imports.replace("wrap", "wrap  # why")
    project.write({"old.py": "def wrap(): ...\n", "new.py": "def cut(): ...\n", "a.py": imports, "b.py": noted})
    project.client().call("move", source="old.py", target="new.py", symbols=["wrap"])
    assert project.text("a.py") == "import os\nfrom new import cut, wrap\n"
    assert project.text("b.py") == noted.replace("old", "new")
