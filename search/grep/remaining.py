"""About how many hits lie beyond a full page."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...indexers.content.content_index import Part
from ...indexers.content.text import Candidate
from ...indexers.files.stamps import SIZE_MASK
from ..query.query import Query
from ..scope.scope import Scope

T = TypeVar("T")

_SAMPLES = 48
_MAX_SAMPLE_BYTES = 2**21
_ENOUGH_BLOCKS = 500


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


def sampled(scope: Scope, query: Query, start: str, count_in: Callable[[Candidate], int]) -> Remaining:
    """From a sample of the files from `start` on, which is all of them if they are few."""
    files: list[tuple[str, int]] = [
        (part.table.paths[at], int(part.segment.stamps[at]) & SIZE_MASK if part.segment else 0)
        for part in scope.parts
        for at in _nominated(part, query, start, math.inf)[0].tolist()
    ]
    return estimate(
        files, lambda file: count_in(Candidate(file[0])) if file[1] <= _MAX_SAMPLE_BYTES else None, _SAMPLES
    )


def extrapolated(scope: Scope, query: Query, first: str, start: str, hits: int) -> Remaining:
    """Reads no file. Those from `start` on are taken to be like the ones from `first` up to it, which had `hits`."""
    passed = left = 0
    for part in scope.parts:
        positions, end = _nominated(part, query, first, _ENOUGH_BLOCKS)
        at = bisect_left(part.table.paths, start)
        before = int(positions.searchsorted(at))
        unseen = int(np.count_nonzero(part.live[end:])) / max(int(np.count_nonzero(part.live[at:end])), 1)
        passed, left = passed + before, left + (len(positions) - before) * (1 + unseen)
    # One file that is full of hits says little about the others, so a few that have two are counted in.
    return Remaining(round(left * (hits + 6) / (passed + 3)), False)


def _nominated(part: Part, query: Query, start: str, enough: float) -> tuple[NDArray[np.intp], int]:
    if part.segment:
        return part.segment.nominated(query.required, part.live, start, enough)
    first = bisect_left(part.table.paths, start)
    return np.flatnonzero(part.live[first:]) + first, len(part.table)
