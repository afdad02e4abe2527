"""Bringing a baseline forward over a pull, a merge, a rebase or a checkout.

What git brings from other people's commits is merged into the earlier text too. So the difference that is left is the
session's own, whether or not it was committed.
"""

from collections.abc import Callable
from typing import NamedTuple

from ....base.errors import Refusal
from ....base.vcs.git import run_git
from ....base.vcs.head_log import LogPlace
from ....base.vcs.head_moves import head_moves
from ....base.vcs.merging import merged_bytes
from ...checks.listing import blob_id, digest_of


class FileBefore(NamedTuple):
    """A file before the session changed it: its bytes, else its digest, else nothing if it is new or not known."""

    data: bytes | None = None
    digest: bytes | None = None
    is_known: bool = True


_ABSENT = FileBefore()


class Arrivals:
    """What git has brought into the workspace since a moment. `read` gives the bytes that have a digest."""

    def __init__(self, root: str, since: LogPlace, read: Callable[[bytes], bytes | None]) -> None:
        self._root, self._read = root, read
        self.head = head_moves(root, since)
        # With the command that last brought each.
        self.paths = {path: f"git {move.command}" for move in self.head.moves for path in move.brought}

    def onto(self, path: str, start: FileBefore) -> FileBefore:
        """The file as it would be without the session. What does not merge cleanly stays the session's."""
        if path not in self.paths or not start.is_known:
            return start
        version, at = start, {self.head.start: start}
        for move in self.head.moves:
            if move.may_return:
                version = at.get(move.to, version)
            elif blobs := move.brought.get(path):
                version = self._changed(version, *blobs) or version
            at[move.to] = version
        # Its own commits may have come back among the others, even squashed under another id.
        for own in reversed(self.head.own):
            if (blobs := own.get(path)) and (version := self._changed(version, *reversed(blobs))) is None:
                return start
        return version

    def are_same(self, one: FileBefore, other: FileBefore) -> bool:
        """Line ends aside, which git may convert."""
        if _id_of(one) == _id_of(other) or _ABSENT in (one, other):
            return _id_of(one) == _id_of(other)
        text = self._text(one)
        return text is not None and (_id_of(FileBefore(text)) == _id_of(other) or text == self._text(other))

    def _changed(self, version: FileBefore, old: bytes | None, new: bytes | None) -> FileBefore | None:
        """With the change from one blob to another. None if that conflicts."""
        base, theirs = self._blob(old), self._blob(new)
        if _id_of(version) == _id_of(theirs) or self.are_same(version, base):
            return theirs
        texts = [text for each in (base, version, theirs) if (text := self._text(each)) is not None]
        result = merged_bytes(base=texts[0], ours=texts[1], theirs=texts[2]) if len(texts) == 3 else None
        return None if result is None else FileBefore(result)

    def _blob(self, name: bytes | None) -> FileBefore:
        if name is None or blob_id(name) == name:
            return FileBefore(digest=name)
        # A repository that names its objects by SHA-256 has no digest of ours.
        try:
            return FileBefore(run_git(self._root, "cat-file", "blob", name.hex()))
        except Refusal:
            return FileBefore(digest=name)

    def _text(self, version: FileBefore) -> bytes | None:
        data = self._read(version.digest) if version.digest else version.data
        return data and data.replace(b"\r\n", b"\n")


def _id_of(version: FileBefore) -> bytes | None:
    digest = version.digest if version.data is None else digest_of(version.data, 0)
    return digest and blob_id(digest)
