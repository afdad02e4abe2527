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
from ...base.kernel.blocks import ALL_LINES
from ...base.waiting import SLICE_SECONDS
from ...indexers.content.text import Skip
from ...indexers.content.threads import THREADS, in_order
from ...workspace.call import Call
from ..query.needles import sieve_for
from ..query.query import Query
from ..scope.scope import Scope
from ..scope.skipped import Skipped
from .scan import ScannedText, SiftedFile, count_lines, load, text_of
from .sifting import KNOWN_LINES, Nominees, Reached, Sifter, Step
from .workers import SearchWorkers

# While a search may read only so many blocks, it takes few at a time.
_SMALL_BATCH_BLOCKS, _BATCH_BLOCKS = 16, 512
_FIRST_THREADED_BLOCKS = 64
# Each time that the kernel stops for so many lines and more are wanted, it is allowed twice as many.
_FIRST_LINES = 64
# Most pages are full before so many blocks are read or lines sifted. Beyond that, the matcher runs on threads too.
_LONG_FROM_BLOCKS, _LONG_FROM_LINES = 8192, 256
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
        # About how many hits it is asked for. It reads no further at first.
        self.wanted = _FIRST_LINES
        self.matcher = query.matcher
        if not self.matcher.expression.literal:
            self.matcher.call_elsewhere = partial(workers.call, call.check_cancelled)
        self._call, self._workers, self._scope, self._query = call, workers, scope, query
        self._start, self._deadline = start, deadline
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
        with closing(self._candidates(KNOWN_LINES)) as candidates:
            for candidate in candidates:
                if text := self._load(candidate, self._skipped):
                    yield candidate.path, text

    def counts(self, max_count: int | None) -> Generator[tuple[str, int]]:
        """The files that match, and how many of their lines do, up to `max_count`."""
        with closing(self._candidates(max_count)) as candidates:
            for candidate in candidates:
                if count := candidate.matches or self.count_in(candidate, max_count):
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

    def _candidates(self, max_count: int | None) -> Generator[SiftedFile]:
        """However late it is, one file is searched."""
        started = time.monotonic()
        with ExitStack() as stack:
            groups = self.nominees_from(self._start)
            streams = [stack.enter_context(closing(self._steps(each, max_count))) for each in groups]
            for done, step in enumerate(streams[0] if len(streams) == 1 else _merged(streams)):
                self._call.check_cancelled()
                now, is_known = time.monotonic(), isinstance(step, SiftedFile) and step.matches
                if (self.blocks_left <= 0 and not is_known) or (done and now > self._deadline):
                    self.resume_at = step.path
                    return
                self.blocks_left -= 1 if isinstance(step, SiftedFile) else step.blocks
                if now - started > _PROGRESS_AFTER_SECONDS:
                    passed = sum(blocks.place_of(step.path, ids) for blocks, ids in groups)
                    self._call.progress("Searching", passed, sum(len(ids) for _, ids in groups))
                if isinstance(step, SiftedFile):
                    yield step

    def _steps(self, nominees: Nominees, max_count: int | None) -> Generator[Step]:
        (blocks, ids), done, max_lines = nominees, 0, self.wanted
        while done < len(ids):
            is_limited = self.blocks_left < math.inf
            is_long = done >= _LONG_FROM_BLOCKS or (done and max_lines > _LONG_FROM_LINES)
            if is_long and THREADS > 1 and not is_limited and len(ids) - done > _FIRST_THREADED_BLOCKS:
                yield from self._steps_on_threads(Nominees(blocks, ids[done:]), max_count)
                return
            batch = _batch(nominees, done, _SMALL_BATCH_BLOCKS if is_limited else _BATCH_BLOCKS)
            if done:
                yield _place_before(batch)
            read = yield from self.sifter.steps(batch, max_count, ALL_LINES if is_limited else max_lines, THREADS)
            done += read
            if read < len(batch.ids):
                max_lines = min(2 * max_lines, ALL_LINES)

    def _steps_on_threads(self, nominees: Nominees, max_count: int | None) -> Generator[Step]:
        with self._sifter_for_threads() as sifter:
            ahead = partial(self._ahead, sifter, max_count)
            with closing(in_order(self._workers.threads, ahead, _growing_batches(nominees), _share)) as results:
                for batch, result in results:
                    place = _place_before(batch)
                    yield place
                    while not (result.done() or wait([result], SLICE_SECONDS).done):
                        yield place._replace(blocks=0)
                    files, skipped = result.result()
                    self._skipped |= skipped
                    yield from files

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

    def _ahead(
        self, sifter: Sifter, max_count: int | None, batch: Nominees
    ) -> tuple[list[SiftedFile], dict[str, Skip]]:
        """On another thread: a batch's matching files, and those that were skipped."""
        files, skipped = list[SiftedFile](), dict[str, Skip]()
        for step in sifter.steps(batch, max_count):
            sifter.check()
            if isinstance(step, SiftedFile):
                if not step.matches and (text := self._load(step, skipped)):
                    step = step._replace(matches=count_lines(text, sifter.matcher, max_count, sifter.check))
                if step.matches:
                    files.append(step)
        return files, skipped


def _merged(streams: list[Generator[Step]]) -> Iterator[Step]:
    return heapq.merge(*streams, key=itemgetter(0))


def _batch(nominees: Nominees, start: int, size: int) -> Nominees:
    """It ends with a file."""
    blocks, ids = nominees
    end = len(ids) if start + size >= len(ids) else blocks.around(ids, start + size - 1).stop
    return Nominees(blocks, ids[start:end])


def _growing_batches(nominees: Nominees) -> Iterator[Nominees]:
    """A page that fills early wastes little."""
    start = 0
    while start < len(nominees.ids):
        batch = _batch(nominees, start, min(start // 4 + _FIRST_THREADED_BLOCKS, _BATCH_BLOCKS))
        yield batch
        start += len(batch.ids)


def _share(batch: Nominees) -> float:
    return len(batch.ids) / _MAX_AHEAD_BLOCKS


def _place_before(batch: Nominees) -> Reached:
    blocks, ids = batch
    return Reached(blocks.path_of(ids[0]), len(ids))
