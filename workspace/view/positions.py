"""The only place where LSP columns, in any encoding, meet Python's code point indexes."""

from contextlib import suppress
from typing import Any, Literal, NamedTuple

PositionEncoding = Literal["utf-8", "utf-16", "utf-32"]

_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Position(NamedTuple):
    """A place in a text.

    As on the wire: both count from 0, and `character` is in the connection's code units.
    """

    line: int
    character: int


class TextEdit(NamedTuple):
    """A replacement of the text between two positions."""

    start: Position
    end: Position
    text: str


def column_of(line: str, index: int, encoding: PositionEncoding) -> int:
    codec, width = _UNITS[encoding]
    return len(line[:index].encode(codec, "surrogatepass")) // width


def index_of(line: str, column: int, encoding: PositionEncoding) -> int:
    """`line` has no ending. A column past its end means the end; one inside a character, its start."""
    if line.isascii() or encoding == "utf-32":
        return min(column, len(line))
    low, high = 0, min(column, len(line))
    while low < high:
        middle = (low + high + 1) // 2
        if column_of(line, middle, encoding) <= column:
            low = middle
        else:
            high = middle - 1
    return low


def chosen_encoding(capabilities: Any) -> PositionEncoding:
    """The first that an LSP client offers, of those that Pillion knows."""
    with suppress(LookupError, TypeError):
        for name in capabilities["general"]["positionEncodings"]:
            if name in _UNITS:
                return name
    return "utf-16"
