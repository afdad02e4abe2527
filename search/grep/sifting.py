"""Running a query over nominated blocks: the kernel reads and sifts them, and the matcher decides."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from ...base.kernel.blocks import Sieve
from ...indexers.content.blocks import Blocks
from ...indexers.content.text import Candidate
from ..query.matcher import Matcher
from .scan import SLICE_BYTES, slices

_MAX_COUNTED_IN_SAMPLE = 8


class Step(NamedTuple):
    """A file that may match, or else a place that a search has reached. Every file before its path is done."""

    path: str
    # None for a place.
    candidate: Candidate | None
    # For a file, how many lines match; 0 if it must be read to tell. For a place, how many files were passed.
    amount: int


class Nominees(NamedTuple):
    """Some of the blocks that a query has nominated, in order."""

    blocks: Blocks
    ids: "array[int]"


class Sifter(NamedTuple):
    """One query, ready to be run over blocks. `check` is called now and then, and stops it by raising."""

    root: str
    sieve: Sieve
    matcher: Matcher
    check: Callable[[], None]

    def steps(self, nominees: Nominees, max_count: int | None) -> Iterator[Step]:
        """The files that may match. The matcher looks no further than is asked for."""
        blocks, ids = nominees
        paths, within_lines = blocks.table.paths, self.matcher.expression.within_lines
        if not within_lines and not self.sieve.count:
            files = dict.fromkeys(map(blocks.columns.owners.__getitem__, ids))
            yield from (Step(paths[file], blocks.candidate(file), 0) for file in files)
            return
        found, spans, text = self.sieve.sift(blocks.for_kernel, self.root, ids)
        files, first_spans, starts, are_ascii = found[:-4:4], found[1::4], found[2::4], found[3::4]
        unread = [at for at in range(len(files)) if starts[at] == starts[at + 1] or not within_lines] + [len(files)]
        at = reach = 0
        while at < len(files):
            next_unread = unread[bisect_left(unread, at)]
            if at == next_unread:
                yield Step(paths[files[at]], blocks.candidate(files[at]), 0)
                at += 1
                continue
            # While nothing matches, the matcher is given the lines of ever more files at a time.
            end = bisect_left(starts, starts[at] + reach, at + 1, next_unread)
            first = next(self._lines(text, starts[at], starts[end], all(are_ascii[at:end])), None)
            if first is None:
                at, reach = end, min(2 * (starts[end] - starts[at]), SLICE_BYTES)
                if reach == SLICE_BYTES and at < len(files):
                    yield Step(paths[files[at]], None, 0)
                continue
            at, reach, count = bisect_right(starts, first[0]) - 1, 0, 1
            if max_count != 1:
                count = sum(1 for _ in islice(self._lines(text, first[0], starts[at + 1], are_ascii[at]), max_count))
            own_spans = spans[3 * first_spans[at] : 3 * first_spans[at + 1]]
            yield Step(paths[files[at]], blocks.candidate(files[at], own_spans), count)
            at += 1

    def estimates(self, nominees: Nominees) -> Iterator[tuple[int, float | None]]:
        """Files, and about how many lines match in their blocks. None for a file that must be read to tell."""
        found, _, text = self.sieve.sift(nominees.blocks.for_kernel, self.root, nominees.ids)
        for file, start, end, is_ascii in zip(found[::4], found[2::4], found[6::4], found[3::4], strict=False):
            lines = list(islice(self._lines(text, start, end, is_ascii), _MAX_COUNTED_IN_SAMPLE))
            seen = lines[-1][1] + 1 if len(lines) == _MAX_COUNTED_IN_SAMPLE else end
            yield file, len(lines) * (end - start) / (seen - start) if start < end else None

    def _lines(self, text: bytes, start: int, end: int, is_ascii: int) -> Iterator[tuple[int, int]]:
        if end - start <= SLICE_BYTES:
            return self.matcher.lines(text, start, end, bool(is_ascii))
        pieces = slices(text, start, end, self.check)
        return (line for piece in pieces for line in self.matcher.lines(text, *piece, bool(is_ascii)))
