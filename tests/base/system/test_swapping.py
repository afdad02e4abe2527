"""An editor's save is never lost to a commit, whatever the system offers for swapping two files."""

import errno
import fcntl
import itertools
import os
import subprocess
from contextlib import suppress

import pytest

from pillion.base.errors import Refusal
from pillion.base.system.swap import sync_file
from support.local import Local, lay_out, tree_of

OLD, NEW, SAVED = (b"old\n", 0o644), (b"new\n", 0o644), b"saved\n"


def save_by_renaming(file, data):
    file.with_name("editor.tmp").write_bytes(data)
    os.replace(file.with_name("editor.tmp"), file)


def save_in_place(file, data):
    file.write_bytes(data)


def texts(local):
    return [each[0] for root in (local.root, local.workspace.recovered_folder) for each in tree_of(root).values()]


@pytest.mark.parametrize("system", ["macos", "no swap"])
@pytest.mark.parametrize("save", [save_by_renaming, save_in_place])
@pytest.mark.parametrize(
    ("old", "new", "moves"),
    [({"f": OLD}, {"f": NEW}, {}), ({}, {"f": NEW}, {}), ({"f": OLD}, {}, {}), ({"f": OLD}, {"g": OLD}, {"f": "g"})],
    ids=["replace", "create", "remove", "move"],
)
def test_a_save_before_any_step_is_in_the_workspace_afterwards(tmp_path, monkeypatch, system, save, old, new, moves):
    local = Local(tmp_path, monkeypatch, system)
    for number in itertools.count(1):
        lay_out(local.root, old)
        local.before_step(number, lambda: save(local.root / "f", SAVED))
        with suppress(Refusal):
            local.turn(old, new, moves)
        if not local.was_reached():
            break
        tree = tree_of(local.root)
        assert (SAVED in [data for data, _ in tree.values()], tree.keys() <= {"f", "g"}) == (True, True), number
    assert (number > 3, tree_of(local.root)) == (True, new)


@pytest.mark.parametrize("system", ["macos", "no swap"])
def test_a_late_write_to_a_file_that_was_already_open_is_kept(tmp_path, monkeypatch, system):
    local = Local(tmp_path, monkeypatch, system)
    for number in itertools.count(1):
        lay_out(local.root, {"f": OLD})
        with open(local.root / "f", "ab", buffering=0) as file, suppress(Refusal):
            local.before_step(number, lambda file=file: file.write(SAVED))
            local.turn({"f": OLD}, {"f": NEW})
            break
        assert tree_of(local.root) == {"f": (OLD[0] + SAVED, 0o644)}
    # The file's sync, the swap and the folder's sync all came before the commit stood.
    assert number > 3

    lay_out(local.root, {"f": OLD})
    local.was_reached()
    finish = local.workspace.journal.finish
    with open(local.root / "f", "ab", buffering=0) as file:
        monkeypatch.setattr(local.workspace.journal, "finish", lambda entry: (finish(entry), file.write(SAVED)))
        local.turn({"f": OLD}, {"f": NEW})
    assert (texts(local), len(local.workspace.announcements)) == ([NEW[0], OLD[0] + SAVED], 1)


def holder_of(file):
    """Another program, which has the file open and appends what it is sent."""
    with open(file, "ab") as opened:
        return subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=opened)


@pytest.mark.parametrize("system", ["macos", "no swap"])
def test_a_program_that_holds_the_file_goes_on_writing_to_it_without_a_lease(tmp_path, monkeypatch, system):
    local = Local(tmp_path, monkeypatch, system, sees_processes=True)
    lay_out(local.root, {"f": OLD})
    holder = holder_of(local.root / "f")
    local.turn({"f": OLD}, {"f": NEW})
    holder.communicate(SAVED)
    assert tree_of(local.root) == {"f": (NEW[0] + SAVED, 0o644)}

    for number in itertools.count(1):
        lay_out(local.root, {"f": OLD})
        holders, expected = [], OLD[0]
        local.before_step(number, lambda holders=holders: holders.append(holder_of(local.root / "f")))
        with suppress(Refusal):
            local.turn({"f": OLD}, {"f": NEW})
            expected = NEW[0]
        if not local.was_reached():
            break
        holders[0].communicate(SAVED)
        # Where a swap takes several steps, the program may find no file, and make one.
        assert local.root.joinpath("f").read_bytes() in (expected + SAVED, *[SAVED] * (system == "no swap")), number
    assert number > 3


def test_a_file_whose_owners_programs_cannot_be_seen_is_written_in_place(tmp_path, monkeypatch):
    local, control = Local(tmp_path, monkeypatch), fcntl.fcntl

    def refusing_leases(descriptor, command, *rest):
        if command == fcntl.F_SETLEASE:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        return control(descriptor, command, *rest)

    monkeypatch.setattr(fcntl, "fcntl", refusing_leases)
    lay_out(local.root, {"f": OLD})
    with open(local.root / "f", "ab") as unseen:
        local.turn({"f": OLD}, {"f": NEW})
        unseen.write(SAVED)
    assert tree_of(local.root) == {"f": (NEW[0] + SAVED, 0o644)}


@pytest.mark.parametrize("system", ["macos", "no swap"])
def test_a_second_save_while_the_first_is_swapped_back_is_kept_too(tmp_path, monkeypatch, system):
    local = Local(tmp_path, monkeypatch, system)
    second_saves = 0
    for first, second in itertools.product(range(1, 5), range(1, 14)):
        last = f"saved after {first} and {second}\n".encode()

        def save_twice(second=second, last=last):
            save_by_renaming(local.root / "f", SAVED)
            local.before_step(second, lambda: save_by_renaming(local.root / "f", last))

        lay_out(local.root, {"f": OLD})
        local.before_step(first, save_twice)
        with suppress(Refusal):
            local.turn({"f": OLD}, {"f": NEW})
        saved_twice = local.was_reached()
        second_saves += saved_twice
        assert (last if saved_twice else SAVED) in texts(local)
    assert second_saves > 4


@pytest.mark.parametrize(("error", "expected"), [(None, ["full"]), (errno.ENOTSUP, ["full", "plain"])])
def test_the_full_sync_is_used_where_the_system_has_it(monkeypatch, error, expected):
    calls = []

    def control(descriptor, command):
        calls.append("full" if command == 51 else command)
        if error:
            raise OSError(error, os.strerror(error))

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("plain"))
    sync_file(0)
    assert calls == expected


def test_the_state_file_asks_for_the_full_sync(tmp_path, monkeypatch):
    assert Local(tmp_path, monkeypatch).workspace.store.query("PRAGMA fullfsync") == [(1,)]
