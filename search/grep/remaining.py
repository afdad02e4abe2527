"""About how many hits lie beyond a full page."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar, cast

import numpy as np

from ...indexers.content.segment import Segment
from ...indexers.content.text import Candidate
from ...indexers.files.stamps import SIZE_MASK
from ..query.query import Query
from ..scope.scope import Scope

T = TypeVar("T")

# In a large workspace a page takes a few milliseconds, and the count must not double that.
_SMALL_SCOPE_FILES = 5000
_SAMPLES_IF_SMALL, _SAMPLES_IF_LARGE = 200, 6
_MAX_SAMPLE_BYTES = 2**18


class Remaining(NamedTuple):
    """A count of the hits that later pages hold."""

    hits: int
    is_exact: bool


def estimate(items: Sequence[T], count_in: Callable[[T], int | None], samples: int) -> Remaining:
    """From evenly spread items. `count_in` gives None for one that is not worth its time."""
    size = min(samples, len(items))
    counts = [
        count for at in range(size) if (count := count_in(items[(2 * at + 1) * len(items) // (2 * size)])) is not None
    ]
    return Remaining(round(sum(counts) * len(items) / max(len(counts), 1)), len(counts) == len(items))


def hits_from(scope: Scope, query: Query, start: str, count_in: Callable[[Candidate], int]) -> Remaining:
    """In the files from `start` on."""
    is_small = scope.count <= _SMALL_SCOPE_FILES
    total = Remaining(0, True)
    for table, live, segment in scope.parts:
        if segment:
            positions = segment.nominated(query.required, live, start)
        else:
            first = bisect_left(table.paths, start)
            positions = np.flatnonzero(live[first:]) + first

        def count_at(position: int, paths: list[str] = table.paths, segment: Segment | None = segment) -> int | None:
            is_long = segment and segment.stamps[position] & SIZE_MASK > _MAX_SAMPLE_BYTES * (8 if is_small else 1)
            return None if is_long else count_in(Candidate(paths[position]))

        part = estimate(cast(Sequence[int], positions), count_at, _SAMPLES_IF_SMALL if is_small else _SAMPLES_IF_LARGE)
        total = Remaining(total.hits + part.hits, total.is_exact and part.is_exact)
    return total
