"""The edits that an agent makes with its own tools, as its hooks report them."""

import threading
from collections.abc import Iterable

from cachetools import LRUCache

from ..base.limits import FILE_BYTES
from ..workspace.call import Call
from ..workspace.commit.change import Change
from ..workspace.view.view import Snapshot

_ENTRY_BYTES = 2**16
_MAX_TOLD = 1000


class OwnEdits:
    """Keeps each file as it was just before such an edit, to compare with what the edit leaves."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # By session and path. An edit that fails, or that the person declines, is never reported as done.
        self._before = LRUCache[tuple[str, str], Snapshot](FILE_BYTES + _ENTRY_BYTES, _weight)
        # By session and path, a hash of the bytes on disk that it has been told of.
        self._told = LRUCache[tuple[str, str], int](_MAX_TOLD)

    def expect(self, call: Call, snapshots: Iterable[Snapshot]) -> None:
        with self._lock:
            self._before.update({(call.session.name, each.path): each for each in snapshots})

    def changes(self, call: Call, snapshots: Iterable[Snapshot]) -> list[Change]:
        """What has become of those that were expected to change."""
        with self._lock:
            pairs = [(self._before.pop((call.session.name, now.path), None), now) for now in snapshots]
        return [
            Change.rewriting(before, now.text) if now.text else Change(before, now.data)
            for before, now in pairs
            if before and before.data != now.data
        ]

    def newly_diverged(self, call: Call, unsaved: Iterable[Snapshot]) -> list[Snapshot]:
        """Those that have changed on disk under their unsaved text. A session hears of each change once."""
        found: list[Snapshot] = []
        for each in (each for each in unsaved if any(draft.diverged for draft in each.drafts)):
            key, on_disk = (call.session.name, each.path), hash(each.disk and each.disk.data)
            with self._lock:
                if self._told.get(key) != on_disk:
                    self._told[key] = on_disk
                    found.append(each)
        return found


def _weight(snapshot: Snapshot) -> int:
    return len(snapshot.data or b"") + _ENTRY_BYTES
