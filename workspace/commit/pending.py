"""Changes that build on one another, and become one commit."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from attrs import evolve

from ...base.errors import Refusal
from ...base.system.files import LINK_MODE, DiskFile
from ...hashline.document import Document
from ...hashline.notebooks.notebook import NOTEBOOK
from ..call import Call
from ..view.view import Snapshot
from .change import Change
from .transaction import Transaction

_USUAL_MODE = 0o644


class _Planned(NamedTuple):
    """What a path is to hold. `origin` is where that file is now; `change` is set while one change says it all."""

    after: Document | bytes | None = None
    mode: int | None = None
    origin: str | None = None
    change: Change | None = None


class Pending:
    """The changes that a transaction has planned so far. Its loads show the files as those leave them."""

    def __init__(self, call: Call, open_transaction: Transaction) -> None:
        self.transaction = open_transaction
        self.warnings: list[str] = []
        # From where to where whole folders go, with all that they hold.
        self.moved_folders: dict[str, str] = {}
        # By the paths that have changed. None where no text is left.
        self.texts: dict[str, Document | None] = {}
        self._call = call
        self._planned: dict[str, _Planned] = {}
        self._originals: dict[str, Snapshot] = {}

    def load(self, name: str) -> Snapshot:
        path = self._call.paths.for_changing(name)
        return self._as_planned(path) if path in self._planned else self.transaction.load(name)

    def load_entry(self, path: str) -> Snapshot:
        return self._as_planned(path) if path in self._planned else self.transaction.load_entry(path)

    def original(self, snapshot: Snapshot) -> Snapshot:
        """The file as it was before any of these changes."""
        if (planned := self._planned.get(snapshot.path)) is None:
            return snapshot
        if planned.origin is None:
            return evolve(snapshot, disk=None, text=None)
        return self._originals[planned.origin]

    @property
    def moves(self) -> dict[str, str]:
        return {each.origin: path for path, each in self._planned.items() if each.origin not in (None, path)}

    def add(self, changes: Iterable[Change]) -> None:
        for change in changes:
            source, earlier = change.before.path, self._planned.get(change.before.path)
            is_first = earlier is None and change.path not in self._planned
            if earlier is None:
                self._originals[source] = change.before
                earlier = _Planned(origin=source if change.before.exists else None)
            if change.moved_to is not None:
                self._check_free(change.moved_to)
                self._planned[source], self.texts[source] = _Planned(), None
            origin, mode = (None, None) if change.after is None else (earlier.origin, change.mode or earlier.mode)
            self._planned[change.path] = _Planned(change.after, mode, origin, change if is_first else None)
            self.texts[change.path] = change.document

    @property
    def changes(self) -> list[Change]:
        return list(self._net_changes())

    def _net_changes(self) -> Iterator[Change]:
        """A move whose old place is filled again, or whose new one was emptied, is committed as writes."""
        moves = {
            old: new
            for old, new in self.moves.items()
            if self._planned[old].after is None and not (new in self._originals and self._originals[new].exists)
        }
        for path, planned in self._planned.items():
            after, mode, origin, change = planned
            if origin in moves:
                yield change or evolve(_change_to(self._originals[origin], after), moved_to=path, mode=mode)
            elif change and change.moved_to is None:
                yield change
            elif path not in moves:
                before = self._originals.get(path) or self.transaction.load_entry(path)
                was_link = before.disk is not None and before.disk.mode == LINK_MODE
                mode = self._mode_of(planned) if was_link or origin not in (None, path) else mode
                if (net := evolve(_change_to(before, after), mode=mode)).differs:
                    yield net

    def _check_free(self, path: str) -> None:
        if path not in self._planned:
            self.transaction.check_free(path)
        elif self._planned[path].after is not None:
            name = self._call.paths.name(path)
            raise Refusal("overlap", f"Two parts of this change both lead to {name}. Nothing was changed.")

    def _mode_of(self, planned: _Planned) -> int:
        disk = self._originals[planned.origin].disk if planned.origin else None
        return planned.mode or (disk.mode if disk else _USUAL_MODE)

    def _as_planned(self, path: str) -> Snapshot:
        planned, name, codec = self._planned[path], self._call.paths.name(path), self._call.settings.codec_for(path)
        if planned.after is None:
            return Snapshot(path, name, codec, None, None)
        mode, data = self._mode_of(planned), _bytes_of(planned.after)
        disk = DiskFile(data, os.stat_result((mode if mode == LINK_MODE else stat.S_IFREG | mode, *[0] * 9)))
        text = Document(data, codec) if codec == NOTEBOOK and planned.after is not data else planned.after
        return Snapshot(path, name, codec, disk, text if isinstance(text, Document) else None, not_text="it is binary")


def _bytes_of(after: Document | bytes) -> bytes:
    return after.data if isinstance(after, Document) else after


def _change_to(before: Snapshot, after: Document | bytes | None) -> Change:
    if isinstance(after, Document):
        # The changes may have seen a notebook both as cells and as JSON.
        with suppress(Refusal):
            is_either = NOTEBOOK in (before.codec, after.codec)
            return Change.rewriting(before, Document(after.data, before.codec) if is_either else after)
    return Change(before, None if after is None else _bytes_of(after), exact=False)
