"""One page of matches that may span lines."""

import time
from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import accumulate

from ...base.wording import printable
from ...hashline.ranges import Ranges
from ...workspace.call import Call
from ...workspace.view.view import Snapshot
from ..cursor import Cursor
from .enclosing import Enclosers
from .grep import MAX_ROW_WIDTH, ROW_BYTES, FileHits, LineHit, Page, page_bytes
from .remaining import Remaining, estimate

# Where each match starts and ends, in characters, sorted.
Spans = Sequence[tuple[int, int]]
# Gives each of these files with its matches, in order.
Searcher = Callable[[Sequence[str]], Generator[tuple[Snapshot, Spans]]]

# Of a longer match, the first rows and the last are shown.
_MAX_ROWS_OF_A_MATCH = 20
_SAMPLES = 16


class SpanningGrep:
    """Fills one page from the files that may match. A hit is a line on which matches start."""

    def __init__(
        self,
        call: Call,
        paths: Sequence[str],
        searcher: Searcher,
        start: Cursor,
        limit: int,
        unsearched_from: str | None = None,
    ) -> None:
        """`unsearched_from` is where the search for `paths` met its time limit, if it did."""
        self.page = Page()
        if unsearched_from is not None:
            self.page.timed_out, self.page.cursor = True, Cursor(0, unsearched_from)
        self._call, self._paths, self._searcher, self._start = call, paths, searcher, start
        self._hits_left = limit
        self._bytes_left = page_bytes(call, limit * MAX_ROW_WIDTH)
        self._deadline = time.monotonic() + call.settings.search.time_limit_seconds

    def lines(self, context: int) -> Iterator[FileHits]:
        for position, snapshot, hits, ends in self._files():
            shown: list[LineHit] = []
            rows: dict[int, str] = {}
            for hit in hits:
                if self._hits_left <= 0 or self._bytes_left <= 0:
                    break
                shown.append(hit)
                self._hits_left -= 1
                self._add_rows(rows, snapshot.document.lines, hit[0], ends[hit[0]], context)
            if shown:
                yield _file_hits(snapshot, shown, rows, ends)
            if len(shown) < len(hits):
                self.page.cursor = Cursor(0, snapshot.path, hits[len(shown)][0] - 1, snapshot.document.tag)
                later = estimate(self._paths[position + 1 :], self._count_in, _SAMPLES)
                self.page.remaining = Remaining(later.hits + len(hits) - len(shown), later.is_exact)
                return

    def files(self, *, count: bool) -> None:
        page = self.page
        for position, snapshot, hits, _ in self._files():
            page.total_files += 1
            page.total_lines += len(hits)
            if len(page.counts) < self._hits_left:
                page.counts.append((snapshot.path, len(hits)))
            elif count and not self._start.path:
                self._stop_at(snapshot.path)
                page.remaining = Remaining(page.total_files - len(page.counts), True)
            else:
                self._stop_at(snapshot.path)
                page.remaining = estimate(self._paths[position:], lambda path: bool(self._count_in(path)), _SAMPLES)
                return

    def _files(self) -> Iterator[tuple[int, Snapshot, list[LineHit], dict[int, int]]]:
        with closing(self._searcher(self._paths)) as found:
            for position, (snapshot, spans) in enumerate(found):
                if position and time.monotonic() > self._deadline:
                    self.page.timed_out = True
                    self._stop_at(snapshot.path)
                    return
                hits, ends = _hits_of(snapshot, spans)
                if hits := hits and hits[self._hits_done(snapshot, hits) :]:
                    yield position, snapshot, hits, ends

    def _stop_at(self, path: str) -> None:
        self.page.cursor = min(Cursor(0, path), self.page.cursor or Cursor(0, path))

    def _hits_done(self, snapshot: Snapshot, hits: Sequence[LineHit]) -> int:
        if snapshot.path != self._start.path or not self._start.after:
            return 0
        if snapshot.document.tag != self._start.tag:
            self._call.note(f"{snapshot.name} changed between pages, so its hits start again.")
            return 0
        return sum(number <= self._start.after for number, _, _ in hits)

    def _add_rows(self, rows: dict[int, str], lines: Sequence[str], first: int, last: int, context: int) -> None:
        head = min(last, first + _MAX_ROWS_OF_A_MATCH - 2)
        if head + 1 < last:
            self._call.note(f"Of a match over {_MAX_ROWS_OF_A_MATCH} lines, the middle is left out.")
        for number in (Ranges([(first - context, head), (last, last + context)]) & Ranges([(1, len(lines))])).lines():
            self._bytes_left -= 0 if number in rows else min(len(lines[number - 1]), MAX_ROW_WIDTH) + ROW_BYTES
            rows[number] = lines[number - 1]

    def _count_in(self, path: str) -> int:
        return sum(len(_hits_of(*each)[0]) for each in self._searcher([path]))


def _hits_of(snapshot: Snapshot, spans: Spans) -> tuple[list[LineHit], dict[int, int]]:
    """With the line on which each hit's longest match ends."""
    lines = snapshot.document.lines if spans else []
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    hits: dict[int, LineHit] = {}
    ends: dict[int, int] = {}
    for start, end in spans:
        if (number := bisect_right(starts, start)) <= len(lines):
            line, offset = printable(lines[number - 1]), starts[number - 1]
            ranges = hits.setdefault(number, (number, line, []))[2]
            if not ranges or start - offset >= ranges[-1][1]:
                ranges.append((start - offset, min(end - offset, len(line))))
            ends[number] = max(ends.get(number, number), bisect_right(starts, end - 1))
    return list(hits.values()), ends


def _file_hits(snapshot: Snapshot, hits: list[LineHit], rows: dict[int, str], ends: dict[int, int]) -> FileHits:
    document = snapshot.document
    utf8 = printable(document.normalised).encode()
    starts = [0, *accumulate(len(line) + 1 for line in utf8.split(b"\n"))]
    enclosers = Enclosers(snapshot.path, utf8)
    within = [enclosers.around(starts[number - 1]) for number, _, _ in hits]
    return FileHits(
        snapshot.path, document.tag, (document.data, document.codec), hits, sorted(rows.items()), within, ends
    )
