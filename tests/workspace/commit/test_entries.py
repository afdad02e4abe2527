"""Commits carry modes, symlinks, and files that trade places with folders, through every failure."""

import errno
import itertools
import os
import random
import subprocess
from contextlib import suppress

import pytest

from pillion.base.errors import Refusal
from pillion.base.system.files import LINK_MODE
from pillion.workspace.commit.recovery import recover
from pillion.workspace.operations.undoing import undo
from support.local import SYSTEMS, Local, lay_out, tree_of


class Crash(BaseException):
    """No handler of a commit sees it."""


def crash():
    raise Crash


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.fixture
def outside(tmp_path):
    """What the links lead to. It has the names that the workspace's folders have."""
    lay_out(tmp_path / "outside", {"x": (b"outside\n", 0o644)})
    (tmp_path / "outside/y").mkdir()
    before = tree_of(tmp_path / "outside")
    yield os.fsencode(tmp_path / "outside")
    assert tree_of(tmp_path / "outside") == before


def kinds(outside):
    """What one name can be."""
    return [
        {},
        {"": (b"one\n", 0o644)},
        {"": (b"one\n", 0o755)},
        {"": (b"two\n", 0o755)},
        {"": (outside, 0o644)},
        {"": (outside, LINK_MODE)},
        {"": (b"nowhere", LINK_MODE)},
        {"/x": (b"inner\n", 0o644), "/y/z": (b"deep\n", 0o755)},
        {"/x/z": (b"inner\n", 0o644), "/y": (outside, LINK_MODE)},
    ]


def trees(pairs):
    return [
        {f"n{n}{path}": each for n, pair in enumerate(pairs) for path, each in pair[side].items()} for side in (0, 1)
    ]


@pytest.mark.parametrize("system", SYSTEMS)
def test_any_kind_becomes_any_other_and_is_undone_and_redone(tmp_path, monkeypatch, outside, system):
    local = Local(tmp_path, monkeypatch, system)
    old, new = trees(list(itertools.permutations(kinds(outside), 2)))
    lay_out(local.root, old)
    commit = local.turn(old, new).commit
    for expected in (new, old, new):
        assert {path: each for path, each in tree_of(local.root).items() if each} == expected
        commit = undo(local.call(), commit.id, dry_run=False)[1].commit


def test_git_applies_the_dry_runs_diff_to_the_same_effect(tmp_path, monkeypatch, outside):
    local = Local(tmp_path, monkeypatch)
    old, new = trees(list(itertools.permutations(kinds(outside), 2)))
    lay_out(local.root, old)
    diff = "".join(change.diff() for change in local.turn(old, new, dry_run=True).changes)
    assert tree_of(local.root) == old
    subprocess.run(["git", "init", "--quiet"], cwd=local.root, check=True)
    subprocess.run(["git", "apply"], cwd=local.root, input=diff.encode(), check=True, umask=0o022)
    assert tree_of(local.root) == new


@pytest.mark.parametrize("fault", [crash, fill_disk])
@pytest.mark.parametrize("system", ["linux", "no swap"])
def test_a_failure_at_any_step_leaves_all_old_or_all_new(tmp_path, monkeypatch, outside, system, fault):
    local = Local(tmp_path, monkeypatch, system)
    each = kinds(outside)
    swaps = [(1, 2), (1, 3), (4, 5), (5, 4), (1, 7), (7, 1), (5, 7), (7, 5), (7, 8)]
    old, new = trees([(each[before], each[after]) for before, after in swaps])
    old["moved"], new["to/here"] = (b"before\n", 0o600), (b"after\n", 0o600)
    stood, crashes_in_recovery = set(), 0
    for number in itertools.count(1):
        lay_out(local.root, old)
        commits = len(local.workspace.journal)
        local.before_step(number, fault)
        with suppress(Crash, Refusal):
            local.turn(old, new, {"moved": "to/here"})
        if not local.was_reached():
            break
        if fault is crash:
            # Recovery may crash as well.
            local.before_step(random.Random(number).randint(1, 40), crash)
            with suppress(Crash):
                recover(local.workspace)
            crashes_in_recovery += local.was_reached()
        local.workspace.last_cleaned_up = None
        recover(local.workspace)
        stood.add(stands := len(local.workspace.journal) > commits)
        assert tree_of(local.root) == (new if stands else old), number
    assert (stood, os.path.exists(local.workspace.recovered_folder)) == ({False, True}, False)
    assert bool(crashes_in_recovery) == (fault is crash)


def test_work_that_took_a_removed_files_place_after_a_crash_stays(tmp_path, monkeypatch):
    local = Local(tmp_path, monkeypatch)
    old, new = {"a": (b"file\n", 0o644)}, {"a/x": (b"x\n", 0o644), "b": (b"b\n", 0o644)}
    for number in itertools.count(1):
        lay_out(local.root, old)
        local.before_step(number, crash)
        with pytest.raises(Crash):
            local.turn(old, new)
        if (local.root / "a/x").exists():
            break
        recover(local.workspace)
    (local.root / "a/mine").write_text("mine\n")
    recover(local.workspace)
    assert list(tree_of(local.root)) == ["a/mine"]
    assert [data for data, _ in tree_of(local.workspace.recovered_folder).values()] == [b"file\n"]


def test_nothing_is_written_through_a_symlink_or_over_a_folder_in_use(tmp_path, monkeypatch, outside):
    local = Local(tmp_path, monkeypatch)
    file, link = (b"x\n", 0o644), (outside, LINK_MODE)
    lay_out(local.root, present := {"link": link, "folder/x": file, "folder/kept": file})
    for old, new, reason in [
        ({}, {"link/new": file}, "conflict"),
        ({}, {"made": link, "made/new": file}, "overlap"),
        ({"folder/x": file}, {"folder": file}, "conflict"),
        ({}, {".git/hooks": link}, "outside_workspace"),
    ]:
        with pytest.raises(Refusal) as refusal:
            local.turn(old, new)
        assert (refusal.value.reason, tree_of(local.root)) == (reason, present)


@pytest.mark.parametrize("later", [(b"one\n", 0o700), (b"one\n", LINK_MODE)])
def test_undo_keeps_a_later_change_of_mode(tmp_path, monkeypatch, later):
    local = Local(tmp_path, monkeypatch)
    lay_out(local.root, old := {"a": (b"one\n", 0o644)})
    commit = local.turn(old, {"a": (b"one\n", 0o755)}).commit
    lay_out(local.root, {"a": later})
    with pytest.raises(Refusal) as refusal:
        undo(local.call(), commit.id, dry_run=False)
    assert (refusal.value.reason, tree_of(local.root)) == ("stale", {"a": later})


def test_a_symlink_that_cannot_be_taken_back_is_not_followed_by_the_rest(tmp_path, monkeypatch, outside):
    local = Local(tmp_path, monkeypatch)
    lay_out(local.root, old := {"a/new/z": (b"deep\n", 0o644)})

    def relink_and_fail(_):
        (local.root / "a").unlink()
        (local.root / "a").symlink_to(os.fsdecode(outside) + "/")
        raise Refusal("io", "The disk is full.")

    monkeypatch.setattr(local.workspace.journal, "finish", relink_and_fail)
    with pytest.raises(Refusal) as refusal:
        local.turn(old, {"a": (outside, LINK_MODE)})
    assert refusal.value.data["uncertain"] == ["a", "a/new/z"]
    assert b"deep\n" in [data for data, _ in tree_of(local.workspace.recovered_folder).values()]
