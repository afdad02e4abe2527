"""Which items of a plan cannot be worked on at the same time."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .items import Conflict, Item
from .overlap import Overlaps

# A thousand items may make half a million pairs.
MAX_LISTED = 200


class Conflicts:
    """The conflicts among a plan's items.

    `groups` has a number for each item, which those share that conflict, directly or through others.
    """

    def __init__(self, items: Sequence[Item], root: str, check_cancelled: Callable[[], None]) -> None:
        self._items = items
        writers = [item if item.write else Item(item.id) for item in items]
        self._globs = list(dict.fromkeys(glob for item in writers for glob in item.files))
        self._overlaps = Overlaps(self._globs, root)
        self._numbers = {glob: number for number, glob in enumerate(self._globs)}
        # One entry for each glob of each item.
        self._claimant = np.array([n for n, item in enumerate(writers) for _ in item.files], np.intp)
        self._claimed = np.array([self._numbers[glob] for item in writers for glob in item.files], np.intp)
        self._in_domain: dict[str, list[int]] = {}
        for number, item in enumerate(writers):
            for domain in item.domains:
                self._in_domain.setdefault(_folded(domain), []).append(number)
        self._writes = np.array([item.write for item in items])
        self._unscoped = self._writes & np.array([not (item.files or item.domains) for item in items])
        self.groups = np.arange(len(items))
        self.count = 0
        self.listed: list[Conflict] = []
        for number, item in enumerate(items):
            if item.write:
                check_cancelled()
                self._take(number)

    def _take(self, number: int) -> None:
        others = self._conflicting_with(number)[number + 1 :].nonzero()[0] + number + 1
        if not len(others):
            return
        self.count += len(others)
        for other in others[: MAX_LISTED - len(self.listed)]:
            self.listed.append(next(self._reasons(self._items[number], self._items[int(other)])))
        joined = np.zeros(len(self._items), np.bool_)
        joined[self.groups[others]] = True
        self.groups[joined[self.groups]] = self.groups[number]

    def _conflicting_with(self, number: int) -> NDArray[np.bool_]:
        if self._unscoped[number]:
            return self._writes
        conflicting, item = self._unscoped.copy(), self._items[number]
        overlapping = np.zeros(len(self._globs), np.bool_)
        overlapping[self._overlaps.of(self._numbers[glob] for glob in item.files)] = True
        conflicting[self._claimant[overlapping[self._claimed]]] = True
        for domain in item.domains:
            conflicting[self._in_domain[_folded(domain)]] = True
        return conflicting

    def _reasons(self, one: Item, other: Item) -> Iterator[Conflict]:
        pair = one.id, other.id
        for glob in one.files if other.files else ():
            met = set(self._overlaps.of([self._numbers[glob]]).tolist())
            yield from (Conflict(pair, "files", [glob, each]) for each in other.files if self._numbers[each] in met)
        theirs = set(map(_folded, other.domains))
        yield from (Conflict(pair, "domain", [domain]) for domain in one.domains if _folded(domain) in theirs)
        yield Conflict(pair, "no_scope", [])


def _folded(domain: str) -> str:
    return domain.strip().casefold()
