"""About how many hits lie beyond a full page."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ...indexers.content.content_index import Part
from ...indexers.content.segment import Nominees, places_of
from ...indexers.content.text import Candidate
from ..query.query import Query
from ..scope.scope import Scope

T = TypeVar("T")
# Gives None for what is not worth its time.
Count = Callable[[T], float | None]

_SAMPLES, _FEW_SAMPLES = 48, 8
# A page that has passed this share of the nominees is a better sample than a few more would be.
_TELLING_SHARE = 0.2


class Remaining(NamedTuple):
    """A count of the hits that later pages hold."""

    hits: int
    is_exact: bool


def estimate(items: Sequence[T], count_in: Count[T], samples: int) -> Remaining:
    """From evenly spread items, which are all of them if they are few."""
    counts = _counts(items, count_in, samples)
    return Remaining(round(sum(counts) * len(items) / max(len(counts), 1)), len(counts) == len(items))


def sampled(scope: Scope, query: Query, start: str, count_in: Count[Candidate]) -> Remaining:
    """From a sample of the nominated files from `start` on."""
    groups = [_nominees(part, query, start, start, by_block=False) for part in scope.parts]
    return estimate(range(sum(each.total for each in groups)), lambda at: count_in(_nominee(groups, at)), _SAMPLES)


def extrapolated(
    scope: Scope, query: Query, page: tuple[str, str], hits: int, count_in: Count[Candidate], *, by_block: bool
) -> Remaining:
    """Quickly, from a few of the later nominees, and from the `hits` of a page that lies between these two paths.

    The page alone would mislead where it is all of one kind, such as the manuals that sort before the code.
    """
    groups = [_nominees(part, query, *page, by_block=by_block) for part in scope.parts]
    total, passed = sum(each.total for each in groups), max(1, sum(each.passed for each in groups))
    per_nominee = hits / passed
    if passed < _TELLING_SHARE * (passed + total):
        counts = _counts(range(total), lambda at: count_in(_nominee(groups, at)), _FEW_SAMPLES)
        if counts:
            # A sample with no hit says only that hits are rare.
            per_nominee = sum(counts) / len(counts) or min(per_nominee, 2 / len(counts))
    return Remaining(round(total * per_nominee), False)


def _counts(items: Sequence[T], count_in: Count[T], samples: int) -> list[float]:
    size = min(samples, len(items))
    counts = (count_in(items[(2 * at + 1) * len(items) // (2 * size)]) for at in range(size))
    return [count for count in counts if count is not None]


def _nominees(part: Part, query: Query, since: str, start: str, *, by_block: bool) -> Nominees:
    paths, segment = part.table.paths, part.segment
    bounds = bisect_left(paths, since), bisect_left(paths, start)
    if segment:
        return (segment.nominated_blocks if by_block else segment.nominated_files)(query.required, part.live, bounds)
    positions = np.flatnonzero(part.live)
    first, later = places_of(bounds, positions)

    def at(index: int) -> Candidate:
        return Candidate(paths[positions.item(later + index)])

    return Nominees(later - first, len(positions) - later, at)


def _nominee(groups: Sequence[Nominees], index: int) -> Candidate:
    for group in groups:
        if index < group.total:
            return group.at(index)
        index -= group.total
    raise IndexError(index)
