"""About how many hits lie beyond a full page."""

import os
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from .scan import SiftedFile
from .search_pass import SearchPass
from .sifting import Nominees

T = TypeVar("T")

# A page that has passed this share of the nominees is a better sample than a few more would be.
_TELLING_SHARE = 0.2


class Remaining(NamedTuple):
    """A count of the hits that later pages hold."""

    hits: int
    is_exact: bool


class Effort(NamedTuple):
    """What may be spent on counting the hits beyond a page."""

    # Up to so many blocks are all searched. Of more, `samples` are.
    counted_blocks: int
    samples: int
    # The largest file that is read whole for it.
    max_bytes: int


def estimate(items: Sequence[T], count_in: Callable[[T], float], samples: int) -> Remaining:
    """From evenly spread items, which are all of them if they are few."""
    counts = [count_in(items[at]) for at in _spread(len(items), samples)]
    return Remaining(round(sum(counts) * len(items) / max(len(counts), 1)), len(counts) == len(items))


def remaining(search_pass: SearchPass, page: tuple[str, str], hits: int, max_each: int, effort: Effort) -> Remaining:
    """After a page with so many hits, between these two paths. With a `max_each` of 1, files are counted."""
    later = search_pass.nominees_from(page[1])
    total = sum(len(each.ids) for each in later)
    if total <= effort.counted_blocks and (counted := _counted(search_pass, later, max_each, effort)):
        return counted
    passed = max(1, sum(len(each.ids) for each in search_pass.nominees_from(page[0])) - total)
    per_block = hits / passed
    # The page alone would mislead where it is all of one kind, such as the manuals that sort before the code.
    if not search_pass.is_late and (effort.counted_blocks or passed < _TELLING_SHARE * (passed + total)):
        found, first = list[float | None](), 0
        places = _spread(total, effort.samples)
        for each in later:
            own = [place - first for place in places if first <= place < first + len(each.ids)]
            found += _sampled(search_pass, each, own, max_each, effort) if own else ()
            first += len(each.ids)
        if size := len(places) - found.count(None):
            # A sample with no hit says only that hits are rare.
            per_block = sum(filter(None, found)) / size or min(per_block, 2 / size)
    return Remaining(round(total * per_block), False)


def _counted(search_pass: SearchPass, later: list[Nominees], max_each: int, effort: Effort) -> Remaining | None:
    """None at the time limit, or if a file is not worth its time."""
    sifter, counts = search_pass.sifter, list[int]()
    for each in later:
        for file in (step for step in sifter.steps(each, max_each) if isinstance(step, SiftedFile)):
            if search_pass.is_late or (not file.matches and _is_too_large(sifter.root, file, effort)):
                return None
            counts.append(file.matches or search_pass.count_in(file, max_each))
    return Remaining(sum(counts), max_each == 1 or max_each not in counts)


def _sampled(
    search_pass: SearchPass, nominees: Nominees, places: list[int], max_each: int, effort: Effort
) -> Iterator[float | None]:
    """The hits that the blocks at those places stand for. None for each block that is not worth its time."""
    blocks, ids = nominees
    by_file: dict[int, list[int]] = {}
    for place in places:
        by_file.setdefault(blocks.columns.owners[ids[place]], []).append(place)
    for file, lines in search_pass.sifter.estimates(
        Nominees(blocks, memoryview(array("I", map(ids.__getitem__, places))))
    ):
        own, found = by_file[file], SiftedFile(blocks.paths[file])
        if lines is None and (search_pass.is_late or _is_too_large(search_pass.sifter.root, found, effort)):
            yield from [None] * len(own)
        elif lines is None or max_each == 1:
            count = search_pass.count_in(found, max_each) if lines is None else bool(lines)
            yield count * len(own) / len(blocks.around(ids, own[0]))
        else:
            yield lines


def _is_too_large(root: str, file: SiftedFile, effort: Effort) -> bool:
    """Its blocks do not tell: a file that is not indexed has one, and no stamp."""
    with suppress(OSError):
        return os.lstat(f"{root}/{file.path}").st_size > effort.max_bytes
    return False


def _spread(total: int, samples: int) -> list[int]:
    size = min(samples, total)
    return [(2 * at + 1) * total // (2 * size) for at in range(size)]
