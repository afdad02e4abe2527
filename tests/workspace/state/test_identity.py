"""Trust and state belong to a repository, wherever it stands, and to one machine."""

import json
import os
import shutil
import subprocess
from contextlib import closing
from types import SimpleNamespace

import pytest

from pillion.base.system.locks import try_lock
from pillion.base.system.watching import mounts
from pillion.workspace.state import folders, identity
from pillion.workspace.state.trust import Supplied, Trust
from pillion.workspace.workspace import Workspace
from support.client import PILLION, wait_until
from support.gated import checks
from support.project import Project
from support.servers import is_running
from support.traps import Trap


def fill(project, trap):
    project.write({"pillion.toml": checks(test=["sh", "test.sh"]), "test.sh": trap.command})


def use(project):
    assert project.run("trust", "--yes").returncode == 0
    assert project.run("memory", "save", "The first repository's fact").returncode == 0
    assert project.run("write", "made.txt", "text").returncode == 0


def what_is_kept(project):
    agent = project.client()
    (check,) = agent.call("check")["checks"]
    return check["trusted"], "The first" in agent.call("memory")["text"], len(agent.call("history")["commits"])


def move(project, name):
    project.root = project.root.rename(project.root.with_name(name))


@pytest.fixture(params=["git", "plain"])
def place(request, tmp_path):
    project = Project(tmp_path, git=request.param == "git")
    project.is_git = request.param == "git"
    yield project
    project.close()


def test_another_repository_at_the_same_path_inherits_nothing(place):
    fill(place, trap := Trap(place))
    use(place)
    early = place.client()
    pid = early.call("status")["pid"]
    shutil.rmtree(place.root)
    place.root.mkdir()
    if place.is_git:
        place.git("init", "--quiet")
    fill(place, trap)
    assert early.refusal("check", name="test").reason == "untrusted"
    assert (what_is_kept(place), trap.is_sprung) == ((False, False, 0), False)
    wait_until(lambda: not is_running(pid))


