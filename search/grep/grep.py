"""One page of a grep."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from attrs import Factory, define

from ...hashline.document import Document, tag_of
from ...indexers.content.text import LineRun
from ...workspace.call import Call
from ..cursor import Cursor
from ..query.query import Query
from ..scope.scope import Scope
from ..scope.skipped import Skipped
from .enclosing import Enclosers
from .remaining import Effort, Remaining, remaining
from .scan import ScannedText, numbered_lines
from .search_pass import SearchPass
from .workers import SearchWorkers

# A longer row is clipped around its match.
MAX_ROW_WIDTH = 1000
_MAX_LINES = 100_000
# What a row takes besides its text. So much that a short reply has too few rows to be cut for their number.
ROW_BYTES = 18
_MAX_PAGE_BYTES = 16 * 2**20
# When a page is full, this many more blocks are tried, to learn whether a cursor would lead anywhere.
_LOOK_AHEAD_BLOCKS = 64
# In a larger workspace a page takes a few milliseconds, and what is said about it must not add to that.
_SMALL_SCOPE_FILES = 5000
# How many hits of a page are told their definition, and how many more are counted in a file: if small, and if not.
_PLACED_HITS, _COUNTED_HITS = (100, 10), (1000, 20)
# For the hits beyond a page, likewise.
_EFFORTS = Effort(128, 96, 2**21), Effort(0, 8, 2**17)
_MAX_TAGS = 4096

# A line's number, its text, and the matches in it. A named tuple would take as long to make as the hit to find.
LineHit = tuple[int, str, list[tuple[int, int]]]


class FileHits(NamedTuple):
    """The matching lines of one file, as far as they fit on the page."""

    path: str
    tag: str
    source: tuple[bytes, str]
    hits: list[LineHit]
    # The hits and their context.
    rows: Iterable[tuple[int, str]]
    # For the first hits: the definition that each lies in, if any.
    within: Sequence[str]
    # By hit, where matches may span lines: the last of them.
    ends: Mapping[int, int] | None = None


@define
class Page:
    """What a page of grep has besides its lines. It is filled in as the search goes."""

    skipped: Skipped = Factory(Skipped)
    cursor: Cursor | None = None
    timed_out: bool = False
    # What lies beyond a full page: lines, or files if those are listed.
    remaining: Remaining | None = None
    counts: list[tuple[str, int]] = Factory(list[tuple[str, int]])
    # Of all files, and not only of those on this page.
    total_lines: int = 0
    total_files: int = 0


class Grep:
    """Fills one page, within its limits on lines, bytes and time."""

    def __init__(self, call: Call, workers: SearchWorkers, scope: Scope, start: Cursor, limit: int) -> None:
        self.page = Page()
        self._call = call
        self._workers = workers
        self._scope = scope
        self._start = start
        self._lines_left = min(limit, _MAX_LINES)
        self._bytes_left = page_bytes(call, limit * MAX_ROW_WIDTH * 2)
        self._limit = self._lines_left
        self._is_large = scope.count > _SMALL_SCOPE_FILES
        self._places_left = _PLACED_HITS[self._is_large]
        self._max_counted = _COUNTED_HITS[self._is_large]
        self._deadline = time.monotonic() + call.settings.search.time_limit_seconds

    def lines(self, tiers: Sequence[Query], context: int) -> Iterator[FileHits]:
        """One file at a time, so that each can be rendered and let go."""
        page, start = self.page, self._start
        for tier, query in enumerate(tiers[start.tier :], start.tier):
            search_pass = self._start_pass(query, start.path if tier == start.tier else "")
            with closing(search_pass.texts()) as texts:
                for path, text in texts:
                    if found := self._hits(search_pass, tier, path, text, context):
                        yield found
                    if page.cursor:
                        break
            self._finish(search_pass, tier)
            if page.cursor:
                self._count_remaining(search_pass, self._max_counted, is_last=tier == len(tiers) - 1)
                return

    def files(self, query: Query, *, count: bool) -> None:
        """Counting goes on past the first page's last file, to give the totals."""
        page, search_pass = self.page, self._start_pass(query, self._start.path)
        totals = count and not self._start.path
        with closing(search_pass.counts(None if count else 1)) as counts:
            for path, lines in counts:
                page.total_files += 1
                page.total_lines += lines
                if self._lines_left:
                    page.counts.append((path, lines))
                    self._bytes_left -= len(path.encode(errors="replace")) + ROW_BYTES
                    self._lines_left = self._lines_left - 1 if self._bytes_left > 0 else 0
                    if not self._lines_left and not totals:
                        search_pass.blocks_left = _LOOK_AHEAD_BLOCKS
                else:
                    page.cursor = page.cursor or Cursor(0, path)
                    if not totals:
                        break
        self._finish(search_pass, 0)
        if totals and page.cursor and not page.timed_out:
            page.remaining = Remaining(page.total_files - len(page.counts), True)
        else:
            self._count_remaining(search_pass, 1, is_last=True)

    def _count_remaining(self, search_pass: SearchPass, max_each: int, *, is_last: bool) -> None:
        """`page.remaining` holds the rest of the cursor's file, if the page ended at a hit in it."""
        page = self.page
        if page.cursor and not page.timed_out:
            own = page.remaining or Remaining(0, True)
            start = page.cursor.path + ("\0" if page.remaining else "")
            hits, bounds = self._limit - self._lines_left + own.hits, (min(self._start.path, start), start)
            later = remaining(search_pass, bounds, hits, max_each, _EFFORTS[self._is_large])
            page.remaining = Remaining(own.hits + later.hits, is_last and own.is_exact and later.is_exact)

    def _start_pass(self, query: Query, start: str) -> SearchPass:
        search_pass = SearchPass(self._call, self._workers, self._scope, query, start=start, deadline=self._deadline)
        search_pass.wanted = min(self._lines_left + 1, search_pass.wanted)
        if not self._lines_left:
            search_pass.blocks_left = _LOOK_AHEAD_BLOCKS
        return search_pass

    def _finish(self, search_pass: SearchPass, tier: int) -> None:
        self.page.skipped |= search_pass.skipped
        if search_pass.resume_at is not None:
            self.page.timed_out = search_pass.blocks_left > _LOOK_AHEAD_BLOCKS
            self.page.cursor = self.page.cursor or Cursor(tier, search_pass.resume_at)

    def _hits(self, search_pass: SearchPass, tier: int, path: str, text: ScannedText, context: int) -> FileHits | None:
        utf8, matcher, earlier = text.utf8, search_pass.matcher, self._start
        resumes = earlier.after and (tier, path) == earlier[:2]
        after = self._lines_done(earlier, text) if resumes else 0
        hits: list[LineHit] = []
        rows: dict[int, str] = {}
        starts: list[int] = []
        has_more = False
        spans = numbered_lines(text.passed, matcher, after, self._call.check_cancelled)
        for span in spans:
            if not self._lines_left:
                has_more, more = True, 1 + sum(1 for _ in islice(spans, self._max_counted))
                self.page.remaining = Remaining(more, more <= self._max_counted)
                break
            start, end, number = span
            starts.append(start)
            line = utf8[start:end]
            rows[number] = decoded = line.decode()
            hits.append((number, decoded, matcher.ranges(line)))
            self._bytes_left -= 2 * min(end - start, MAX_ROW_WIDTH) + ROW_BYTES
            if context:
                self._bytes_left -= _add_context(rows, utf8, span, context)
            self._lines_left = self._lines_left - 1 if self._bytes_left > 0 else 0
            if not self._lines_left:
                search_pass.blocks_left = _LOOK_AHEAD_BLOCKS
        if not hits:
            if has_more:
                self.page.cursor = earlier if resumes else Cursor(tier, path)
            return None
        tag = _tag(path, text)
        self._bytes_left -= len(path.encode(errors="replace")) + 2 * ROW_BYTES
        if has_more:
            self.page.cursor = Cursor(tier, path, hits[-1][0], tag)
        within = list(map(Enclosers(path, utf8).around, starts[: self._places_left])) if self._places_left else []
        self._places_left -= len(within)
        shown = sorted(rows.items()) if context else rows.items()
        return FileHits(path, tag, (text.data, text.codec), hits, shown, within)

    def _lines_done(self, cursor: Cursor, text: ScannedText) -> int:
        """Where the last page ended, in a file whose hits may have been edited since."""
        if _tag(cursor.path, text) == cursor.tag:
            return cursor.after
        if earlier := self._call.workspace.view.revisions.get(cursor.path, cursor.tag):
            old, new = earlier.lines, Document(text.data, text.codec).lines
            rest = old[cursor.after :]
            if rest and new[-len(rest) :] == rest:
                return len(new) - len(rest)
            if new[: cursor.after] == old[: cursor.after]:
                return cursor.after
        self._call.note(f"{self._call.paths.name(cursor.path)} changed between pages, so its hits start again.")
        return 0


