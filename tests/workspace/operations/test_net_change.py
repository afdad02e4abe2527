import pytest

from pillion.workspace.operations.net_change import net_changes
from support.local import Local, tree_of

TEN = "".join(f"line {number}\n" for number in range(1, 11))


@pytest.fixture
def agent(folder):
    return folder.client(session=folder.root.name)


def summary(reply):
    return [(each["path"], each["kind"], each["added"], each["removed"]) for each in reply["files"]]


def test_many_commits_come_to_one_diff_that_git_takes_back(folder, agent):
    folder.write({"a.txt": TEN, "b.txt": "b\n", "c.txt": "c\n", "same.txt": "s\n"})
    before = tree_of(folder.root)
    agent.edit("a.txt", "SWAP 2:", "+two")
    agent.edit("a.txt", "SWAP 2:", "+2", "MOVE sub/a.txt")
    agent.edit("b.txt", "REMOVE")
    agent.call("write", path="new.txt", content="n\n")
    agent.call("write", path="scratch.txt", content="x\n")
    agent.edit("scratch.txt", "REMOVE")
    agent.edit("same.txt", "SWAP 1:", "+t")
    agent.edit("same.txt", "SWAP 1:", "+s")
    agent.edit("c.txt", "SWAP 1:", "+undone")
    agent.call("undo")
    assert summary(agent.call("diff")) == [
        ("b.txt", "removed", 0, 1),
        ("new.txt", "created", 1, 0),
        ("sub/a.txt", "moved", 1, 1),
    ]
    one = agent.call("diff", path="sub/a.txt")
    assert (one["before"], one["after"]) == (TEN, TEN.replace("line 2", "2"))
    assert folder.client().call("diff")["files"] == []

    folder.git("apply", "--reverse", input=folder.run("diff", "--of", folder.root.name).stdout.encode())
    assert (tree_of(folder.root), agent.call("diff")["files"]) == (before, [])


def test_what_others_did_is_neither_shown_nor_reverted(folder, agent):
    folder.write({"a.txt": TEN, "b.txt": "b\n"})
    agent.edit("a.txt", "SWAP 1:", "+mine")
    folder.write({"a.txt": folder.text("a.txt").replace("line 5", "theirs")})
    agent.edit("a.txt", "INS.TAIL:", "+mine too")
    agent.edit("b.txt", "SWAP 1:", "+B")
    folder.client().edit("a.txt", "CUT 7")
    changed = [row for row in agent.call("diff", path="a.txt")["diff"].splitlines()[3:] if row[0] in "+-"]
    assert changed == ["-line 1", "+mine", "+mine too"]

    person = folder.client()
    revert = person.call("undo", path="a.txt", of=folder.root.name)
    assert folder.text("a.txt") == TEN.replace("line 5", "theirs").replace("line 7\n", "")
    assert summary(agent.call("diff")) == [("b.txt", "changed", 1, 1)]
    assert agent.refusal("undo", path="a.txt").reason == "no_op"
    person.call("undo", id=revert["commit"])
    assert len(agent.call("diff")["files"]) == 2


def test_a_line_that_somebody_has_taken_back_already_is_not_removed_twice(folder, agent):
    folder.write({"a.txt": "\nb\nb\na\nend\n"})
    agent.edit("a.txt", "SWAP 4-5:", "+b", "+a")
    folder.write({"a.txt": "top\n\nb\nb\na\n"})
    agent.call("undo", path="a.txt")
    assert folder.text("a.txt") == "top\n\nb\nb\na\nend\n"


def test_lines_that_somebody_changed_again_are_not_reverted(folder, agent):
    folder.write({"a.txt": TEN})
    agent.edit("a.txt", "SWAP 3:", "+mine")
    folder.write({"a.txt": (theirs := TEN.replace("line 3", "mine, mended"))})
    assert [each["revertible"] for each in agent.call("diff")["files"]] == [False]
    assert (agent.refusal("undo", path="a.txt").reason, folder.text("a.txt")) == ("stale", theirs)


def test_a_file_that_somebody_has_since_moved_is_named(folder, agent):
    agent.call("write", path="a.txt", content="a\n")
    (folder.root / "a.txt").rename(folder.root / "b.txt")
    assert "a.txt" in agent.call("diff")["text"]


def test_each_kind_of_change_is_reverted(folder, agent):
    folder.write({"gone.txt": "g\n", "kit/x.txt": "x\n", "kit/blob": b"\0"})
    (folder.root / "gone.txt").chmod(0o755)
    before = tree_of(folder.root)
    agent.edit("gone.txt", "REMOVE")
    agent.call("move", source="kit", target="box")
    agent.edit("box/x.txt", "SWAP 1:", "+y")
    agent.call("write", path="new.txt", content="n\n")
    for path in ("gone.txt", "box", "new.txt"):
        agent.call("undo", path=path)
    assert (tree_of(folder.root), agent.call("diff")["files"]) == (before, [])


def test_without_git_a_file_that_others_have_changed_is_still_listed(tmp_path, monkeypatch):
    local = Local(tmp_path, monkeypatch)
    (local.root / "a.txt").write_text(TEN)
    local.turn({}, {"a.txt": (TEN.replace("line 2", "two").encode(), None)})
    call = local.call()
    (local.root / "a.txt").write_text(TEN.replace("line 2", "two").replace("line 9", "nine"))
    assert [each.entangled for each in net_changes(call, "test")] == [False]
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [each.entangled for each in net_changes(call, "test")] == [True]
    assert "Cannot run git" in call.with_notes("")