@pytest.mark.parametrize("has_handles", [True, False])
def test_trust_is_not_inherited_where_folders_have_no_birth_time(tmp_path, monkeypatch, has_handles):
    monkeypatch.setenv("PILLION_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(identity, "birth_of", lambda _: "")
    (root := tmp_path / "work").mkdir()
    if not has_handles:
        monkeypatch.setattr(identity, "handle_of", lambda _: "")
    elif not identity.handle_of(str(root)):
        pytest.skip("this file system has no handles")
    check = Supplied("check test: make")
    with closing(Trust(str(root))) as trust:
        trust.grant([(check, trust.digest(check))])
        assert trust.covers(check)
        (root / "new.txt").touch()
        assert trust.covers(check) or not has_handles
    shutil.rmtree(root)
    root.mkdir()
    with closing(Trust(str(root))) as trust:
        assert not trust.covers(check)


def test_a_new_repository_in_the_same_folder_inherits_nothing(project):
    fill(project, Trap(project))
    use(project)
    shutil.rmtree(project.root / ".git")
    assert what_is_kept(project) == (True, True, 1)
    project.stop()
    project.git("init", "--quiet")
    assert what_is_kept(project) == (False, False, 0)


def test_state_follows_a_move_while_the_daemon_runs_and_a_copy_starts_afresh(place):
    fill(place, Trap(place))
    use(place)
    move(place, "renamed")
    assert what_is_kept(place) == (True, True, 1)
    assert place.client().call("status")["root"] == str(place.root)
    copy = place.subfolder("../copy")
    shutil.copytree(place.root, copy.root, dirs_exist_ok=True)
    assert what_is_kept(copy) == (False, False, 0)
    copy.stop()
    assert place.run("undo", "1").returncode == 0 and "made.txt" not in place.tree()


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize("to_another_file_system", [False, True])
def test_copies_that_move_together_each_keep_their_own_state(tmp_path, monkeypatch, order, to_another_file_system):
    monkeypatch.setenv("PILLION_HOME", str(tmp_path / "home"))
    old, new = tmp_path / "old", tmp_path / "new"
    (old / "a/.git").mkdir(parents=True)
    before = {"a": folders.state_folder_of(str(old / "a")).path}
    shutil.copytree(old / "a", old / "b")
    before["b"] = folders.state_folder_of(str(old / "b")).path
    if to_another_file_system:
        shutil.copytree(old, new)
        shutil.rmtree(old)
    else:
        old.rename(new)
    names = {name: name if to_another_file_system else (new / name).rename(new / f"{name}2").name for name in order}
    assert {name: folders.state_folder_of(str(new / names[name])).path for name in order} == before
    assert before["a"] != before["b"]


def test_state_outlasts_jjs_taking_the_git_folder_in(tmp_path, monkeypatch):
    monkeypatch.setenv("PILLION_HOME", str(tmp_path / "home"))
    root = tmp_path / "work"
    for folder in (".git", ".jj/repo/store"):
        (root / folder).mkdir(parents=True)
    before = folders.state_folder_of(str(root))
    (root / ".git").rename(root / ".jj/repo/store/git")
    assert (before.has_lost(str(root)), folders.state_folder_of(str(root)).path) == (False, before.path)


def test_a_worktree_that_was_moved_behind_gits_back_says_how_to_mend_that(tmp_path, monkeypatch):
    monkeypatch.setenv("PILLION_HOME", str(tmp_path / "home"))
    project = Project(tmp_path)
    project.git("commit", "--quiet", "--allow-empty", "--message=First")
    project.git("worktree", "add", "--quiet", str(tmp_path / "linked"))
    moved = (tmp_path / "linked").rename(tmp_path / "moved")
    with closing(Workspace(str(moved), SimpleNamespace())) as workspace:
        assert ["git worktree repair" in note for note in workspace.take_announcements()] == [True]
    project.git("-C", str(moved), "worktree", "repair")
    with closing(Workspace(str(moved), SimpleNamespace())) as workspace:
        assert workspace.take_announcements() == []


def test_state_outlasts_git_init_and_then_a_restore_from_a_backup(tmp_path):
    project = Project(tmp_path, git=False)
    fill(project, Trap(project))
    use(project)
    project.git("init", "--quiet")
    assert what_is_kept(project) == (True, True, 1)
    project.stop()
    shutil.copytree(project.root, backup := tmp_path / "backup")
    shutil.rmtree(project.root)
    project.root = backup
    assert what_is_kept(project) == (True, True, 1)
    project.close()


def test_the_first_releases_folder_is_adopted_and_then_bound(project):
    fill(project, Trap(project))
    use(project)
    project.stop()
    (record,) = project.home.glob("state/*/owner")
    record.unlink()
    (project.root / ".git/pillion-id").unlink()
    assert what_is_kept(project) == (True, True, 1)
    project.stop()
    move(project, "renamed")
    assert what_is_kept(project) == (True, True, 1)


@pytest.mark.parametrize("plant", [os.mkfifo, os.mkdir, lambda path: os.symlink("../victim.txt", path)])
def test_something_else_in_the_tokens_place_is_left_alone(project, plant):
    project.write({"victim.txt": ""})
    plant(project.root / ".git/pillion-id")
    assert project.run("write", "made.txt", "text").returncode == 0
    project.stop()
    assert (len(project.client().call("history")["commits"]), project.text("victim.txt")) == (1, "")


def test_a_childs_work_and_a_lanes_worktree_follow_a_move(project):
    project.write({"a.txt": "one\n"})
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    child = Trap(project).program("../bin/pi", "echo two >> a.txt")
    project.env["PATH"] = f"{child.parent.resolve()}:{project.env['PATH']}"
    agent = project.client()
    job = agent.call("subagent", task="Count", write=True)["job"]
    lane = agent.call("worktreeManage", action="create", branch="side")["worktrees"][0]["path"]
    project.stop()
    move(project, "renamed")
    agent = project.client()
    agent.call("jobs", action="absorb", id=job["id"])
    assert project.text("a.txt") == "one\ntwo\n"
    assert project.git("-C", lane, "branch", "--show-current") == b"side\n"


@pytest.fixture
def folder_on(project, monkeypatch):
    """The state folder that a host of that name finds."""
    monkeypatch.setenv("PILLION_HOME", str(project.home))

    def folder_on(host, *, over=None):
        monkeypatch.setattr(folders, "this_host", lambda: host)
        monkeypatch.setattr(mounts, "remote_mount", lambda _: over)
        folder = folders.state_folder_of(str(project.root))
        assert (folder.owner().host, folder.owner().is_remote) == (host, over is not None)
        return folder

    return folder_on


def test_hosts_that_share_a_home_each_keep_a_folder_of_their_own(folder_on):
    hosts = {"one": "nfs4", "two": "nfs4", "the server": None}
    first, again = ([folder_on(host, over=kind).path for host, kind in hosts.items()] for _ in range(2))
    assert (len(set(first)), again) == (3, first)


def test_a_machine_that_is_renamed_keeps_its_state_and_its_daemon(project, folder_on):
    assert folder_on("at home").path == folder_on("at work").path
    project.client()
    assert folder_on("on the train").has_daemon_here()


def test_a_lock_that_another_host_holds_is_not_waited_for(project, folder_on):
    theirs = folder_on("another host")
    lock = try_lock(theirs.lock)
    done = subprocess.run([PILLION, "status", "--json"], cwd=project.root, env=project.env, capture_output=True)
    lock.release()
    assert json.loads(done.stdout)["root"] == str(project.root)
    assert not {"socket", "state.sqlite3"} & set(os.listdir(theirs.path))


def test_a_lock_that_is_held_out_of_reach_under_this_hosts_name_is_named(project, folder_on):
    lock = try_lock(folder_on(os.uname().nodename).lock)
    done = project.run("status")
    lock.release()
    assert (done.returncode, "daemon.lock is held" in done.stderr) == (1, True)
