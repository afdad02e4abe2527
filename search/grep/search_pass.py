"""One pass of a query over a scope, in path order: on several threads once it has proved long."""

import heapq
import math
import time
from collections.abc import Generator, Iterator
from concurrent.futures import wait
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from functools import cached_property, partial
from operator import itemgetter

from ...base.errors import Cancelled
from ...base.waiting import SLICE_SECONDS
from ...indexers.content.text import Skip
from ...indexers.content.threads import THREADS, in_order
from ...workspace.call import Call
from ..query.needles import sieve_for
from ..query.query import Query
from ..scope.scope import Scope
from ..scope.skipped import Skipped
from .scan import ScannedText, SiftedFile, count_lines, load, text_of
from .sifting import Nominees, Sifter, Step
from .workers import SearchWorkers

# Batches grow, so that a page that fills early wastes little.
_FIRST_BATCH_BLOCKS, _MAX_BATCH_BLOCKS = 16, 384
# Most pages are full by then, and threads that read on would only hold up their reply.
_THREADS_AFTER_BLOCKS = 192
# A batch takes in all of a large file, and the lines that pass wait in memory.
_MAX_AHEAD_BLOCKS = 4096
_PROGRESS_AFTER_SECONDS = 0.3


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
    ) -> None:
        self._skipped: dict[str, Skip] = {}
        self.resume_at: str | None = None
        # Once it has read so many more, it stops.
        self.blocks_left = math.inf
        self.matcher = query.matcher
        if not self.matcher.expression.literal:
            self.matcher.call_elsewhere = partial(workers.call, call.check_cancelled)
        self._call, self._workers, self._scope, self._query = call, workers, scope, query
        self._start, self._deadline = start, deadline
        self._blocks_done = 0
        within_lines = self.matcher.expression.within_lines
        self._nominees = [
            Nominees(blocks, ids)
            for blocks, live in scope.blocks()
            if (ids := blocks.nominate(query.required, live, within_lines=within_lines))
        ]

    @property
    def skipped(self) -> Skipped:
        """What the index knows of the whole scope, and what this pass has met so far."""
        return self._scope.skipped(self._skipped, beyond_ascii=self.matcher.looks_beyond_ascii)

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    @cached_property
    def sifter(self) -> Sifter:
        sieve = sieve_for(self._query.trees, within_lines=self.matcher.expression.within_lines)
        return Sifter(self._call.workspace.root, sieve, self.matcher, self._call.check_cancelled)

    @property
    def nominated(self) -> int:
        """How many blocks are, also before the start."""
        return sum(len(ids) for _, ids in self._nominees)

    def nominees_from(self, path: str) -> list[Nominees]:
        return [Nominees(blocks, ids[blocks.place_of(path, ids) :]) for blocks, ids in self._nominees]

    def texts(self) -> Generator[tuple[str, ScannedText]]:
        """The files that may match."""
        if self._nominees:
            self.sifter.sieve.keeps_files = bool(self.sifter.sieve.count)
        with closing(self._candidates(1)) as candidates:
            for candidate, _ in candidates:
                if text := self._load(candidate, self._skipped):
                    yield candidate.path, text

    def counts(self, max_count: int | None) -> Generator[tuple[str, int]]:
        """The files that match, and how many of their lines do, up to `max_count`."""
        with closing(self._candidates(max_count)) as candidates:
            for candidate, count in candidates:
                if count := count or self.count_in(candidate, max_count):
                    yield candidate.path, count

    def count_in(self, candidate: SiftedFile, max_count: int | None) -> int:
        text = self._load(candidate, self._skipped)
        return count_lines(text, self.matcher, max_count, self._call.check_cancelled) if text else 0

    def _load(self, candidate: SiftedFile, skipped: dict[str, Skip]) -> ScannedText | None:
        path, sieve = candidate.path, self.sifter.sieve
        if snapshot := self._scope.unsaved.get(path):
            document = snapshot.text
            text = text_of(path, document.data, document.codec, sieve) if document else "nul_bytes"
        else:
            text = load(self._call.workspace.root, candidate, self._call.settings.codec_for(path), sieve)
        if isinstance(text, str):
            skipped[path] = text
            return None
        if text and text.may_hide(self.matcher):
            skipped[path] = "undecodable"
        return text

    def _candidates(self, max_count: int | None) -> Generator[tuple[SiftedFile, int]]:
        """Each with its count, if that is known. However late it is, one file is searched."""
        started = time.monotonic()
        with ExitStack() as stack:
            groups = self.nominees_from(self._start)
            streams = [stack.enter_context(closing(self._steps(each, max_count))) for each in groups]
            for done, (path, candidate, amount) in enumerate(streams[0] if len(streams) == 1 else _merged(streams)):
                self._call.check_cancelled()
                now = time.monotonic()
                if (self.blocks_left <= 0 and not (candidate and amount)) or (done and now > self._deadline):
                    self.resume_at = path
                    return
                self.blocks_left -= 1 if candidate else amount
                if candidate:
                    yield candidate, amount
                elif now - started > _PROGRESS_AFTER_SECONDS:
                    self._call.progress("Searching", self._blocks_done, sum(len(each.ids) for each in groups))

    def _steps(self, nominees: Nominees, max_count: int | None) -> Generator[Step]:
        blocks, batches, done = nominees.blocks, _batches(nominees), 0
        for batch in batches:
            if done:
                yield _place_before(batch)
            yield from self.sifter.steps(blocks, self.sifter.read(batch), max_count)
            done += len(batch.ids)
            if THREADS > 1 and self.blocks_left == math.inf and _THREADS_AFTER_BLOCKS <= done < len(nominees.ids) / 2:
                break
        else:
            return
        with (
            self._sifter_for_threads() as sifter,
            closing(
                in_order(self._workers.threads, partial(self._ahead, sifter, max_count), batches, _share)
            ) as results,
        ):
            for batch, result in results:
                yield _place_before(batch)
                while not (result.done() or wait([result], SLICE_SECONDS).done):
                    yield blocks.path_of(batch.ids[0]), None, 0
                steps, skipped = result.result()
                self._skipped |= skipped
                self._blocks_done += len(batch.ids)
                yield from steps

    @contextmanager
    def _sifter_for_threads(self) -> Generator[Sifter]:
        """It stops at the end. One slow regex that nobody waits for must not keep the threads from other searches."""
        sieve, matcher = self.sifter.sieve.twin(), copy(self.matcher)

        def raise_if_dropped() -> None:
            if sieve.is_dropped:
                raise Cancelled

        matcher.call_elsewhere = matcher.call_elsewhere and partial(self._workers.call, raise_if_dropped)
        try:
            yield Sifter(self.sifter.root, sieve, matcher, raise_if_dropped)
        finally:
            sieve.is_dropped = True

    def _ahead(self, sifter: Sifter, max_count: int | None, batch: Nominees) -> tuple[list[Step], dict[str, Skip]]:
        """On another thread: a batch's steps, and the files that were skipped."""
        steps, skipped = list[Step](), dict[str, Skip]()
        for path, found, count in sifter.steps(batch.blocks, sifter.read(batch), max_count):
            sifter.check()
            if found and not count and (text := self._load(found, skipped)):
                count = count_lines(text, sifter.matcher, max_count, sifter.check)
            if found and count:
                steps.append((path, found, count))
        return steps, skipped


def _merged(streams: list[Generator[Step]]) -> Iterator[Step]:
    return heapq.merge(*streams, key=itemgetter(0))


def _batches(nominees: Nominees) -> Iterator[Nominees]:
    """Each ends with a file."""
    blocks, ids = nominees
    start, size = 0, _FIRST_BATCH_BLOCKS
    while start < len(ids):
        end = len(ids) if start + size >= len(ids) else blocks.around(ids, start + size - 1).stop
        yield Nominees(blocks, ids[start:end])
        start, size = end, min(max(end // 4, _FIRST_BATCH_BLOCKS), _MAX_BATCH_BLOCKS)


def _share(batch: Nominees) -> float:
    return len(batch.ids) / _MAX_AHEAD_BLOCKS


def _place_before(batch: Nominees) -> Step:
    blocks, ids = batch
    return blocks.path_of(ids[0]), None, len(ids)
