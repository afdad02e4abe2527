"""Renumbering a stale patch, only where there is exactly one right answer."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from attrs import evolve

from .patch import Hunk
from .plan import Placed
from .ranges import Span
from .splice import LineMap

Follow = Callable[[Span], Span | None]


def through_commits(maps: Sequence[LineMap]) -> Follow:
    """Follow lines through changes whose splices are known."""

    def follow(span: Span) -> Span | None:
        place: Span | None = span
        for line_map in maps:
            place = place and line_map.follow(place)
        return place

    return follow


def by_unique_text(old: Sequence[str], new: Sequence[str]) -> Follow:
    """Follow lines that stand exactly once in both revisions. Context can veto, but never breaks a tie."""
    in_old, in_new = _finder(old), _finder(new)
    around_old, around_new = _enclosers(old), _enclosers(new)

    def follow(span: Span) -> Span | None:
        run = old[span[0] - 1 : span[1]]
        starts = in_new(run)
        if len(starts) != 1 or len(in_old(run)) != 1:
            return None
        # The same text under another heading, while its own heading still stands, is other code.
        left_behind = around_old(span[0] - 1) - around_new(starts[0])
        if any(in_new([heading]) for heading in left_behind):
            return None
        return starts[0] + 1, starts[0] + len(run)

    return follow


def renumber(placed: Sequence[Placed], follow: Follow) -> list[Hunk] | None:
    hunks: list[Hunk] = []
    for hunk, _, relies_on in placed:
        # Hunks for an empty file have no line to follow.
        now = follow(relies_on) if relies_on[0] <= relies_on[1] else None
        if now is None:
            return None
        shift = now[0] - relies_on[0] if hunk.first else 0
        hunks.append(evolve(hunk, first=hunk.first + shift, last=hunk.last + shift))
    return hunks


def _enclosers(lines: Sequence[str]) -> Callable[[int], set[str]]:
    """A function that gives the lines under which the one at an index is indented."""
    parents: list[int] = []
    open_lines = [(-1, -1)]
    for index, line in enumerate(lines):
        text = line.lstrip()
        depth = len(line) - len(text)
        # A lone brace belongs to the heading above it.
        heads = text not in ("", "{")
        while heads and open_lines[-1][0] >= depth:
            open_lines.pop()
        parents.append(open_lines[-1][1])
        if heads:
            open_lines.append((depth, index))

    def around(index: int) -> set[str]:
        found: set[str] = set()
        while (index := parents[index]) >= 0:
            found.add(lines[index])
        return found

    return around


def _finder(lines: Sequence[str]) -> Callable[[Sequence[str]], list[int]]:
    """A function that gives up to two indexes at which a run of lines starts."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for index, line in enumerate(lines):
        places[line].append(index)

    def find(run: Sequence[str]) -> list[int]:
        rarest = min(range(len(run)), key=lambda offset: len(places[run[offset]]))
        starts: list[int] = []
        for index in places[run[rarest]]:
            start = index - rarest
            if start >= 0 and lines[start : start + len(run)] == run:
                starts.append(start)
                if len(starts) == 2:
                    break
        return starts

    return find
