"""A fixed, sorted list of paths, which can be filtered without a Python step for each."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Hashable
from functools import cached_property
from itertools import repeat
from typing import Any, TypeVar

from ...base.kernel.lists import Mask, mask_where, positions_in
from ...base.patterns.unicode import composed

T = TypeVar("T")

_MAX_REMEMBERED = 32


class PathTable:
    """Sorted paths that never change. A filter gives a `Mask`, which has a bit for each."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths
        self.all: Mask = (1 << len(paths)) - 1
        self._remembered: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.paths)

    def position(self, path: str) -> int | None:
        position = bisect_left(self.paths, path)
        return position if self.paths[position : position + 1] == [path] else None

    def bounds(self, prefix: str) -> tuple[int, int]:
        """Where the paths in a folder start and end. "0" is the character after the slash."""
        if not prefix:
            return 0, len(self.paths)
        return bisect_left(self.paths, prefix), bisect_left(self.paths, f"{prefix[:-1]}0")

    def under(self, prefix: str) -> Mask:
        start, end = self.bounds(prefix)
        return self.all >> (len(self.paths) - end + start) << start

    def where(self, accepts: Callable[[str], object]) -> Mask:
        """It takes a Python step for each path."""
        return mask_where(map(bool, map(accepts, self.paths)))

    def chosen(self, mask: Mask, limit: int | None = None) -> list[str]:
        return list(map(self.paths.__getitem__, positions_in(mask)[:limit]))

    def ending_in(self, suffix: str) -> Mask:
        """The paths that do when they are composed."""
        # Composing leaves the ASCII at a text's end as it is.
        paths = self.paths if suffix.isascii() else map(composed, self.paths)
        return self.remembered(suffix, lambda: mask_where(map(str.endswith, paths, repeat(suffix))))

    def in_folders(self, accepts: Callable[[str], object]) -> Mask:
        """`accepts` is given each folder's prefix."""
        folders, positions = self._folders
        return mask_where(map([bool(accepts(folder)) for folder in folders].__getitem__, positions))

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        value = self._remembered.get(key)
        if value is None:
            if len(self._remembered) >= _MAX_REMEMBERED:
                self._remembered = {}
            value = self._remembered[key] = compute()
        return value

    def prepare(self) -> None:
        """Do now what the first filter would have to."""
        _ = self._folders, self.ending_in(".ipynb")

    @cached_property
    def _folders(self) -> "tuple[list[str], array[int]]":
        numbers: dict[str, int] = {}
        positions = [numbers.setdefault(path[: path.rfind("/") + 1], len(numbers)) for path in self.paths]
        return list(numbers), array("I", positions)
