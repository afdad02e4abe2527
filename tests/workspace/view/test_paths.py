"""However a path is written, it leads to the one file that it can mean, or is refused."""

import os
from unicodedata import normalize

import pytest

from pillion.workspace.view.paths import Paths

TEN = "".join(f"line_{number} = 1\n" for number in range(1, 11))
FORMS = ["@src/app.py", "{uri}/src/app.py", "@{root}/src/app.py", "`src/app.py`", " src/app.py\t", "src\\app.py"]


def spelled(folder, form):
    return form.format(uri=folder.root.as_uri(), root=folder.root)


@pytest.mark.parametrize("form", [*FORMS, "[src/app.py#0123456789ABCDEF]"])
def test_every_tool_takes_each_form_for_the_file(folder, agent, form):
    folder.write({"src/app.py": TEN})
    name = spelled(folder, form)
    read = agent.call("read", path=name)
    assert read["path"] == agent.call("outline", path=name)["symbols"][0]["path"] == "src/app.py"
    agent.call("edit", input=f"[{name}#{read['tag']}]\nCUT 1.=8")
    agent.call("replace", path=name, old="line_9", new="nine")
    assert folder.text("src/app.py") == "nine = 1\nline_10 = 1\n"
    commit = agent.call("write", path=name, content="written\n")["commit"]
    assert agent.call("history", id=commit, path=name)["after"] == "written\n"
    assert folder.tree() == {"src/app.py": b"written\n"}


@pytest.mark.parametrize("form", FORMS)
def test_a_new_file_in_a_known_folder_is_created_or_moved_to_under_its_plain_name(folder, agent, form):
    folder.write({"src/old.py": TEN})
    agent.call("write", path=spelled(folder, form), content="new\n")
    agent.edit("src/old.py", f"MOVE {spelled(folder, form).replace('app.py', 'moved.py')}")
    assert folder.tree() == {"src/app.py": b"new\n", "src/moved.py": TEN.encode()}


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("src/app.py:2-4", [2, 4]),
        ("@src/app.py#L2-L4", [2, 4]),
        ("{uri}/src/app.py:8-99", [8, 10]),
        ("./src/app.py:7:3:", [1, 10]),
        ("@Makefile:2-4", [2, 4]),
    ],
)
def test_read_shows_the_lines_that_a_path_names_and_a_patch_may_repeat_them(folder, agent, name, rows):
    folder.write({"src/app.py": TEN, "Makefile": TEN})
    read = agent.call("read", path=(name := spelled(folder, name)))
    assert (read["shown"][0]["ranges"], "offset=" in read["text"]) == ([rows], False)
    agent.call("edit", input=f"[{name}#{read['tag']}]\nCUT {rows[0]}")
    assert folder.text(read["path"]) == TEN.replace(f"line_{rows[0]} = 1\n", "")


def test_lines_that_make_no_range_are_refused(folder, agent):
    folder.write({"a.py": TEN})
    for params in ({"path": "a.py:4-2"}, {"path": "a.py:0"}, {"path": "a.py:11"}, {"path": "a.py:1-2", "offset": 5}):
        assert agent.refusal("read", **params).reason == "bad_range"


def test_nothing_acts_on_a_whole_file_when_lines_are_named(folder, agent):
    folder.write({"src/app.py": TEN})
    tag = agent.call("read", path="src/app.py")["tag"]
    for tool, params in [
        ("write", {"path": "src/app.py:1-2", "content": "x"}),
        ("write", {"path": "src/app.py:1-2", "content": "x", "force": True}),
        ("replace", {"path": "src/app.py:1-2", "old": "line", "new": "x", "all": True}),
        ("edit", {"input": f"[src/app.py:1-2#{tag}]\nREMOVE"}),
        ("edit", {"input": f"[src/app.py#{tag}]\nMOVE src/new.py:3"}),
    ]:
        assert agent.refusal(tool, **params).reason == "ambiguous"
    assert folder.tree() == {"src/app.py": TEN.encode()}


@pytest.mark.parametrize(
    "name",
    [
        "new.py:1-20",
        "@new.py",
        "@scope/new.ts",
        "@/new.ts",
        "file://src/a.py",
        "file://[",
        "https://a.example/b",
        "lib\\a.py",
    ],
)
def test_a_new_name_with_two_meanings_or_none_creates_nothing(folder, agent, name):
    assert agent.refusal("write", path=name, content="x").reason == "ambiguous"
    assert agent.refusal("read", path=name).reason == "not_found"
    assert list(folder.root.iterdir()) == []


def test_no_way_to_name_a_part_of_a_file_creates_another(folder, agent):
    folder.write({"src/a.py": TEN})
    for start in ("", "@", f"{folder.root.as_uri()}/"):
        for part in (":L1-L2", ":1,2", ":1-", ":1+5", "::foo", "#intro", " (lines 1-2)", "(3,4)"):
            assert agent.refusal("write", path=f"{start}src/a.py{part}", content="x").reason == "ambiguous", part
    agent.call("write", path="src/a.py (1)", content="x")
    assert folder.tree().keys() == {"src/a.py", "src/a.py (1)"}


