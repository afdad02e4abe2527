"""Sets of line numbers, kept as sorted inclusive runs."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

Span = tuple[int, int]


class Ranges:
    """An immutable set of lines. Runs that touch are merged, and reversed ones are empty."""

    __slots__ = ("spans",)

    def __init__(self, spans: Iterable[Span] = ()) -> None:
        merged: list[Span] = []
        for first, last in sorted(spans):
            if first > last:
                continue
            if merged and first <= merged[-1][1] + 1:
                merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
            else:
                merged.append((first, last))
        self.spans = tuple(merged)

    def __iter__(self) -> Iterator[Span]:
        return iter(self.spans)

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __or__(self, other: "Ranges") -> "Ranges":
        return Ranges(self.spans + other.spans)

    def __and__(self, other: "Ranges") -> "Ranges":
        return Ranges(span for first, last in other for span in self._within(first, last))

    def __sub__(self, other: "Ranges") -> "Ranges":
        left: list[Span] = []
        for first, last in self:
            for taken_first, taken_last in other._within(first, last):
                left.append((first, taken_first - 1))
                first = taken_last + 1
            left.append((first, last))
        return Ranges(left)

    def __str__(self) -> str:
        named = [str(first) if first == last else f"{first}-{last}" for first, last in self.spans[:8]]
        return ", ".join(named) + (", ..." if len(self.spans) > 8 else "")

    def covers(self, first: int, last: int) -> bool:
        return first > last or next(self._within(first, last), None) == (first, last)

    def lines(self) -> Iterator[int]:
        return (line for first, last in self for line in range(first, last + 1))

    def _within(self, first: int, last: int) -> Iterator[Span]:
        index = bisect_left(self.spans, first, key=lambda span: span[1])
        while index < len(self.spans) and self.spans[index][0] <= last:
            yield max(first, self.spans[index][0]), min(last, self.spans[index][1])
            index += 1
