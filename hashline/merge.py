"""Merging two changes to the same bytes, line by line."""

from itertools import pairwise

from .splice import Splice, splices_between


def merged(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """None if the changes differ and touch each other. One that both sides made counts once."""
    if ours in (base, theirs):
        return theirs
    if b"\0" in base:
        return None
    old, *sides = ([line.decode("latin-1") for line in each.splitlines(True)] for each in (base, ours, theirs))
    found = (each for side in sides for each in splices_between(old, side))
    splices = sorted({Splice(start, removed, tuple(lines)) for start, removed, lines in found})
    if any(later.start <= earlier.start + earlier.removed for earlier, later in pairwise(splices)):
        return None
    for start, removed, lines in reversed(splices):
        old[start : start + removed] = lines
    return "".join(old).encode("latin-1")
