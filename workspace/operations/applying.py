"""Unified diffs as changes."""

import os
import stat
from contextlib import suppress

from attrs import evolve

from ...base.errors import InvalidParams, Refusal
from ...base.system.files import LINK_MODE
from ...base.system.permissions import new_file_mode, with_execute_bits
from ...base.uris import uri_from_path
from ...hashline.document import Document
from ...hashline.fitting import is_blob, patched
from ...hashline.unified import FileDiff, parse_unified
from ..call import Call
from ..commit.change import Change
from ..commit.pending import Pending
from ..commit.transaction import naming
from ..view.view import Snapshot
from .notebooks import check_still_valid


def plan_diff(call: Call, pending: Pending, text: str) -> None:
    """A file may come more than once, as in a series of patches."""
    diffs = parse_unified(text)
    for done, diff in enumerate(diffs, 1):
        call.check_cancelled()
        change = _change(call, pending, diff if diff.is_from_git else _with_one_name(call, diff))
        check_still_valid(call, change)
        if change.differs:
            pending.add([change])
        call.progress("Reading", done, len(diffs))


def _with_one_name(call: Call, diff: FileDiff) -> FileDiff:
    """`diff -u a.py.orig a.py` and `diff -ur old new` rename nothing. They are about the file that exists."""
    names = [name for name in (diff.new, diff.old) if name]
    inner = {name.partition("/")[2] for name in names}
    choices = [*names, *inner] if len(set(names)) == 2 and len(inner) == 1 and "" not in inner else names
    name = next((each for each in choices if os.path.lexists(call.paths.absolute(each))), names[0])
    return evolve(diff, old=diff.old and name, new=diff.new and name)


def _change(call: Call, pending: Pending, diff: FileDiff) -> Change:
    before = _load(call, pending, diff, diff.old or diff.new or "")
    if diff.old and not before.exists:
        raise Refusal("not_found", f"The diff changes {before.name}, which does not exist. Nothing was changed.")
    old = (before.data or b"") if diff.old else b""
    with naming(before.name):
        data = patched(old, diff)
        if diff.new is None:
            _check_removal(old, data, diff)
            return Change(before, None)
    target = before if diff.new == (diff.old or diff.new) else _load(call, pending, diff, diff.new)
    if diff.old is None or diff.is_copy:
        if target.exists:
            raise Refusal("conflict", f"The diff creates {target.name}, which already exists. Nothing was changed.")
        before = target
    moved_to, mode = None if target is before else target.path, _mode(call, before, diff)
    with suppress(Refusal):
        if mode != LINK_MODE and (before.text or not before.exists):
            after = Document(data, "utf-8" if before.editor else before.codec)
            return evolve(Change.rewriting(before, after), moved_to=moved_to, mode=mode)
    return Change(before, data, exact=False, moved_to=moved_to, mode=mode)


def _check_removal(old: bytes, left: bytes, diff: FileDiff) -> None:
    if left and not (not diff.hunks and is_blob(old, diff.old_blob)):
        raise Refusal("stale", "the diff removes the file, which holds more than the diff knows of")


def _load(call: Call, pending: Pending, diff: FileDiff, name: str) -> Snapshot:
    if "\0" in name:
        raise InvalidParams("the diff names a path with a NUL character")
    if not diff.is_from_git:
        return pending.load(name).raw
    absolute = os.path.normpath(os.path.join(call.workspace.root, name))
    # As a URI, no part of the name can be taken for line numbers.
    if LINK_MODE in (diff.old_mode, diff.new_mode) or os.path.islink(absolute) or os.path.isdir(absolute):
        return pending.load_entry(call.paths.changeable(absolute, name))
    return pending.load(uri_from_path(absolute)).raw


def _mode(call: Call, before: Snapshot, diff: FileDiff) -> int | None:
    """Git knows only whether a file is executable."""
    if diff.new_mode in (None, LINK_MODE):
        return diff.new_mode
    is_executable = bool((diff.new_mode or 0) & stat.S_IXUSR)
    if not (before.disk or is_executable):
        return None
    mode = before.disk.mode if before.disk else new_file_mode(call.umask)
    return with_execute_bits(mode, is_executable=is_executable)
