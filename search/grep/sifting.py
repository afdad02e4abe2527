"""Running a query over nominated blocks: the kernel reads and sifts them, and the matcher decides."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from ...base.kernel.blocks import Sieve, Sifted
from ...indexers.content.blocks import FileBlocks
from ..query.matcher import Matcher
from .scan import SLICE_BYTES, Passed, SiftedFile, matching_lines

_MAX_COUNTED_IN_SAMPLE = 4

# A file that may match, and how many of its lines do: 0 if it must be read to tell. Or else a place that a search has
# reached, and how many blocks come next. Every file before the path is done.
Step = tuple[str, SiftedFile | None, int]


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

    def read(self, nominees: Nominees) -> Sifted:
        blocks, ids = nominees
        if self.sieve.count or self.matcher.expression.within_lines:
            return self.sieve.sift(blocks.for_kernel, self.root, ids)
        return Sifted.unread(dict.fromkeys(map(blocks.columns.owners.__getitem__, ids)))

    def steps(self, blocks: FileBlocks, sifted: Sifted, max_count: int | None) -> Iterator[Step]:
        """The matcher looks no further than is asked for."""
        paths, stamps, matcher, check = blocks.paths, blocks.columns.stamps, self.matcher, self.check
        files, are_ascii, span_starts, starts, whole_starts, spans, text, wholes = sifted
        if not matcher.expression.within_lines:
            yield from ((paths[file], SiftedFile(paths[file]), 0) for file in files)
            return
        unread = [at for at in range(len(files)) if starts[at] == starts[at + 1]] + [len(files)]
        at = reach = 0
        while at < len(files):
            next_unread = unread[bisect_left(unread, at)]
            # While nothing matches, the matcher is given the lines of ever more files at a time.
            end = bisect_left(starts, starts[at] + reach, at + 1, next_unread)
            if at == next_unread:
                yield paths[files[at]], SiftedFile(paths[files[at]]), 0
            elif first := next(
                matching_lines(matcher, text, starts[at], starts[end], all(are_ascii[at:end]), check), ()
            ):
                at, reach, count = bisect_right(starts, first[0]) - 1, 0, 1
                end, file, is_ascii = at + 1, files[at], are_ascii[at] == 1
                if max_count != 1:
                    lines = matching_lines(matcher, text, first[0], starts[end], is_ascii, check)
                    count = sum(1 for _ in islice(lines, max_count))
                passed = Passed(
                    text, starts[at], starts[end], spans[3 * span_starts[at] : 3 * span_starts[end]], is_ascii
                )
                whole = wholes[whole_starts[at] : whole_starts[end]]
                yield paths[file], SiftedFile(paths[file], stamps[file], passed, whole, blocks.tags), count
            elif (reach := min(2 * (starts[end] - starts[at]), SLICE_BYTES)) == SLICE_BYTES and end < len(files):
                yield paths[files[end]], None, 0
            at = end

    def estimates(self, nominees: Nominees) -> Iterator[tuple[int, float | None]]:
        """Files, and about how many lines match in their blocks. None for a file that must be read to tell."""
        files, are_ascii, _, starts, _, _, text, _ = self.read(nominees)
        for file, start, end, is_ascii in zip(files, starts, starts[1:], are_ascii, strict=False):
            found = matching_lines(self.matcher, text, start, end, is_ascii == 1, self.check)
            lines = list(islice(found, _MAX_COUNTED_IN_SAMPLE))
            seen = lines[-1][1] + 1 if len(lines) == _MAX_COUNTED_IN_SAMPLE else end
            yield file, len(lines) * (end - start) / (seen - start) if start < end else None
