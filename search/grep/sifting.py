"""Running a query over nominated blocks: the kernel reads and sifts them, and the matcher decides."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Generator, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from ...base.kernel.blocks import ALL_LINES, Sieve, Sifted
from ...indexers.content.blocks import FileBlocks
from ..query.matcher import Matcher
from .scan import SLICE_BYTES, Passed, SiftedFile, matching_lines

# So many of a file's matching lines are handed on with it, and need not be found again.
KNOWN_LINES = 16
_MAX_COUNTED_IN_SAMPLE = 4
_FIRST_REACH_BYTES = 2**12


class Reached(NamedTuple):
    """A place in a search. Every file before the path is done, and so many blocks come next."""

    path: str
    blocks: int


Step = SiftedFile | Reached


class Nominees(NamedTuple):
    """Some of the blocks that a query has nominated, in order."""

    blocks: FileBlocks
    ids: memoryview


class Sifter(NamedTuple):
    """One query, ready to be run over blocks. `check` is called now and then, and stops it by raising."""

    root: str
    sieve: Sieve
    matcher: Matcher
    check: Callable[[], None]

    def steps(
        self, nominees: Nominees, max_count: int | None, max_lines: int = ALL_LINES, threads: int = 1
    ) -> Generator[Step, None, int]:
        """Returns how many of the blocks it has read, which is fewer than all if `max_lines` passed the sieve."""
        blocks, ids = nominees
        within_lines = self.matcher.expression.within_lines
        if not (self.sieve.count or within_lines):
            yield from map(SiftedFile, dict.fromkeys(map(blocks.path_of, ids)))
            return len(ids)
        sifted = self.sieve.sift(blocks.for_kernel, self.root, ids, max_lines, threads)
        if within_lines:
            yield from self._matching(blocks, sifted, max_count)
        else:
            yield from (SiftedFile(blocks.paths[file]) for file in sifted.files)
        return sifted.blocks

    def _matching(self, blocks: FileBlocks, sifted: Sifted, max_count: int | None) -> Iterator[Step]:
        paths, stamps, tags = blocks.paths, blocks.columns.stamps, blocks.tags
        _, files, are_ascii, span_starts, starts, whole_starts, spans, text, wholes = sifted
        unread = [at for at in range(len(files)) if starts[at] == starts[at + 1]] + [len(files)]
        max_known = min(max_count or KNOWN_LINES, KNOWN_LINES)
        first, reach = 0, _FIRST_REACH_BYTES
        while first < len(files):
            if (next_unread := unread[bisect_left(unread, first)]) == first:
                yield SiftedFile(paths[files[first]])
                first += 1
                continue
            # The matcher is given the lines of ever more files at a time.
            end = bisect_left(starts, starts[first] + reach, first + 1, next_unread)
            reach = min(2 * (starts[end] - starts[first]), SLICE_BYTES)
            lines = matching_lines(
                self.matcher, text, starts[first], starts[end], all(are_ascii[first:end]), self.check
            )
            for after, own in groupby(lines, lambda line: bisect_right(starts, line[0])):
                at, known = after - 1, list(islice(own, max_known))
                count, searched_to = len(known), starts[after]
                if count == max_known:
                    count += sum(1 for _ in islice(own, max_count and max_count - count))
                    searched_to = known[-1][1] + 1
                own_spans = spans[3 * span_starts[at] : 3 * span_starts[after]]
                passed = Passed(text, starts[at], starts[after], own_spans, are_ascii[at] == 1, known, searched_to)
                whole = wholes[whole_starts[at] : whole_starts[after]]
                yield SiftedFile(paths[files[at]], stamps[files[at]], passed, whole, tags, count)
                if count == max_count:
                    end, reach = after, _FIRST_REACH_BYTES
                    break
            first = end
            if reach == SLICE_BYTES and first < len(files):
                yield Reached(paths[files[first]], 0)

    def estimates(self, nominees: Nominees) -> Iterator[tuple[int, float | None]]:
        """Files, and about how many lines match in their blocks. None for a file that must be read to tell."""
        _, files, are_ascii, _, starts, _, _, text, _ = self.sieve.sift(
            nominees.blocks.for_kernel, self.root, nominees.ids
        )
        for file, start, end, is_ascii in zip(files, starts, starts[1:], are_ascii, strict=False):
            found = matching_lines(self.matcher, text, start, end, is_ascii == 1, self.check)
            lines = list(islice(found, _MAX_COUNTED_IN_SAMPLE))
            seen = lines[-1][1] + 1 if len(lines) == _MAX_COUNTED_IN_SAMPLE else end
            yield file, len(lines) * (end - start) / (seen - start) if start < end else None
