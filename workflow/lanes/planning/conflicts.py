"""Which items of a plan cannot be worked on at the same time."""

from collections.abc import Callable, Iterator, Sequence

from ....base.kernel.lists import Mask, MaskLinks, mask_where, positions_in
from .items import Conflict, Item
from .overlap import Overlaps

# A thousand items may make half a million pairs.
MAX_LISTED = 200


class Conflicts:
    """The conflicts among a plan's items.

    A group has the items that conflict, directly or through others.
    """

    def __init__(self, items: Sequence[Item], root: str, check_cancelled: Callable[[], None]) -> None:
        self._items = items
        writers = [item if item.write else Item(item.id) for item in items]
        self._globs = list(dict.fromkeys(glob for item in writers for glob in item.files))
        self._overlaps = Overlaps(self._globs, root)
        self._numbers = {glob: number for number, glob in enumerate(self._globs)}
        claims = [(self._numbers[glob], number) for number, item in enumerate(writers) for glob in item.files]
        self._to_items = MaskLinks((glob for glob, _ in claims), (number for _, number in claims))
        self._in_domain: dict[str, Mask] = {}
        for number, item in enumerate(writers):
            for domain in map(_folded, item.domains):
                self._in_domain[domain] = self._in_domain.get(domain, 0) | 1 << number
        self._writes = mask_where(item.write for item in items)
        self._unscoped = self._writes & mask_where(not (item.files or item.domains) for item in items)
        # Those of several items.
        self._groups: list[Mask] = []
        self.count = 0
        self.listed: list[Conflict] = []
        for number, item in enumerate(items):
            if item.write:
                check_cancelled()
                self._take(number)

    @property
    def groups(self) -> list[list[int]]:
        alone = (1 << len(self._items)) - 1 - sum(self._groups)
        return sorted(
            [*(list(positions_in(group)) for group in self._groups), *([each] for each in positions_in(alone))]
        )

    def _take(self, number: int) -> None:
        others = self._conflicting_with(number) >> (number + 1) << (number + 1)
        if not others:
            return
        self.count += others.bit_count()
        for other in positions_in(others)[: MAX_LISTED - len(self.listed)]:
            self.listed.append(next(self._reasons(self._items[number], self._items[other])))
        joined = others | 1 << number
        merged = joined | sum(group for group in self._groups if group & joined)
        self._groups = [*(group for group in self._groups if not group & joined), merged]

    def _conflicting_with(self, number: int) -> Mask:
        if self._unscoped >> number & 1:
            return self._writes
        item = self._items[number]
        overlapping = self._overlaps.of(self._numbers[glob] for glob in item.files)
        conflicting = self._unscoped | self._to_items.followed(overlapping)
        for domain in item.domains:
            conflicting |= self._in_domain[_folded(domain)]
        return conflicting

    def _reasons(self, one: Item, other: Item) -> Iterator[Conflict]:
        pair = one.id, other.id
        for glob in one.files if other.files else ():
            met = set(positions_in(self._overlaps.of([self._numbers[glob]])))
            yield from (Conflict(pair, "files", [glob, each]) for each in other.files if self._numbers[each] in met)
        theirs = set(map(_folded, other.domains))
        yield from (Conflict(pair, "domain", [domain]) for domain in one.domains if _folded(domain) in theirs)
        yield Conflict(pair, "no_scope", [])


def _folded(domain: str) -> str:
    return domain.strip().casefold()
