"""A commit is all or nothing, wherever it fails or dies."""

import errno
import os
import resource
import subprocess

import pytest

from support.faulty_commit import Commit, check_kills


def boundaries(steps):
    """Of each run of like steps, the first and the last."""
    padded = ["", *steps, ""]
    return [at for at in range(1, len(steps) + 1) if not padded[at - 1] == padded[at] == padded[at + 1]]


def test_killed_at_each_kind_of_step_the_daemon_leaves_all_old_or_all_new_files(project):
    check_kills(Commit(project), boundaries)


@pytest.mark.parametrize("fallback", ["", "without renameat2"])
def test_a_full_disk_at_any_step_gives_io_and_changes_nothing(project, fallback):
    commit = Commit(project, FAULT_NO_RENAMEAT2=fallback)
    steps = commit.steps()
    commits = commit.agent.call("history")["commits"]
    for at in boundaries(steps) if not fallback else range(60, 200, 9):
        if steps[at - 1] not in ("begin", "finish", "remove_staged", "rmdir"):
            refusal = commit.attempt(at, "ENOSPC")
            assert refusal and (refusal.reason, os.strerror(errno.ENOSPC) in refusal.message) == ("io", True), steps[
                at - 1
            ]
            assert (project.tree(), (project.root / "made").exists()) == (commit.old, False)
    assert commit.agent.call("history")["commits"] == commits


def test_a_file_changed_after_the_crash_is_left_alone_with_both_versions_kept(project):
    commit = Commit(project)
    commit.crash(commit.steps().index("_rename") + 10)
    project.write({"d0/f0": "worked on since\n"})
    report = commit.restart()
    assert project.tree() == commit.old | {"d0/f0": b"worked on since\n"}
    assert "Left alone, being changed since or open in an editor: d0/f0." in report
    (kept,) = project.home.glob("state/*/recovered/*")
    assert str(kept) in report
    assert [(kept / version / "d0/f0").read_bytes() for version in ("old", "new")] == [commit.old["d0/f0"], b"new\n"]
    size = len(commit.old["d0/f0"] + b"new\n")
    assert f"recovered: 2 files, {size} bytes in {kept.parent}," in project.run("status").stdout


def test_versions_kept_under_an_earlier_state_file_are_not_written_over(project):
    commit = Commit(project)
    commit.crash(commit.steps().index("_rename") + 10)
    project.write({"d0/f0": "worked on since\n"})
    (state,) = project.home.glob("state/*/state.sqlite3")
    earlier = [state.parent / f"recovered/{number}/new/d0/f0" for number in range(1, 10)]
    for copy in earlier:
        copy.parent.mkdir(parents=True)
        copy.write_text("earlier work\n")
    commit.restart()
    assert {copy.read_text() for copy in earlier} == {"earlier work\n"}
    assert [copy.read_text() for copy in state.parent.glob("recovered/*/new/d0/f0~")] == ["new\n"]


@pytest.mark.parametrize(
    ("tool", "params"), [("write", {"path": "later", "content": "x"}), ("read", {"path": "d0/f0"})]
)
def test_a_running_server_recovers_anothers_crash_before_anything_else(project, tool, params):
    commit = Commit(project)
    standalone = project.client("--standalone")
    commit.crash(commit.steps().index("_rename") + 10)
    assert "rolled back" in standalone.call(tool, **params)["text"]
    assert project.tree().items() >= commit.old.items() >= project.tree().items() - {("later", b"x")}


def test_a_real_limit_on_file_size_gives_io_and_changes_nothing(project):
    files = {"a": b"a\n", "b": b"b\n"}
    project.write(files)
    agent = project.client()
    patch = agent.patch("a", "SWAP 1:", "+A") + "\n" + agent.patch("b", "SWAP 1:", "+" + "B" * 2**21)
    resource.prlimit(agent.call("status")["pid"], resource.RLIMIT_FSIZE, (2**20, resource.RLIM_INFINITY))
    assert agent.refusal("edit", input=patch).reason == "io"
    assert project.tree() == files
    agent.edit("a", "SWAP 1:", "+A")


def test_an_unwritable_file_midway_gives_io_and_changes_nothing(project):
    files = dict.fromkeys("abc", b"x\n")
    project.write(files)
    agent = project.client()
    patch = "\n".join(agent.patch(name, "SWAP 1:", "+y") for name in files)
    # Root may write whatever the mode says.
    locked = ["chattr", "+i"] if os.geteuid() == 0 else ["chmod", "-w"]
    subprocess.run([*locked, project.root / "b"], check=True)
    try:
        refusal = agent.refusal("edit", input=patch)
    finally:
        subprocess.run([locked[0], locked[1].translate(str.maketrans("+-", "-+")), project.root / "b"], check=True)
    assert (refusal.reason, "Cannot write b" in refusal.message, project.tree()) == ("io", True, files)
