"""Where a project's settings and installs lead."""

import os
from types import SimpleNamespace

import pytest

from pillion.indexers.languages.tables import c, go, java, javascript, python, rust
from pillion.proxy.detection import leads as leads_module
from pillion.proxy.detection.leads import Leads
from support.client import wait_until

SITE = ".venv/lib/python3/site-packages"
# By case: the table, and the workspace's files. OUT stands for the folder that holds the workspace.
ROUTES = {
    "path file": (python, {f"{SITE}/kit.pth": "import os\nOUT/kit\n"}),
    "finder": (python, {f"{SITE}/__editable___kit_finder.py": "MAPPING = {'kit': 'OUT/kit'}\n"}),
    "extra path": (python, {"ty.toml": '[environment]\nextra-paths = ["src", "../kit"]\n'}),
    "replace": (go, {"go.mod": "module a\n\nreplace b v1.0.0 => ../kit // local\n"}),
    "use": (go, {"go.work": "use (\n\t.\n\t../kit\n)\n"}),
    "group above": (go, {"../go.work": "use ./own\nuse ./kit\n"}),
    "crate": (rust, {"Cargo.toml": '[dependencies]\nkit = { path = "../kit" }\n'}),
    "crate's crate": (rust, {"Cargo.toml": 'a = { path = "../a" }', "../a/Cargo.toml": 'kit.path = "../kit"'}),
    "flag": (c, {"compile_flags.txt": "-I../kit\n"}),
    "command": (c, {"build/compile_commands.json": '[{"arguments": ["cc", "-isystem", "OUT/kit"]}]'}),
    "alias": (javascript, {"tsconfig.json": '{"baseUrl": "src", "paths": {"k/*": ["../../kit/*"]}}'}),
    "base": (javascript, {"tsconfig.json": '{"extends": "./cfg/base"}', "cfg/base.json": '{"files": ["../../kit"]}'}),
    "link": (javascript, {}),
    "link above": (javascript, {}),
    "variable": (python, {}),
    "build script": (java, {"settings.gradle": 'includeBuild("$rootDir/../kit")\n'}),
    "module": (java, {"pom.xml": "<module>../kit</module>"}),
    "unknown key": (python, {"pyproject.toml": '[tool.other]\nlook-in = "OUT/kit"\n'}),
    "dependency": (javascript, {"package.json": '{"dependencies": {"kit": "file:../kit"}}'}),
    "one of its files": (javascript, {"tsconfig.json": '{"files": ["../kit/index.ts"]}'}),
    "neighbour's import": (c, {"compile_flags.txt": "-I../a\n", "../a/in/a.h": '#include "../../kit/lib.h"\n'}),
}
NO_ROUTES = {
    "output": (javascript, {"tsconfig.json": '{"outDir": "../kit", "exclude": ["../kit"]}'}),
    "address": (javascript, {"package.json": '{"homepage": "https:/OUT/kit", "up": "../../gone"}'}),
    "no code": (python, {"pyproject.toml": '[tool.other]\ndata = "../kit"\n'}),
}


def leads_in(tmp_path, table, files, environment=None):
    root, language = tmp_path / "own", table.SERVERS[0].language
    for name, text in {"main": "", **files}.items():
        root.mkdir(exist_ok=True)
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text.replace("OUT", str(tmp_path)))
    project = SimpleNamespace(root=str(root))
    launch = SimpleNamespace(kind=table.SERVERS[0], project=project, venv=f"{root}/.venv", interpreter=None)
    return Leads(launch, str(root), environment or {}, [f"main{next(iter(language.ids))}"])


@pytest.mark.parametrize("case", ROUTES)
def test_change_outside_the_workspace_is_found_by_each_route(tmp_path, case):
    table, files = ROUTES[case]
    source = tmp_path / "kit" / f"lib{next(iter(table.SERVERS[0].language.ids))}"
    source.parent.mkdir()
    source.write_text("")
    if packages := {"link": "own/node_modules", "link above": "node_modules"}.get(case):
        (tmp_path / packages).mkdir(parents=True)
        (tmp_path / packages / "kit").symlink_to(source.parent)
    environment = {"PYTHONPATH": "../kit"} if case == "variable" else {}
    leads, written = leads_in(tmp_path, table, files, environment), os.stat(source).st_ctime
    assert str(source.parent) in {each.place for each in leads.changes(written)}
    assert (leads.changes(written + 60), leads.unfollowed) == ([], set())


@pytest.mark.parametrize("how", ["renamed", "linked"])
def test_older_code_that_takes_the_place_of_a_folder_on_the_way_is_a_change(tmp_path, how):
    for name in ("kit", "spare"):
        (tmp_path / name / "src").mkdir(parents=True)
        (tmp_path / name / "src/lib.py").write_text("")
    files = {"ty.toml": '[environment]\nextra-paths = ["../kit/src"]\n'}
    leads_in(tmp_path, python, files)
    since = later_than_all(tmp_path)
    (tmp_path / "kit/notes.txt").write_text("")
    assert leads_in(tmp_path, python, files).changes(since) == []
    (tmp_path / "kit").rename(tmp_path / "former")
    (tmp_path / "spare").rename(tmp_path / "kit") if how == "renamed" else (tmp_path / "kit").symlink_to("spare")
    assert [each.place for each in leads_in(tmp_path, python, files).changes(since)] == [
        os.path.realpath(tmp_path / "kit/src")
    ]


def later_than_all(folder):
    """By the clock of files, which moves in steps."""
    (mark := folder / "mark").touch()
    first = mark.stat().st_ctime
    wait_until(lambda: mark.touch() or mark.stat().st_ctime > first)
    return mark.stat().st_ctime


@pytest.mark.parametrize("case", NO_ROUTES)
def test_path_that_is_not_read_as_code_is_not_followed(tmp_path, case):
    (tmp_path / "kit").mkdir()
    (tmp_path / "kit/lib.ts").write_text("")
    leads = leads_in(tmp_path, *NO_ROUTES[case])
    assert (leads.changes(0), leads.unfollowed) == ([], set())


def test_folder_that_is_too_large_is_named_and_its_server_is_not_believed(tmp_path, monkeypatch):
    monkeypatch.setattr(leads_module, "_MAX_ENTRIES", 2)
    (tmp_path / "kit/a/b/c/d").mkdir(parents=True)
    leads = leads_in(tmp_path, go, {"go.mod": "replace b => ../kit\n"})
    assert (leads.unfollowed, leads.changes(0), leads.leaves_server_behind) == ({f"{tmp_path}/kit"}, [], False)
    leads.follow_watched([f"{tmp_path}/kit"])
    assert leads.leaves_server_behind


def test_folder_that_holds_the_workspace_is_named_and_not_followed(tmp_path):
    leads = leads_in(tmp_path, go, {"go.mod": "replace b => ../\n"})
    assert (leads.unfollowed, leads.changes(0)) == ({str(tmp_path)}, [])


@pytest.mark.parametrize(("extended", "file"), [("./base.json", "base.json"), ("cfg/a", "node_modules/cfg/a.json")])
def test_base_of_any_name_leads_to_a_build(tmp_path, extended, file):
    files = {"tsconfig.json": f'{{"extends": "{extended}"}}', file: '{"outDir": "out", "typeRoots": ["dist"]}'}
    leads = leads_in(tmp_path, javascript, files)
    assert (set(leads.paths), f"{tmp_path}/own/{file}" in leads.bases) == ({extended, "dist"}, True)
