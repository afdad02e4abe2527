"""The bytes behind recently shown tags, so that a stale patch can be compared with what its author saw."""

import threading
from collections import OrderedDict

from ...hashline.document import Document

# A file that is edited all day must not push out the others. The journal has its older revisions.
_MAX_OF_ONE_FILE = 32
_OVERHEAD_BYTES = 512


class Revisions:
    """A bounded cache of the revisions that were shown lately."""

    MAX_BYTES = 24 * 2**20

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # Bytes and codec by tag. Both levels start with what was shown longest ago.
        self._by_path: OrderedDict[str, dict[str, tuple[bytes, str]]] = OrderedDict()
        self.size = 0

    def keep(self, path: str, tag: str, data: bytes, codec: str) -> None:
        if len(data) > self.MAX_BYTES // 2:
            return
        with self._lock:
            by_tag = self._by_path.setdefault(path, {})
            self._by_path.move_to_end(path)
            if (kept := by_tag.pop(tag, None)) is None:
                self.size += len(data) + _OVERHEAD_BYTES
            by_tag[tag] = kept or (data, codec)
            if len(by_tag) > _MAX_OF_ONE_FILE:
                self._drop_oldest_of(path)
            while self.size > self.MAX_BYTES:
                self._drop_oldest_of(next(iter(self._by_path)))

    def get(self, path: str, tag: str) -> Document | None:
        with self._lock:
            kept = self._by_path.get(path, {}).get(tag)
        return Document(*kept) if kept else None

    def _drop_oldest_of(self, path: str) -> None:
        by_tag = self._by_path[path]
        self.size -= len(by_tag.pop(next(iter(by_tag)))[0]) + _OVERHEAD_BYTES
        if not by_tag:
            del self._by_path[path]
