"""Warnings that a server keeps to itself while there are errors, and that must not pass for new when they return."""

import threading
from collections.abc import Sequence

from cachetools import LRUCache

from ...hashline.document import Document, line_map_between
from ...hashline.splice import LineMap
from .fetching import Diagnostic
from .new_or_old import introduced, is_on_changed_line

_MAX_BYTES = 4 * 2**20
_MAX_FILES = 1024

_Kept = tuple[Document, Sequence[Diagnostic]]


class OldWarnings:
    """The warnings that servers may be holding back.

    By path: the warnings that were old already when there were last no errors, and the text that had them.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept = LRUCache[str, _Kept](_MAX_BYTES, _cost)

    def keep(self, path: str, document: Document | None, items: Sequence[Diagnostic]) -> None:
        warnings = [item for item in items if item.severity == "warning"]
        with self._lock:
            self._kept.pop(path, None)
            if document and warnings and _cost((document, warnings)) <= _MAX_BYTES:
                self._kept[path] = document, warnings

    def besides(self, path: str, now: Document, items: Sequence[Diagnostic]) -> Sequence[Diagnostic]:
        with self._lock:
            kept = self._kept.get(path)
        return introduced(kept[1], items, line_map_between(kept[0], now)) if kept else items


def with_caveat(item: Diagnostic, line_map: LineMap) -> Diagnostic:
    """For one that turns up after errors, and is not known to be old."""
    if item.severity != "warning" or is_on_changed_line(item, line_map):
        return item
    return item._replace(message=f"{item.message} (perhaps older, and hidden by the errors)")


def _cost(kept: _Kept) -> int:
    return max(len(kept[0].data), _MAX_BYTES // _MAX_FILES)
