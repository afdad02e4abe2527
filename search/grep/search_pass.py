"""One pass of a query over a scope, in path order: here while that is quick, and then in the workers."""

import math
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from ...indexers.content.content_index import codecs_of
from ...indexers.content.text import Candidate, Skip
from ...indexers.content.workers import SearchWorkers
from ...indexers.files.stamps import SIZE_MASK
from ...workspace.call import Call
from ..query.query import Query
from ..scope.scope import Scope
from ..scope.skipped import Skipped
from .scan import ScannedText, count_in_files, count_lines, load, text_of

# Handing over costs a few milliseconds, and starting the workers a tenth of a second.
_HAND_OVER_SECONDS, _WARM_UP_SECONDS = 0.02, 0.04
_HAND_OVER_FILES = 48
_FIRST_BATCH_BYTES, _MAX_BATCH_BYTES = 2**19, 2**23
_FILE_COST_BYTES = 12_000
_PROGRESS_AFTER_SECONDS = 0.3


class _StopEarly(Exception):
    """Stops the workers' share of a pass, at its deadline or when the page is full."""


class SearchPass:
    """Runs one query over a scope's files, in path order.

    If it stops early, `resume_at` is the first unfinished path.
    """

    def __init__(
        self,
        call: Call,
        workers: SearchWorkers,
        scope: Scope,
        query: Query,
        *,
        start: str = "",
        deadline: float = math.inf,
        max_files: float = math.inf,
    ) -> None:
        self._skipped: dict[str, Skip] = {}
        self.resume_at: str | None = None
        self.files_left = max_files
        self.matcher = query.matcher
        if not self.matcher.expression.literal:
            self.matcher.call_elsewhere = partial(workers.call, call.check_cancelled)
        self._call = call
        self._workers = workers
        self._scope = scope
        self._deadline = deadline
        self._started = time.monotonic()
        self._batched = 0
        self._candidates = scope.candidates(query.required, start, within_lines=query.matcher.expression.within_lines)

    @property
    def skipped(self) -> Skipped:
        """What the index knows of the whole scope, and what this pass has met so far."""
        return self._scope.skipped(self._skipped, beyond_ascii=self.matcher.looks_beyond_ascii)

    def texts(self) -> Generator[tuple[str, ScannedText]]:
        """The files that may match."""
        for candidate, _ in self._candidates_with_counts(1):
            if text := self._load(candidate):
                yield candidate.path, text

    def counts(self, max_count: int | None) -> Generator[tuple[str, int]]:
        """The files that match, and how many of their lines do, up to `max_count`."""
        for candidate, count in self._candidates_with_counts(max_count):
            if count := count or self.count_in(candidate, max_count):
                yield candidate.path, count

    def count_in(self, candidate: Candidate, max_count: int | None) -> int:
        text = self._load(candidate)
        return count_lines(text, self.matcher, max_count, self._call.check_cancelled) if text else 0

    def _load(self, candidate: Candidate) -> ScannedText | None:
        path = candidate.path
        if snapshot := self._scope.unsaved.get(path):
            document = snapshot.text
            text = text_of(path, document.data, document.codec) if document else "nul_bytes"
        else:
            text = load(self._call.workspace.root, candidate, self._call.settings.codec_for(path), self.matcher)
        if isinstance(text, str):
            self._skipped[path] = text
            return None
        if text and text.may_hide(self.matcher):
            self._skipped[path] = "undecodable"
        return text

    def _candidates_with_counts(self, max_count: int | None) -> Iterator[tuple[Candidate, int]]:
        """Candidates, each with its count if a worker has taken it. However late it is, one file is searched."""
        for done, candidate in enumerate(self._candidates):
            self._call.check_cancelled()
            now = time.monotonic()
            if self.files_left <= 0 or (done and now > self._deadline):
                self.resume_at = candidate.path
                return
            self.files_left -= 1
            yield candidate, 0
            if self.files_left == math.inf and self._workers.max_workers > 1:
                elapsed = time.monotonic() - self._started
                if elapsed > _HAND_OVER_SECONDS and self._workers.are_warm:
                    yield from self._from_workers(max_count)
                    return
                if elapsed > _WARM_UP_SECONDS and self._scope.count - done > _HAND_OVER_FILES:
                    self._workers.warm_up(count_in_files, "", self.matcher.expression, (), {}, max_count)

    def _from_workers(self, max_count: int | None) -> Iterator[tuple[Candidate, int]]:
        waiting: list[str] = []
        unsaved = self._scope.unsaved
        try:
            with closing(self._workers.map(count_in_files, self._batches(max_count, waiting), self._check)) as results:
                for arguments, (found, skipped) in results:
                    self._skipped.update(each for each in skipped.items() if each[0] not in unsaved)
                    batch = arguments[2] if found or unsaved else ()
                    for candidate in batch:
                        path = candidate[0]
                        if path in unsaved:
                            yield Candidate(path), 0
                        elif path in found:
                            yield Candidate._make(candidate), found[path]
                    del waiting[0]
                    if waiting and self.files_left != math.inf:
                        raise _StopEarly
        except _StopEarly:
            self.resume_at = waiting[0]

    def _batches(self, max_count: int | None, firsts: list[str]) -> Iterator[tuple[Any, ...]]:
        """They grow, so that a page that fills early wastes little. `firsts` gets the first path of each."""
        size = _FIRST_BATCH_BYTES
        while batch := self._batch(size):
            firsts.append(batch[0][0])
            settings = self._call.settings
            codecs = codecs_of([candidate[0] for candidate in batch], settings) if settings.encoding else {}
            yield self._call.workspace.root, self.matcher.expression, batch, codecs, max_count
            size = min(size * 5 // 4, _MAX_BATCH_BYTES)

    def _batch(self, size: int) -> list[tuple[Any, ...]]:
        batch: list[tuple[Any, ...]] = []
        for path, stamp, tag, spans, is_ascii in self._candidates:
            # Plain tuples pickle several times faster.
            batch.append((path, stamp, tag, spans, is_ascii))
            size -= _FILE_COST_BYTES + (len(spans) * (spans[0][1] - spans[0][0]) if spans else stamp & SIZE_MASK)
            if size <= 0:
                break
        self._batched += len(batch)
        return batch

    def _check(self) -> None:
        self._call.check_cancelled()
        now = time.monotonic()
        if now > self._deadline:
            raise _StopEarly
        if now - self._started > _PROGRESS_AFTER_SECONDS:
            self._call.progress("Searching", self._batched, self._scope.count)
