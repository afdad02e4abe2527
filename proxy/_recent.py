"""The texts that the last questions were about, split and tagged already. The next is mostly about the same."""

import os
import threading
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

from ..hashline._document import Document
from ..indexers._stamps import is_unsettled, stamp_of
from ..workspace._call import Call

_MOST_BYTES = 2**20
_MOST_FILES = 64


class Stamped(NamedTuple):
    document: Document
    # The file has this text while it has this stamp. None for unsaved text, and for a file that has just changed.
    stamp: int | None


class RecentDocuments:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        # With the codec that the settings gave the file.
        self._by_path: OrderedDict[str, tuple[Stamped, str]] = OrderedDict()

    def load(self, call: Call, path: str) -> Stamped:
        """As the view has it now."""
        stamp, codec = _settled_stamp(call, path), call.settings.codec_for(path)
        with self._lock:
            if (kept := self._by_path.get(path)) and (kept[0].stamp, kept[1]) == (stamp, codec):
                self._by_path.move_to_end(path)
                return kept[0]
        snapshot = call.load(path)
        is_as_stamped = snapshot.disk and not snapshot.drafts and stamp_of(snapshot.disk.status) == stamp
        loaded = Stamped(snapshot.document, stamp if is_as_stamped else None)
        if is_as_stamped and len(loaded.document.data) <= _MOST_BYTES:
            self._keep(path, loaded, snapshot.codec)
        return loaded

    def _keep(self, path: str, loaded: Stamped, codec: str) -> None:
        with self._lock:
            self._by_path[path] = loaded, codec
            self._by_path.move_to_end(path)
            size = sum(len(each.document.data) for each, _ in self._by_path.values())
            while size > _MOST_BYTES or len(self._by_path) > _MOST_FILES:
                size -= len(self._by_path.popitem(last=False)[1][0].document.data)


def _settled_stamp(call: Call, path: str) -> int | None:
    """It is taken before the file is read, so that any later write changes it."""
    with suppress(OSError):
        if not call.workspace.view.buffers.has(path):
            status = os.stat(os.path.join(call.workspace.root, path))
            return None if is_unsettled(status) else stamp_of(status)
    return None
