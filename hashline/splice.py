"""Changes to a list of lines, and where they leave the lines that they do not touch."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from .ranges import Ranges, Span

# Aligning is quadratic at worst. Past about a second of it, one coarse splice is the better answer.
_MAX_PAIRS_TO_ALIGN = 10**10


class Splice(NamedTuple):
    """A replacement of whole lines: after the first `start` lines, `removed` lines give way to `lines`."""

    start: int
    removed: int
    lines: Sequence[str]


class Region(NamedTuple):
    """A changed place, as half-open index ranges into the old and the new lines."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class LineMap:
    """The shape of a change without its text. Regions are sorted and do not overlap."""

    def __init__(self, regions: Sequence[Region]) -> None:
        self.regions = regions

    @classmethod
    def of(cls, splices: Sequence[Splice]) -> "LineMap":
        regions: list[Region] = []
        shift = 0
        for start, removed, lines in splices:
            regions.append(Region(start, start + removed, start + shift, start + shift + len(lines)))
            shift += len(lines) - removed
        return cls(regions)

    def inverse(self) -> "LineMap":
        return LineMap([Region(c, d, a, b) for a, b, c, d in self.regions])

    def follow(self, span: Span) -> Span | None:
        """Where a run of old lines now stands; None if it was changed or split."""
        first, last = span
        index = bisect_right(self.regions, first - 1, key=lambda region: region.old_end)
        if index < len(self.regions) and self.regions[index].old_start < last:
            return None
        shift = self.regions[index - 1].new_end - self.regions[index - 1].old_end if index else 0
        return first + shift, last + shift

    def kept(self, old_count: int) -> Iterator[tuple[int, int, int]]:
        """Each untouched run, as its old index, its new index and its length."""
        old = new = 0
        for region in self.regions:
            yield old, new, region.old_start - old
            old, new = region.old_end, region.new_end
        yield old, new, old_count - old

    def unmoved(self, old_count: int) -> Ranges:
        return Ranges((old + 1, old + length) for old, new, length in self.kept(old_count) if old == new)

    def differing(self, old: Sequence[object], new: Sequence[object]) -> Iterator[Region]:
        """The regions, for lines that include their ends: a neighbour may gain or lose a BOM or an end."""
        old_at = new_at = 0
        for old_start, new_start, length in self.kept(len(old)):
            length = min(length, len(old) - old_start, len(new) - new_start)
            if old[old_start : old_start + length] != new[new_start : new_start + length]:
                if old[old_start] != new[new_start]:
                    old_start, new_start, length = old_start + 1, new_start + 1, length - 1
                if length > 0 and old[old_start + length - 1] != new[new_start + length - 1]:
                    length -= 1
            if length > 0 and old[old_start : old_start + length] == new[new_start : new_start + length]:
                if (old_start, new_start) != (old_at, new_at):
                    yield Region(old_at, old_start, new_at, new_start)
                old_at, new_at = old_start + length, new_start + length
        if (old_at, new_at) != (len(old), len(new)):
            yield Region(old_at, len(old), new_at, len(new))


def splices_between(old: Sequence[str], new: Sequence[str]) -> list[Splice]:
    """One way to turn `old` into `new`. Among look-alike lines it is a guess, so never map edits by it."""
    shorter = min(len(old), len(new))
    head = next((i for i in range(shorter) if old[i] != new[i]), shorter)
    tail = next((i for i in range(shorter - head) if old[-1 - i] != new[-1 - i]), shorter - head)
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    if not 1 < len(before) * len(after) <= _MAX_PAIRS_TO_ALIGN:
        return [Splice(head, len(before), after)] if before or after else []
    numbers: dict[str, int] = {}
    sides = [[numbers.setdefault(line, len(numbers)) for line in side] for side in (before, after)]
    splices: list[Splice] = []
    old_at = new_at = 0
    for same in Levenshtein.editops(sides[0], sides[1], score_hint=64).as_matching_blocks():
        if (same.a, same.b) != (old_at, new_at):
            splices.append(Splice(head + old_at, same.a - old_at, after[new_at : same.b]))
        old_at, new_at = same.a + same.size, same.b + same.size
    return splices


def splices_between_texts(old: str, new: str) -> list[Splice]:
    """The same for texts with LF line ends. The lines that both start or end with are never split off."""
    old, new = (text if text[-1:] in ("", "\n") else f"{text}\n" for text in (old, new))
    head = old.rfind("\n", 0, Prefix.similarity(old, new)) + 1
    shared = min(Postfix.similarity(old, new), len(old) - head, len(new) - head)
    # The first line of the shared end may be only a part of one.
    tail = len(old) - (old.find("\n", len(old) - shared) + 1 or len(old))
    above = old.count("\n", 0, head)
    before, after = (text[head : len(text) - tail].split("\n")[:-1] for text in (old, new))
    return [each._replace(start=above + each.start) for each in splices_between(before, after)]
