"""`jobs absorb` is whole. The child here is a shell script in Pi's place."""

import os
from pathlib import Path

import pytest

from pillion.base.system.files import LINK_MODE
from pillion.workspace.state.folders import folder_for
from support.local import tree_of

FILES = {"run.sh": "1\n2\n3\n4\n5\n", "a": "a file\n", "b/c/1": "in a folder\n", "gone/1": "1\n", "repo": "a file\n"}
EVERY_KIND = """
chmod +x run.sh; ln -s run.sh link; rm -r a b gone repo; mkdir a; echo 1 > a/1; echo b > b
git init -q repo; echo inner > repo/inner; git -C repo add .; git -C repo -c user.name=a -c user.email=a@b commit -qm a
"""


@pytest.fixture
def delegate(project):
    program = project.home.parent / "bin/pi"
    program.parent.mkdir()
    project.env["PATH"] = f"{program.parent}{os.pathsep}{project.env['PATH']}"
    project.write(FILES)
    agent = project.client()

    def delegate(script):
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        return agent, agent.call("rlmQuery", prompt="Work")["job"]

    return delegate


def test_modes_symlinks_and_swaps_are_absorbed_and_undone(project, delegate):
    before = tree_of(project.root)
    agent, job = delegate(EVERY_KIND)
    after = {path: each for path, each in tree_of(job["worktree"]).items() if path != ".git"}
    assert (after["link"], after["run.sh"][1], "repo/inner" in after) == ((b"run.sh", LINK_MODE), 0o755, True)
    preview = agent.call("jobs", action="absorb", id=job["id"], dryRun=True)
    assert tree_of(project.root) == before
    absorbed = agent.call("jobs", action="absorb", id=job["id"])
    assert (tree_of(project.root), absorbed["left"]) == (after, [])
    assert agent.call("history", id=absorbed["commit"])["diff"] == absorbed["diff"] == preview["diff"]
    assert agent.call("jobs", action="clean", dryRun=True)["removed"] == [job["id"]]
    agent.call("undo")
    assert tree_of(project.root) == before
    assert agent.call("jobs", action="clean", dryRun=True)["kept"] == [job["id"]]


def test_a_mode_merges_with_the_parents_text_and_keeps_its_other_permissions(project, delegate):
    agent, job = delegate("chmod +x run.sh; echo 6 >> run.sh; echo more >> a")
    project.write({"run.sh": "one\n2\n3\n4\n5\n"})
    (project.root / "run.sh").chmod(0o640)
    (project.root / "a").chmod(0o700)
    agent.call("jobs", action="absorb", id=job["id"])
    tree = tree_of(project.root)
    assert (tree["run.sh"], tree["a"]) == ((b"one\n2\n3\n4\n5\n6\n", 0o750), (b"a file\nmore\n", 0o700))


def test_ignored_files_that_stay_behind_are_named(project, delegate):
    agent, job = delegate("echo report.md > .gitignore; echo found > report.md")
    assert agent.call("jobs", action="absorb", id=job["id"])["left"] == ["report.md"]


def test_cleaning_never_deletes_what_recovery_kept(project, delegate, monkeypatch):
    monkeypatch.setenv("PILLION_HOME", str(project.home))
    agent, job = delegate("echo more >> a")
    agent.call("jobs", action="absorb", id=job["id"])
    kept = Path(folder_for("state", job["worktree"]), "recovered/1/a")
    kept.parent.mkdir(parents=True)
    kept.write_text("the only copy\n")
    assert agent.call("jobs", action="clean")["kept"] == [job["id"]]
    assert agent.call("jobs", action="clean", force=True)["removed"] == [job["id"]]
    assert (os.path.exists(job["worktree"]), kept.read_text()) == (False, "the only copy\n")


def test_what_cannot_be_merged_refuses_the_whole(project, delegate, tmp_path):
    agent, job = delegate("ln -sf run.sh a; rm -r b; echo b > b; mkdir new; echo 1 > new/1")
    (tmp_path / "outside").mkdir()
    for path, make, mend in [
        ("a", lambda path: path.write_text("the parent's\n"), lambda path: path.write_text(FILES["a"])),
        ("b/mine", lambda path: path.write_text("mine\n"), os.unlink),
        ("new", lambda path: path.symlink_to(tmp_path / "outside"), os.unlink),
    ]:
        make(project.root / path)
        before = tree_of(project.root)
        assert agent.refusal("jobs", action="absorb", id=job["id"]).reason == "conflict"
        assert (tree_of(project.root), tree_of(tmp_path / "outside")) == (before, {})
        mend(project.root / path)
    assert len(agent.call("jobs", action="absorb", id=job["id"])["files"]) == 4
