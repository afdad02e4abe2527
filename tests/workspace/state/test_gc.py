"""`pillion gc`, and the caches that go by themselves."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support.client import wait_until
from support.traps import Trap

SECRET = b"correct-horse-battery"


@pytest.fixture
def other(project):
    """A second workspace with the same home, whose history holds a secret."""
    other = project.subfolder("../other")
    other.root = other.root.resolve()
    other.git("init", "--quiet")
    other.write({".gitignore": ".env\n", ".env": b"KEY=" + SECRET})
    assert other.run("replace", SECRET.decode(), "new", ".env").returncode == 0
    return other


def delete(other):
    other.stop()
    shutil.rmtree(other.root)


def gc(project, *words):
    return json.loads(project.run("gc", "--json", *words).stdout)


def holds_secret(project):
    return any(SECRET in file.read_bytes() for file in project.home.rglob("*") if file.is_file())


def test_the_history_of_a_deleted_workspace_is_removed_once_a_person_agrees(project, other):
    assert project.run("write", "kept.txt", "text").returncode == 0
    assert gc(project, "--yes")["folders"] == []
    delete(other)
    unasked = project.run("gc")
    assert (unasked.returncode, str(other.root) in unasked.stdout, "--yes" in unasked.stderr) == (1, True, True)
    assert (gc(project, "--dry-run")["removed"], holds_secret(project)) == ([], True)
    assert (len(gc(project, "--yes")["removed"]), holds_secret(project)) == (1, False)
    assert (len(list(project.home.glob("state/*"))), len(project.client().call("history")["commits"])) == (1, 1)


def test_work_that_may_exist_nowhere_else_stays(project, other):
    other.git("add", ".")
    other.git("commit", "-qm", "Start")
    child = Trap(other).program("../bin/pi", "echo work > child.txt")
    other.env["PATH"] = f"{child.parent.resolve()}:{other.env['PATH']}"
    agent = other.client()
    job = agent.call("subagent", task="Work", write=True)["job"]["worktree"]
    lane = agent.call("worktreeManage", action="create", branch="side")["worktrees"][0]["path"]
    Path(lane, "lane.txt").write_text("work\n")
    (recovered := Path(lane).parents[1] / "recovered/7").mkdir(parents=True)
    delete(other)
    (entry,) = gc(project, "--yes")["folders"]
    assert (entry["work"], holds_secret(project)) == (sorted([job, lane, str(recovered)]), False)
    assert Path(job, "child.txt").read_text() == Path(lane, "lane.txt").read_text() == "work\n"
    assert gc(project, "--yes")["removed"] == []


def test_state_with_no_record_of_its_workspace_goes_only_by_name(project, other):
    other.stop()
    (record,) = project.home.glob("state/*/owner")
    record.unlink()
    assert (gc(project, "--yes")["removed"], holds_secret(project)) == ([], True)
    assert project.run("gc", "--yes", "../evolver").returncode == 1
    assert (gc(project, "--yes", record.parent.name)["removed"], holds_secret(project)) == ([record.parent.name], False)


@pytest.mark.parametrize("why", ["deleted", "unused"])
def test_a_stale_cache_goes_when_any_daemon_starts(project, other, why):
    (cache,) = project.home.glob("cache/*")
    other.stop()
    (fresh := project.home / "cache" / ("0" * 16)).mkdir()
    if why == "deleted":
        delete(other)
    else:
        os.utime(cache, (0, 0))
    project.client()
    wait_until(lambda: not cache.exists())
    assert (fresh.exists(), holds_secret(project)) == (True, True)
