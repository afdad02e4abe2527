"""Which of many patterns have a text in common with one pattern, found for all of them at once.

A pattern is a sequence of atoms and stars: bytes and `*` within a name, or names and `**` within a path. Each place
in each pattern is one bit of a large integer, and a pattern is read as the input, as Shift-And reads a text.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

from ....base.kernel.lists import mask_at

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
        self._stars, self._ends = mask_at(stars), mask_at(self.ends)
        self._start = mask_at(starts)
        self._start |= (self._start & self._stars) << 1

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
