"""A fixed, sorted list of paths, which can be filtered without a Python step for each."""

import os
from bisect import bisect_left
from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...base.patterns.unicode import composed

Mask = NDArray[np.bool_]

_MAX_MASKS = 32


class PathTable:
    """Sorted paths that never change. A filter gives a `Mask`, which has a boolean for each."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths
        self._masks: dict[Hashable, Mask] = {}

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
        mask = np.zeros(len(self.paths), np.bool_)
        mask[slice(*self.bounds(prefix))] = True
        return mask

    def where(self, accepts: Callable[[str], object]) -> Mask:
        """It takes a Python step for each path."""
        return np.array([bool(accepts(path)) for path in self.paths], np.bool_)

    def chosen(self, mask: Mask) -> list[str]:
        return list(map(self.paths.__getitem__, np.flatnonzero(mask).tolist()))

    def ending_in(self, suffix: bytes) -> Mask:
        """The paths that do when they are composed."""
        text, ends = self._text
        positions = np.arange(len(self.paths))
        for distance, byte in enumerate(reversed(suffix), 1):
            positions = positions[text.take(ends[positions] - distance, mode="wrap") == byte]
        mask = np.zeros(len(self.paths), np.bool_)
        mask[positions] = True
        return mask

    def in_folders(self, accepts: Callable[[str], object]) -> Mask:
        """`accepts` is given each folder's prefix."""
        folders, positions = self._folders
        return np.array([bool(accepts(folder)) for folder in folders], np.bool_)[positions]

    def remembered(self, key: Hashable, compute: Callable[[], Mask]) -> Mask:
        mask = self._masks.get(key)
        if mask is None:
            if len(self._masks) >= _MAX_MASKS:
                self._masks = {}
            mask = self._masks[key] = compute()
        return mask

    def prepare(self) -> None:
        """Do now what the first filter would have to."""
        _ = self._text, self._folders

    @cached_property
    def _text(self) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
        text = np.frombuffer(os.fsencode(composed("\0".join([*self.paths, ""]))), np.uint8)
        return text, np.flatnonzero(text == 0)

    @cached_property
    def _folders(self) -> tuple[list[str], NDArray[np.intp]]:
        numbers: dict[str, int] = {}
        positions = [numbers.setdefault(path[: path.rfind("/") + 1], len(numbers)) for path in self.paths]
        return list(numbers), np.array(positions, np.intp)
