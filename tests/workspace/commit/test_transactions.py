"""Several files at once, REMOVE and MOVE, dry runs, history and undo."""

import os

BEFORE = {"a.txt": b"a\n", "b c.txt": b"b\r\nb", "run.sh": b"c\n", "empty": b"", 'q"é.txt': b"q\n"}
AFTER = {"a.txt": b"A\n", "new/dir/b d.txt": b"b\r\nB", "r.txt": b"q\n"}


def mixed_patch(agent):
    return "\n".join(
        [
            agent.patch("a.txt", "SWAP 1:", "+A"),
            agent.patch("b c.txt", "MOVE new/dir/b d.txt", "SWAP 2:", "+B"),
            agent.patch("run.sh", "REMOVE"),
            agent.patch("empty", "REMOVE"),
            agent.patch('q"é.txt', "MOVE r.txt"),
        ]
    )


def test_one_commit_edits_moves_and_removes_and_undo_survives_a_restart(project):
    project.write(BEFORE)
    (project.root / "run.sh").chmod(0o755)
    agent = project.client(session="s")
    reply = agent.call("edit", input=mixed_patch(agent))
    assert project.tree() == AFTER
    assert [(file["path"], file["kind"]) for file in reply["files"][:3]] == [
        ("a.txt", "changed"),
        ("new/dir/b d.txt", "moved"),
        ("run.sh", "removed"),
    ]
    project.stop()

    agent = project.client(session="s")
    (commit,) = agent.call("history")["commits"]
    assert (commit["id"], commit["session"], commit["tool"], len(commit["files"])) == (reply["commit"], "s", "edit", 5)
    assert agent.call("history", id=commit["id"])["diff"] == reply["diff"]
    undo = agent.call("undo")
    assert project.tree() == BEFORE
    assert (os.access(project.root / "run.sh", os.X_OK), (project.root / "new").exists()) == (True, False)
    assert agent.refusal("undo", id=commit["id"]).reason == "no_op"
    agent.call("undo", id=undo["commit"])
    assert project.tree() == AFTER


def test_a_dry_run_changes_nothing_and_git_applies_its_diff(project):
    project.write(BEFORE)
    agent = project.client()
    reply = agent.call("edit", input=mixed_patch(agent), dryRun=True)
    assert (project.tree(), reply["commit"], agent.call("history")["commits"]) == (BEFORE, None, [])
    assert "shown" not in reply
    project.git("apply", input=reply["diff"].encode())
    assert project.tree() == AFTER


def test_one_bad_section_refuses_them_all(folder, agent):
    folder.write(BEFORE)
    patch = mixed_patch(agent)
    folder.write({"empty": "filled\n"})
    assert agent.refusal("edit", input=patch, rebase=True).reason == "stale"
    assert folder.tree() == BEFORE | {"empty": b"filled\n"}


def test_move_never_overwrites(folder, agent):
    folder.write(BEFORE)
    assert agent.refusal("edit", input=agent.patch("a.txt", "MOVE run.sh")).reason == "conflict"
    both = agent.patch("a.txt", "MOVE x") + "\n" + agent.patch("run.sh", "MOVE x")
    assert agent.refusal("edit", input=both).reason == "overlap"
    nested = agent.patch("a.txt", "MOVE x") + "\n" + agent.patch("run.sh", "MOVE x/y")
    assert agent.refusal("edit", input=nested).reason == "overlap"
    assert (folder.tree(), (folder.root / "x").exists()) == (BEFORE, False)


def test_an_edit_of_a_moved_file_says_where_it_went(folder, agent):
    folder.write(BEFORE)
    patch = agent.patch("a.txt", "CUT 1")
    folder.client().edit("a.txt", "MOVE z.txt")
    refusal = agent.refusal("edit", input=patch)
    assert (refusal.reason, "moved it to z.txt" in refusal.message) == ("not_found", True)


def test_sections_for_one_file_are_merged(folder, agent):
    folder.write({"f.txt": "a\nb\n"})
    agent.call("edit", input=agent.patch("f.txt", "SWAP 2:", "+B") + "\n" + agent.patch("./f.txt", "INS.HEAD:", "+0"))
    assert folder.text("f.txt") == "0\na\nB\n"


def test_undo_walks_back_through_this_sessions_commits_only(folder, agent):
    agent.call("write", path="mine", content="1\n")
    agent.edit("mine", "SWAP 1:", "+2")
    folder.client().call("write", path="theirs", content="t\n")
    agent.call("undo")
    assert folder.text("mine") == "1\n"
    agent.call("undo")
    assert agent.refusal("undo").reason == "not_found"
    assert agent.refusal("undo", id=10**9).reason == "not_found"
    assert folder.tree() == {"theirs": b"t\n"}


def test_undo_refuses_to_discard_later_work(folder, agent):
    folder.write(BEFORE)
    agent.call("edit", input=mixed_patch(agent))
    for path in ("a.txt", "run.sh", "r.txt", "b c.txt"):
        folder.write({path: "later\n"})
        assert agent.refusal("undo").reason == "stale"
        assert folder.tree() == AFTER | {path: b"later\n"}
        (folder.root / path).unlink()
        folder.write(AFTER)


def test_undo_goes_on_walking_back_after_a_redo_was_undone(folder, agent):
    agent.call("write", path="f", content="1\n")
    commit = agent.edit("f", "SWAP 1:", "+2")["commit"]
    for _ in range(3):
        commit = agent.call("undo", id=commit)["commit"]
    agent.call("undo")
    assert folder.tree() == {}


def test_two_names_of_one_file_in_one_patch_overlap(folder, agent):
    folder.write({"a": "1\n2\n"})
    os.link(folder.root / "a", folder.root / "b")
    assert agent.refusal("edit", input=agent.patch("a", "CUT 1") + "\n" + agent.patch("b", "CUT 2")).reason == "overlap"


def test_a_commit_too_large_for_a_diff_is_still_answered(folder, agent):
    folder.write({"big.txt": ("я" * 99 + "\n") * 100_000})
    reply = agent.call("apply", input=agent.patch("big.txt", "REMOVE"))
    assert (reply["diff"], "left out" in reply["text"], folder.tree()) == (None, True, {})