def test_a_mention_that_may_be_a_new_folder_writes_over_nothing_unseen(folder, agent):
    folder.write({"types/index.d.ts": TEN})
    assert agent.refusal("write", path="@types/index.d.ts", content="x", force=True).reason == "ambiguous"
    assert "./@types/new.d.ts" in agent.call("write", path="@types/new.d.ts", content="x")["text"]
    assert folder.tree() == {"types/index.d.ts": TEN.encode(), "types/new.d.ts": b"x"}


def test_a_name_of_endless_line_numbers_is_refused(agent):
    assert agent.refusal("read", path="a" + ":1" * 5000).reason == "io"


def test_a_real_name_wins(folder, agent):
    real = ["@a.py", "a.py:1-2", "'a.py'", "@scope/a.py", "scope\\a.py"]
    folder.write({name: name for name in ["a.py", "scope/a.py", *real]})
    assert [agent.call("read", path=name)["path"] for name in real] == real
    assert agent.call("read", path="@a.py:1")["path"] == "@a.py"
    for name in ("@scope/new.ts", "./@other/new.ts", "backup-12:30", f"{folder.root.as_uri()}/b.py%3A1"):
        agent.call("write", path=name, content="x")
    assert folder.tree().keys() - {"a.py", "scope/a.py", *real} == {
        "@scope/new.ts",
        "@other/new.ts",
        "backup-12:30",
        "b.py:1",
    }


def test_no_form_leads_out_of_the_workspace(folder, agent, tmp_path):
    (tmp_path / "a.txt").write_text("private")
    (folder.root / normalize("NFD", "é")).symlink_to(tmp_path)
    (folder.root / "out").symlink_to(tmp_path)
    (folder.root / "loop").symlink_to("loop")
    (folder.root / "past").symlink_to("loop/../out")
    for name in (
        f"{tmp_path.as_uri()}/a.txt",
        f"@{tmp_path}/a.txt",
        normalize("NFC", "é/a.txt"),
        "no/../é/a.txt",
        "past/a.txt",
    ):
        assert agent.refusal("read", path=name).reason == "outside_workspace"
        assert agent.refusal("write", path=name, content="x", force=True).reason == "outside_workspace"


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_an_equivalent_name_is_that_file_in_any_component(folder, agent, stored, typed):
    folder.write({normalize(stored, "회의록/résumé.md"): "old\n", "other": "other\n"})
    name = normalize(typed, "회의록/résumé.md")
    assert agent.call("read", path=name)["path"] == normalize(stored, name)
    agent.call("write", path=name, content="new\n")
    agent.call("write", path=normalize(typed, "회의록/new.md"), content="x")
    assert agent.refusal("edit", input=agent.patch("other", f"MOVE {name}")).reason == "conflict"
    assert folder.tree() == {
        normalize(stored, name): b"new\n",
        normalize(stored, "회의록/new.md"): b"x",
        "other": b"other\n",
    }


def test_twins_that_both_exist_stay_apart_and_get_no_third(folder, agent):
    twins = [normalize(form, "résumé") for form in ("NFC", "NFD")]
    folder.write({name: name for name in twins})
    assert [agent.call("read", path=name)["path"] for name in twins] == twins
    assert agent.refusal("write", path=twins[0][:2] + twins[1][3:], content="x").reason == "ambiguous"


def test_case_tells_files_apart_where_the_volume_does(folder, agent):
    folder.write({"Readme.md": "one"})
    agent.call("write", path="rEADME.MD", content="two")
    agent.call("write", path="readme.md", content="three")
    assert folder.tree() == {"Readme.md": b"one", "rEADME.MD": b"two", "readme.md": b"three"}


def test_where_the_volume_ignores_case_every_spelling_has_one_path(tmp_path, monkeypatch):
    (tmp_path / "Src").mkdir()
    for name in ("App.py", normalize("NFD", "Été.md")):
        (tmp_path / "Src" / name).touch()

    def access_ignoring_case(path, mode, follow_symlinks):
        folder, name = os.path.split(path)
        return os.path.isdir(folder) and name.casefold() in map(str.casefold, os.listdir(folder))

    monkeypatch.setattr(os, "access", access_ignoring_case)
    paths = Paths(str(tmp_path), str(tmp_path), lambda _: False)
    names = ["src/app.py", "SRC/APP.PY", "Src/App.py", f"{str(tmp_path).upper()}/src/app.py"]
    assert {paths.for_changing(name) for name in names} == {"Src/App.py"}
    assert paths.for_changing("src/New.py") == "Src/New.py"
    assert paths.for_changing(normalize("NFC", "src/été.md")) == normalize("NFD", "Src/Été.md")
