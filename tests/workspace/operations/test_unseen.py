"""No whole-file change erases text that the session never saw and git cannot give back."""

import json

import pytest

from support.project import Project

TEN = "".join(f"line {number}\n" for number in range(1, 11))


@pytest.fixture
def repository(folder):
    """One of its own within the shared workspace, so that its commits disturb no other test."""
    folder.git("init", "--quiet")
    folder.write({"clean": TEN, "sub/changed": TEN, "staged": TEN, "crlf": TEN, ".gitignore": "ignored\n"})
    folder.git("add", ".")
    folder.git("commit", "--quiet", "-m", "Start")
    folder.write(dict.fromkeys(["sub/changed", "staged", "untracked", "ignored"], f"{TEN}the person's\n"))
    folder.write({"crlf": TEN.replace("\n", "\r\n")})
    folder.git("add", "staged")
    return folder


def test_a_file_that_appeared_after_the_session_found_none_is_unseen(folder, agent):
    assert agent.refusal("read", path="notes.txt").reason == "not_found"
    folder.client().call("write", path="notes.txt", content="B's\n")
    for _ in range(2):
        assert agent.refusal("write", path="notes.txt", content="A's\n").reason == "unseen"
    assert folder.text("notes.txt") == "B's\n"
    agent.call("read", path="notes.txt")
    agent.call("write", path="notes.txt", content="A's\n")


@pytest.mark.parametrize("path", ["sub/changed", "staged", "untracked", "ignored"])
def test_a_persons_uncommitted_text_is_unseen_until_it_is_read(repository, agent, path):
    before = repository.tree()
    assert agent.refusal("write", path=path, content="x\n").reason == "unseen"
    tag = agent.call("read", path=path, limit=10)["tag"]
    assert agent.refusal("write", path=path, content="x\n").reason == "unseen"
    assert agent.refusal("edit", input=f"[{path}#{tag}]\nREMOVE").reason == "unseen"
    assert repository.tree() == before
    agent.call("replace", path=path, old="line 2", new="an edit teaches nothing about the rest")
    assert agent.refusal("write", path=path, content="x\n").reason == "unseen"
    agent.edit(path, "REMOVE")


def test_what_undo_brings_back_is_not_the_sessions_own_text(folder, agent):
    folder.write({"long": TEN * 30})
    agent.call("write", path="long", content="x\n", force=True)
    agent.call("undo")
    assert agent.refusal("write", path="long", content="x\n").reason == "unseen"


def test_what_git_can_give_back_needs_no_read_even_after_the_sessions_own_changes(repository, agent):
    agent.call("write", path="crlf", content="x\n")
    reply = agent.call("replace", path="clean", old="line 2", new="two\nmore")
    agent.call("edit", input=f"[clean#{reply['files'][0]['tag']}]\nMOVE moved")
    agent.call("write", path="moved", content="x\n")
    assert (repository.text("crlf"), repository.text("moved")) == ("x\r\n", "x\n")


def test_the_workspaces_own_repository_counts_and_outside_git_nothing_does(project, tmp_path):
    project.write({"sub/a": TEN, "b": TEN})
    project.git("add", ".")
    project.git("commit", "--quiet", "-m", "Start")
    agent = project.client(folder="sub")
    agent.call("write", path="a", content="x\n")
    agent.call("edit", input=f"[../b#{agent.call('read', path='../b', limit=1)['tag']}]\nREMOVE")
    assert project.tree() == {"sub/a": b"x\n"}

    plain = Project(tmp_path / "plain", git=False)
    plain.write({"a": TEN})
    try:
        request = json.dumps({"method": "pillion/write", "params": {"path": "a", "content": "x"}})
        assert json.loads(plain.run("batch", input=request).stdout)["error"]["data"]["reason"] == "unseen"
        assert (plain.run("write", "a", "x").returncode, plain.text("a")) == (1, TEN)
        assert [plain.run("write", "a", *words).returncode for words in (["x", "--force"], ["y"])] == [0, 0]
    finally:
        plain.close()


def test_a_write_that_erases_only_seen_lines_passes(folder, agent):
    folder.write({"a": TEN, "empty": ""})
    agent.call("read", path="a", limit=2)
    agent.call("write", path="a", content=TEN.replace("line 2", "two") + "more\n")
    agent.call("write", path="empty", content="x")


def test_a_session_may_write_over_its_own_file_after_it_has_forgotten_the_lines(folder, agent):
    agent.call("write", path="a", content=TEN)
    agent.call("replace", path="a", old="line 2", new="two\nmore")
    agent.call("restore", shown=[])
    agent.call("write", path="a", content="x\n")
