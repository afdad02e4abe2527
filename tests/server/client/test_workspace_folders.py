"""An editor with several workspace folders, and one that takes no edits."""

import sys
from contextlib import closing
from pathlib import Path

import pytest

from support.client import wait_until
from support.project import Project
from support.servers import switch_on


@pytest.fixture(scope="module")
def second_project(tmp_path_factory, shared_project):
    """Another repository of the same user's."""
    with closing(Project(tmp_path_factory.mktemp("second"))) as project:
        project.env = shared_project.env
        yield project


@pytest.fixture
def second(second_project, folder):
    second = second_project.subfolder(folder.root.name)
    second.write({"b.txt": "é😀 saved\n"})
    yield second
    second.close_clients()


def text_of(agent, path):
    return agent.call("read", path=path)["text"].split("\n")[1].partition(":")[2]


def change_folders(editor, added=(), removed=()):
    event = {
        name: [{"uri": each.as_uri(), "name": each.name} for each in folders]
        for name, folders in (("added", added), ("removed", removed))
    }
    editor.notify("workspace/didChangeWorkspaceFolders", {"event": event})
    editor.sync()


@pytest.mark.parametrize("plugin", [False, True])
def test_each_folder_is_served_by_its_own_daemon(folder, agent, second, plugin):
    folder.write({"a.txt": "saved\n", "inner/c.txt": ""})
    editor = folder.editor(folders=[folder.root, second.root, folder.root / "inner"], plugin=plugin)
    assert editor.capabilities["workspace"]["workspaceFolders"] == {"supported": True, "changeNotifications": True}
    far, other_agent = str(second.root / "b.txt"), second.client()
    for path in ("a.txt", far):
        editor.open(path)
        editor.type(path, "saved", "typed")
    wait_until(lambda: text_of(other_agent, "b.txt") == "é😀 typed")
    other_agent.edit("b.txt", "INS.POST 1:", "+second")
    agent.edit("a.txt", "INS.POST 1:", "+first")
    assert editor.texts == {"a.txt": "typed\nfirst\n", far: "é😀 typed\nsecond\n"}
    assert (folder.text("a.txt"), second.text("b.txt")) == ("saved\n", "é😀 saved\n")
    assert text_of(editor, "a.txt") == "typed"

    assert editor.request("shutdown") is None
    assert text_of(other_agent, "b.txt") == "é😀 saved"
    editor.notify("exit")
    assert (editor.process.wait(60), editor.stray_replies.empty()) == (0, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_folder_that_is_added_gets_what_was_typed_before(folder, second, encoding):
    editor, far, agent = folder.editor(encoding=encoding), str(second.root / "b.txt"), second.client()
    (second.root / "inner").mkdir()
    editor.open(far)
    editor.type(far, "saved", "typed")
    change_folders(editor, added=[second.root, second.root / "inner"])
    wait_until(lambda: text_of(agent, "b.txt") == "é😀 typed")

    change_folders(editor, removed=[second.root / "inner"])
    agent.edit("b.txt", "SWAP 1:", "+edited")
    assert editor.texts[far] == "edited\n"

    change_folders(editor, removed=[second.root, folder.root])
    wait_until(lambda: text_of(agent, "b.txt") == "é😀 saved")
    assert editor.call("status")["pid"] != agent.call("status")["pid"]


def test_a_folder_that_cannot_be_served_is_named_and_costs_the_others_nothing(folder, second, tmp_path):
    editor = folder.editor(folders=[folder.root, tmp_path / "gone", second.root])
    for params in (None, {"event": 3}, {"event": {"added": [{"uri": "ssh://far/away"}, 7]}}):
        editor.notify("workspace/didChangeWorkspaceFolders", params)
    editor.open(str(second.root / "b.txt"), "typed\n")
    (warning,) = (each["params"] for each in editor.notifications if each["method"] == "window/showMessage")
    assert str(tmp_path / "gone") in warning["message"]
    agent = second.client()
    wait_until(lambda: text_of(agent, "b.txt") == "typed")


def test_the_relay_ends_with_any_of_its_daemons(folder, second):
    editor = folder.editor(folders=[folder.root, second.root])
    editor.sync()
    second.run("stop")
    assert editor.process.wait(60) == 1


def test_an_editor_that_declared_no_apply_edit_is_sent_none(folder, agent):
    folder.write({"a.txt": "saved\n", "clean.txt": "saved\n"})
    editor, sent = folder.editor(applies_edits=False), []
    editor.handlers["workspace/applyEdit"] = sent.append
    editor.open("clean.txt")
    editor.open("a.txt")
    editor.type("a.txt", "saved", "typed")
    assert text_of(agent, "a.txt") == "typed"
    for dry_run in (True, False):
        refusal = agent.refusal("edit", input=agent.patch("a.txt", "SWAP 1:", "+edited"), dryRun=dry_run)
        assert (refusal.reason, refusal.data.get("uncertain"), "applyEdit" in refusal.message) == (
            "conflict",
            None,
            True,
        )
    agent.edit("clean.txt", "SWAP 1:", "+edited")
    editor.save("a.txt")
    agent.edit("a.txt", "SWAP 1:", "+edited")
    assert (sent, folder.text("a.txt"), folder.text("clean.txt")) == ([], "edited\n", "edited\n")


def test_a_file_whose_unsaved_text_an_editor_cannot_share_is_not_changed_under_it(folder, agent):
    folder.write({"book.drawio": "{}\n"})
    editor = folder.editor(plugin=True)

    def withhold(params):
        editor.notify("pillion/didChangeWithheld", params)
        editor.sync()

    for params in ({"uris": [editor.uri("book.drawio"), "untitled:1"]}, None, {"uris": [3]}):
        withhold(params)
        assert "unsaved changes in Scribe" in agent.call("read", path="book.drawio")["text"]
        assert agent.refusal("write", path="book.drawio", content="[]\n").reason == "conflict"
    withhold({"uris": []})
    agent.edit("book.drawio", "SWAP 1:", "+1")
    withhold({"uris": [editor.uri("book.drawio")]})
    editor.request("shutdown")
    agent.edit("book.drawio", "SWAP 1:", "+2")


def test_language_features_come_from_the_daemon_of_the_documents_folder(tmp_path):
    with closing(Project(tmp_path / "one")) as one, closing(Project(tmp_path / "two")) as two:
        switch_on(one, Path(sys.executable).parent)
        two.env = one.env
        one.configure("[lsp]\nforward = true")
        for project, name in ((one, "area_one"), (two, "area_two")):
            project.write(
                {"pyproject.toml": "", "lib.py": f"def {name}(): ...\n", "main.py": f"from lib import {name}\n"}
            )
        editor = one.editor(folders=[one.root, two.root])
        for project in (one, two):
            editor.open(main := str(project.root / "main.py"))
            place = {"textDocument": {"uri": editor.uri(main)}, "position": {"line": 0, "character": 18}}
            assert editor.request("textDocument/definition", place)[0]["uri"] == (project.root / "lib.py").as_uri()
        assert {each["name"] for each in editor.request("workspace/symbol", {"query": "area"})} == {
            "area_one",
            "area_two",
        }
        one.close_clients()
