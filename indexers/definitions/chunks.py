"""Cutting a file into the runs of lines that a question is matched against."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ...hashline.comments import comment_above
from ..symbols.symbol import Symbol

MAX_LINES = 60
# A short one of these is a line of whatever holds it.
_SLIGHT = frozenset(("variable", "constant", "field", "member", "key", "declaration", "macro", "item", "element"))
_MAX_SLIGHT_LINES = 3
_FUNCTIONS = frozenset(("function", "method", "constructor"))
# BM25's constants for chunks, and their usual size in terms.
_SATURATION, _LENGTH_SHARE, _USUAL_TERMS = 1.2, 0.5, 120
# How much a term counts in a chunk's text is kept in so many steps. A term of the chunk's name is so many higher.
TEXT_LEVELS = 8


class Chunk(NamedTuple):
    """A run of lines. `symbol` is the position of the definition that it belongs to, or -1."""

    first: int
    last: int
    symbol: int


def chunks_of(path: str, lines: Sequence[str], symbols: Sequence[Symbol]) -> list[Chunk]:
    """Each line is in one. A comment goes with the definition below it."""
    owners = [-1] * len(lines)
    # The last line of a function that is short enough to be one chunk, whatever it holds.
    whole_until = 0
    for position, symbol in enumerate(symbols):
        last = min(symbol.end_line, len(lines))
        if last <= whole_until or (symbol.kind in _SLIGHT and last - symbol.first_line < _MAX_SLIGHT_LINES):
            continue
        first = comment_above(path, lines, symbol.first_line)
        owners[first - 1 : last] = [position] * (last - first + 1)
        if symbol.kind in _FUNCTIONS and last - first < MAX_LINES:
            whole_until = last
    chunks: list[Chunk] = []
    start = 1
    for owner, run in groupby(owners):
        end = start + len(list(run))
        chunks += (Chunk(first, min(first + MAX_LINES, end) - 1, owner) for first in range(start, end, MAX_LINES))
        start = end
    return chunks


def level_of(count: int, total: int) -> int:
    """For a term that is so many of a chunk's."""
    return int(TEXT_LEVELS * count / (count + _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * total / _USUAL_TERMS)))
