"""The one renderer. Every row that any tool shows is printed here, and so becomes seen."""

from collections.abc import Generator, Iterable, Mapping
from contextlib import contextmanager
from operator import add

from ..base.limits import REPLY_ROWS, ROW_CHARACTERS
from ..base.wording import printable
from ..hashline.copied_read import CLIPPED
from ..hashline.document import Document
from ..hashline.patch import header
from ..hashline.ranges import Ranges, Span
from .short_reply import rows_among, shortened
from .state.sessions import Shown
from .view.paths import Paths
from .view.revisions import Revisions
from .view.view import Snapshot

_CLIPPED_CHARACTERS = 300
_MAX_REMOVED_CHARACTERS = 200
# Formatting the numbers anew would be half of a read's time.
_PREFIXES = [f"{number}:" for number in range(2 * REPLY_ROWS + 1)]


class Rows:
    """One reply's rows. They count as seen only when the reply is sent, by `Call.finish`."""

    def __init__(self, paths: Paths, revisions: Revisions, max_rows: int, max_bytes: int) -> None:
        self._paths = paths
        self._revisions = revisions
        self._shown: dict[tuple[str, str], list[Span]] = {}
        self._rows_left = max_rows
        self._bytes_left = max_bytes

    @property
    def shown(self) -> list[Shown]:
        return [Shown(path, tag, Ranges(spans)) for (path, tag), spans in self._shown.items()]

    def shown_of(self, path: str, tag: str) -> Ranges:
        return Ranges(self._shown.get((path, tag), ()))

    @contextmanager
    def trial(self) -> Generator[None]:
        """What is printed within is only measured: it takes no room, and nothing becomes seen."""
        before = self._shown, self._rows_left, self._bytes_left
        self._shown = {key: list(spans) for key, spans in self._shown.items()}
        try:
            yield
        finally:
            self._shown, self._rows_left, self._bytes_left = before

    @contextmanager
    def limited(self, size: int, count: int = REPLY_ROWS) -> Generator[None]:
        """The rows that are printed within get at most so much of the reply's room."""
        spare_bytes, spare_rows = max(self._bytes_left - max(size, 0), 0), max(self._rows_left - count, 0)
        self._bytes_left -= spare_bytes
        self._rows_left -= spare_rows
        try:
            yield
        finally:
            self._bytes_left += spare_bytes
            self._rows_left += spare_rows

    @property
    def room(self) -> tuple[int, int]:
        """The bytes and the rows that are left."""
        return self._bytes_left, self._rows_left

    def section(
        self,
        path: str,
        tag: str,
        rows: Iterable[tuple[int, str]],
        *,
        source: tuple[bytes, str],
        widest: int = ROW_CHARACTERS,
        focus: Mapping[int, int] | None = None,
    ) -> list[str]:
        """A header and the given rows, however many.

        `source` is the file's bytes and codec, kept so that a later stale patch can be renumbered.
        A line longer than `widest` is clipped, around its column in `focus`, and stays unseen.
        """
        self._paths.access.check_reading(path, self._paths.name(path))
        self._revisions.keep(path, tag, *source)
        spans = self._shown.setdefault((path, tag), [])
        printed = [header(self._paths.name(path), tag)]
        if rows := list(rows):
            self._paths.access.check_showing(path, source[0])
        for number, line in rows:
            if len(line) <= widest:
                spans.append((number, number))
            printed.append(_row(number, line, widest, focus.get(number, 0) if focus else 0))
        return printed

    def header(self, path: str, document: Document) -> str:
        return self.section(path, document.tag, (), source=(document.data, document.codec))[0]

    def run(self, path: str, document: Document, first: int, last: int) -> list[str]:
        """Rows from `first`, stopping at `last` or when the reply is full."""
        self._paths.access.check_showing(path, document.data)
        lines = document.lines[first - 1 : min(last, first - 1 + self._rows_left)]
        clipped: list[Span] = []
        if lines and max(map(len, lines)) > ROW_CHARACTERS:
            for index, line in enumerate(lines):
                if len(line) > ROW_CHARACTERS:
                    lines[index] = _clipped(line, 0)
                    clipped.append((first + index, first + index))
        rows = list(map(add, _prefixes(first, len(lines)), lines))
        if document.has_undecodable_bytes:
            rows = list(map(printable, rows))
        rows = self._fitting(rows)
        self.mark_seen(path, document.tag, Ranges([(first, first + len(rows) - 1)]) - Ranges(clipped))
        return rows

    def scattered(self, path: str, document: Document, numbers: Iterable[int]) -> list[str]:
        """A header and those of the rows that exist and fit. Nothing if there is none, or if the file is hidden."""
        if self._paths.access.hidden_by(path):
            return []
        lines = document.lines
        wanted = sorted({number for number in numbers if 0 < number <= len(lines)})[: self._rows_left]
        rows = self._fitting([_row(number, lines[number - 1], ROW_CHARACTERS, 0) for number in wanted])
        if not rows:
            return []
        whole = ((number, number) for number in wanted[: len(rows)] if len(lines[number - 1]) <= ROW_CHARACTERS)
        self.mark_seen(path, document.tag, whole)
        return [self.header(path, document), *rows]

    def around(self, snapshot: Snapshot, wanted: Ranges) -> list[str]:
        """A header and the wanted rows that exist and fit."""
        document = snapshot.document
        printed = [self.header(snapshot.path, document)]
        for first, last in wanted & Ranges([(1, len(document.lines))]):
            rows = self.run(snapshot.path, document, first, last)
            printed += rows
            if len(rows) <= last - first:
                printed.append(f"[More rows do not fit. Read with offset {first + len(rows)} to continue.]")
                break
        return printed

    def removed(self, lines: Iterable[str]) -> list[str]:
        """Lines that are gone. They have no number, and nothing becomes seen."""
        return self._fitting(list(map(_removed_row, lines)))

    def mark_seen(self, path: str, tag: str, ranges: Iterable[Span]) -> None:
        """Count lines as seen that the session already has, under an earlier tag or because it wrote them."""
        self._shown.setdefault((path, tag), []).extend(ranges)

    def cut_short(self, text: str) -> str:
        """For a reply that has come out too long. The rows that it loses are not seen."""
        short, left_out = shortened(text)
        keys = {header(self._paths.name(path), tag): (path, tag) for path, tag in self._shown}
        lost: dict[tuple[str, str], list[Span]] = {}
        for line, number in rows_among(text, left_out, list(keys)):
            lost.setdefault(keys[line], []).append((number, number))
        for key, spans in lost.items():
            self._shown[key] = list(Ranges(self._shown[key]) - Ranges(spans))
        return short

    def _fitting(self, rows: list[str]) -> list[str]:
        size = len("\n".join(rows).encode()) + 1 if rows else 0
        if size <= self._bytes_left and len(rows) <= self._rows_left:
            self._bytes_left -= size
            self._rows_left -= len(rows)
            return rows
        room, count = self._bytes_left, 0
        for row in rows[: self._rows_left]:
            room -= len(row.encode()) + 1
            if room < 0:
                break
            count += 1
        self._bytes_left, self._rows_left = 0, self._rows_left - count
        return rows[:count]


def _row(number: int, line: str, widest: int, column: int) -> str:
    return f"{number}:{printable(line if len(line) <= widest else _clipped(line, column))}"


def _removed_row(line: str) -> str:
    ellipsis = "…" if len(line) > _MAX_REMOVED_CHARACTERS else ""
    return f"-{printable(line[:_MAX_REMOVED_CHARACTERS])}{ellipsis}"


def _prefixes(first: int, count: int) -> list[str]:
    if first + count <= len(_PREFIXES):
        return _PREFIXES[first : first + count]
    return [f"{number}:" for number in range(first, first + count)]


def _clipped(line: str, column: int) -> str:
    start = max(0, min(column - _CLIPPED_CHARACTERS // 3, len(line) - _CLIPPED_CHARACTERS))
    excerpt = line[start : start + _CLIPPED_CHARACTERS]
    return f"{'…' if start else ''}{excerpt}… {CLIPPED}: {len(line):,} characters; `replace` edits within it]"
