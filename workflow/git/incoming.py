"""Merging a file's change from elsewhere with what this workspace has of that file."""

from contextlib import suppress
from typing import Literal, NamedTuple

from attrs import evolve

from ...base.errors import Refusal
from ...base.system.files import LINK_MODE
from ...base.system.permissions import new_file_mode, with_execute_bits
from ...base.vcs.merging import merged_bytes
from ...hashline.document import Document
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ...workspace.view.view import Snapshot

ABSENT, PLAIN, EXECUTABLE, LINK, SUBMODULE = "000000", "100644", "100755", "120000", "160000"


class Difference(NamedTuple):
    """One changed file, with git's modes and blob ids before and after."""

    path: str
    old_mode: str
    new_mode: str
    old_id: str
    new_id: str


class Version(NamedTuple):
    """A file at one time: git's mode for it, and its bytes unless it is absent."""

    mode: str
    data: bytes | None


def differences_in(listing: str) -> list[Difference]:
    """Of `git diff-tree -r -z --no-renames`."""
    words = listing.split("\0")
    return [Difference(path, *head[1:].split()[:4]) for head, path in zip(words[:-1:2], words[1::2], strict=True)]


def merged(call: Call, now: Snapshot, base: Version, theirs: Version) -> Change | None:
    """What takes the file from `base` to `theirs`, and keeps what was done to it here. None for a conflict."""
    ours = Version(_git_mode(now), now.data)
    modes = {ours.mode, base.mode, theirs.mode}
    if ours in (base, theirs):
        git_mode, data = theirs
    elif LINK in modes or (ours.mode != base.mode and theirs.mode not in (ours.mode, base.mode)):
        return None
    else:
        git_mode = ours.mode if theirs.mode == base.mode else theirs.mode
        data = _merged_data(ours.data, base.data, theirs.data)
    if data is False:
        return None
    mode = _mode_for(call, now, git_mode)
    with suppress(Refusal):
        if data is not None and git_mode != LINK and (now.text or now.disk is None or now.disk.mode == LINK_MODE):
            return evolve(Change.rewriting(now, Document(data, now.codec)), mode=mode)
    return Change(now, data, exact=False, mode=mode)


def _git_mode(now: Snapshot) -> str:
    if now.disk is None:
        return PLAIN if now.exists else ABSENT
    if now.disk.mode == LINK_MODE:
        return LINK
    return EXECUTABLE if now.disk.mode & 0o100 else PLAIN


def _mode_for(call: Call, now: Snapshot, git_mode: str) -> int | None:
    """Git knows only whether a file is executable. The other permissions stay as they are here."""
    if git_mode == LINK:
        return LINK_MODE
    if git_mode in (ABSENT, _git_mode(now)) or (git_mode == PLAIN and not now.exists):
        return None
    is_file = now.disk is not None and now.disk.mode != LINK_MODE
    mode = now.disk.mode if now.disk and is_file else new_file_mode(call.umask)
    return with_execute_bits(mode, is_executable=git_mode == EXECUTABLE)


def _merged_data(ours: bytes | None, base: bytes | None, theirs: bytes | None) -> bytes | Literal[False] | None:
    """The file's bytes with both sides' changes, None to remove it, or False for a conflict."""
    if ours in (base, theirs):
        return theirs
    if base == theirs:
        return ours
    if ours is None or base is None or theirs is None:
        return False
    data = merged_bytes(base=base, ours=ours, theirs=theirs)
    return False if data is None else data