def page_bytes(call: Call, wanted: int) -> int:
    """A high `limit` gets a longer page, unless the client would cut it."""
    return call.max_bytes if call.is_short else min(max(call.max_bytes, wanted), _MAX_PAGE_BYTES)


def _tag(path: str, text: ScannedText) -> str:
    if text.utf8 is not text.data:
        return Document(text.data, text.codec).tag
    if text.tags is None:
        return tag_of(text.data)
    # To hash a large file takes longer than to find its hits, and one search often follows another into it.
    if (tag := text.tags.get(path)) is None:
        if len(text.tags) >= _MAX_TAGS:
            text.tags.clear()
        tag = text.tags[path] = tag_of(text.data)
    return tag


def _add_context(rows: dict[int, str], utf8: bytes, span: LineRun, context: int) -> int:
    """Returns about how many bytes that adds to the reply."""
    start, end, number = span
    found: list[LineRun] = []
    for above in range(number - 1, max(0, number - context - 1), -1):
        if above in rows:
            break
        previous = utf8.rfind(b"\n", 0, start - 1) + 1
        found.append((previous, start - 1, above))
        start = previous
    for below in range(number + 1, number + context + 1):
        if end + 1 >= len(utf8):
            break
        start, end = end + 1, utf8.find(b"\n", end + 1)
        end = len(utf8) if end < 0 else end
        if below not in rows:
            found.append((start, end, below))
    rows.update((each, utf8[first:last].decode()) for first, last, each in found)
    return sum(min(last - first, MAX_ROW_WIDTH) + ROW_BYTES for first, last, _ in found)
