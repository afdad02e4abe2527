"""The texts that the last questions were about, split and tagged already. The next is mostly about the same."""

import os
import threading
from contextlib import suppress
from typing import NamedTuple

from cachetools import LRUCache

from ..base.kernel.stamps import is_unsettled, stamp_of
from ..hashline.document import Document
from ..workspace.call import Call

_MAX_BYTES = 2**20
_MAX_FILES = 64


class Stamped(NamedTuple):
    """A file's text, with the stamp by which it is known to be current."""

    document: Document
    # The file has this text while it has this stamp. None for unsaved text, and for a file that has just changed.
    stamp: int | None


class RecentDocuments:
    """A small cache of the texts that were last loaded."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # By path, and the codec that the settings give it.
        self._kept = LRUCache[tuple[str, str], Stamped](_MAX_BYTES, _cost)

    def load(self, call: Call, path: str) -> Stamped:
        """As the view has it now."""
        stamp = _settled_stamp(call, path)
        with self._lock:
            if (kept := self._kept.get((path, call.settings.codec_for(path)))) and kept.stamp == stamp:
                return kept
        snapshot = call.load(path)
        if not snapshot.disk or snapshot.drafts or stamp_of(snapshot.disk.status) != stamp:
            return Stamped(snapshot.document, None)
        loaded = Stamped(snapshot.document, stamp)
        if _cost(loaded) <= _MAX_BYTES:
            with self._lock:
                self._kept[path, snapshot.codec] = loaded
        return loaded


def _cost(stamped: Stamped) -> int:
    return max(len(stamped.document.data), _MAX_BYTES // _MAX_FILES)


def _settled_stamp(call: Call, path: str) -> int | None:
    """It is taken before the file is read, so that any later write changes it."""
    with suppress(OSError):
        if not call.workspace.view.buffers.has(path):
            status = os.stat(os.path.join(call.workspace.root, path))
            return None if is_unsettled(status) else stamp_of(status)
    return None
