"""Which of many patterns have a text in common with one pattern, found for all of them at once.

A pattern is a sequence of atoms and stars: bytes and `*` within a name, or names and `**` within a path. Each place
in each pattern is one bit of a large integer, and a pattern is read as the input, as Shift-And reads a text.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Atom = TypeVar("Atom")


class Automaton(Generic[Atom]):
    """Many patterns, compiled to be met by another all at once.

    In a pattern None is a star, and no star follows another.
    """

    def __init__(self, patterns: Iterable[Sequence[Atom | None]]) -> None:
        self.places: dict[Atom, list[int]] = {}
        self.ends: list[int] = []
        self.size = 0
        starts: list[int] = []
        stars: list[int] = []
        for pattern in patterns:
            starts.append(self.size)
            for place, atom in enumerate(pattern, self.size):
                (stars if atom is None else self.places.setdefault(atom, [])).append(place)
            self.ends.append(self.size + len(pattern))
            # A spare bit after the end keeps a subtraction from borrowing from the next pattern.
            self.size += len(pattern) + 2
        self._stars, self._ends = self.mask(stars), self.mask(self.ends)
        self._start = self.mask(starts)
        self._start |= (self._start & self._stars) << 1

    def mask(self, places: Sequence[int]) -> int:
        flags = np.zeros(self.size, np.bool_)
        flags[places] = True
        return packed(flags)

    def flags(self, mask: int) -> NDArray[np.bool_]:
        data = np.frombuffer(mask.to_bytes(self.size // 8 + 1, "little"), np.uint8)
        return np.unpackbits(data, bitorder="little").view(np.bool_)

    def meeting(self, pattern: Sequence[Atom | None], places_meeting: Callable[[Atom], int]) -> int:
        """The ends of the patterns that it meets."""
        state, stars = self._start, self._stars
        for atom in pattern:
            if atom is None:
                spare = self._ends << 1
                state |= (spare - state) ^ spare
                state ^= state & spare
            elif state := (state & places_meeting(atom)) << 1 | state & stars:
                state |= (state & stars) << 1
            else:
                break
        return state & self._ends


def packed(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
