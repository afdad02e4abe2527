"""Hyperscan finds the lines that are worth showing to RE2, about ten times faster. Worker processes import this.

RE2 skips ahead only to a literal that starts the regex, and not even to that if it holds a `k` or an `s` in any case.

Only Hyperscan's search for literals is used. Its automata lose matches in Vectorscan 5.4.12, which the wheel holds:
`[,;][ \\t\\f\\r]*[)]` misses most occurrences of `,)`.
"""

import logging
from collections.abc import Callable
from typing import NamedTuple

import hyperscan

# Up to 70 bytes it runs an automaton even for literals, so a text is padded to this length.
_MIN_TEXT_BYTES = 128

# Gives where the first few matches in a text end, in order.
NeedleSearch = Callable[[memoryview], list[int]]


class Needle(NamedTuple):
    """A literal for Hyperscan. It holds no line end and no NUL, and case is ignored in ASCII alone."""

    text: bytes
    ignore_case: bool


class Prefilter(NamedTuple):
    """A quick search that rules out most lines: every matching line holds one of `needles`."""

    needles: tuple[Needle, ...]
    # RE2 searches about this much in the time that compiling them takes.
    cost_bytes: int
    # Whatever it finds is a match, unless that ends beyond ASCII.
    is_exact: bool

    def finder(self, limit: int) -> NeedleSearch | None:
        """Not for use by two threads at once. None if Hyperscan refuses."""
        database = hyperscan.Database()
        flags = [hyperscan.HS_FLAG_CASELESS if needle.ignore_case else 0 for needle in self.needles]
        try:
            database.compile([needle.text for needle in self.needles], flags=flags, literal=True)
        except hyperscan.error as error:
            logging.debug("There is no prefilter: %s", error)
            return None
        scan, ends = database.scan, list[int]()

        def note(_id: int, _start: int, end: int, _flags: int, _context: object) -> bool:
            ends.append(end)
            return len(ends) >= limit

        def find(text: memoryview) -> list[int]:
            ends.clear()
            padded = text if len(text) >= _MIN_TEXT_BYTES else bytes(text).ljust(_MIN_TEXT_BYTES, b"\n")
            try:  # noqa: SIM105 - `suppress` would add a third to the cost of a short scan
                scan(padded, note)  # pyright: ignore[reportArgumentType]
            except hyperscan.ScanTerminated:
                pass
            return ends.copy()

        return find
