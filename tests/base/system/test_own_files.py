"""Pillion's own files are written whole or not at all."""

import errno
import itertools
import os
from contextlib import suppress

from pillion.base.errors import Refusal
from pillion.workflow.memory.own_files import read_own, write_own
from support.local import Local, tree_of

TODOS = ".pi/sessions/one/todos.json"


def test_a_full_disk_at_any_step_then_a_retry_leaves_every_file_whole(tmp_path, monkeypatch):
    def fill_disk():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    local = Local(tmp_path, monkeypatch)
    whole = {TODOS: b"[]\n", ".pi/sessions/.gitignore": b"*\n"}
    for number in itertools.count(1):
        local.before_step(number, fill_disk)
        with suppress(Refusal):
            write_own(local.call(), TODOS, b"[]\n", None)
        if not local.was_reached():
            break
        write_own(local.call(), TODOS, b"[]\n", read_own(local.call(), TODOS))
        files = {path: each[0] for path, each in tree_of(local.root).items() if ".pillion-" not in path}
        assert files == whole, number
        os.rename(local.root / ".pi", tmp_path / str(number))
    assert number > 5


def test_an_ignore_file_that_was_cut_short_is_mended_and_a_deleted_one_is_not(folder):
    agent = folder.client(session="own-files")
    ignore_file = folder.root.parent / ".pi/sessions/.gitignore"
    agent.call("todo", action="add", text="one")
    ignore_file.write_text("")
    agent.call("todo", action="add", text="two")
    assert ignore_file.read_text() == "*\n"
    ignore_file.unlink()
    agent.call("todo", action="add", text="three")
    assert not ignore_file.exists()
    ignore_file.write_text("*\n")
