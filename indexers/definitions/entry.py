"""What the index holds of one file, and how that is packed. A query unpacks only the parts that it needs."""

import marshal
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ...hashline.ranges import Ranges
from ..content.text import Skip
from ..symbols.symbol import Naming, Outline, Symbol
from ..symbols.uses import Import, Reference, Uses
from .chunks import Chunk

# Marks a term of a defined name, among those of the text.
IN_NAME = ":"
# Chunks are numbered by characters, which must not be taken for the separators.
_FIRST_CHUNK = 32


class Entry(NamedTuple):
    """A file as a worker has read it."""

    # 0 if the file may have changed without changing it.
    stamp: int
    tag: str
    lines: int
    # Why its definitions are not known.
    problem: Skip | None
    has_errors: bool
    # The keys of the definitions that other files may use, between spaces.
    main_keys: str
    # The keys of all its definitions, a line each.
    keys: str
    words: bytes
    outline: bytes
    uses: bytes
    slots: bytes


def packed(value: Any) -> bytes:
    return zlib.compress(marshal.dumps(value), 1)


def unpacked(data: bytes) -> Any:
    return marshal.loads(zlib.decompress(data))


def pack_outline(outline: Outline) -> bytes:
    *columns, namings = zip(*outline.symbols, strict=True) if outline.symbols else [()] * len(Symbol._fields)
    return packed((columns, list(map(_plain, namings)), list(outline.error_lines.spans)))


def unpack_outline(data: bytes) -> Outline:
    columns, namings, errors = unpacked(data)
    return Outline(list(map(Symbol, *columns, map(_naming, namings))), Ranges(errors))


@cache
def _plain(naming: Naming) -> tuple[Any, ...]:
    return tuple(naming)


@cache
def _naming(fields: tuple[Any, ...]) -> Naming:
    return Naming(*fields)


def pack_uses(uses: Uses) -> bytes:
    # marshal writes an object once, however often it occurs.
    same: dict[object, object] = {}
    columns = zip(*uses.references, strict=True) if uses.references else [()] * len(Reference._fields)
    return packed(([list(map(same.setdefault, each, each)) for each in columns], list(map(tuple, uses.imports))))


class FileUses:
    """One file's imports and references."""

    def __init__(self, data: bytes) -> None:
        self._columns, imports = unpacked(data)
        self.imports = [Import(*each) for each in imports]

    def named(self, name: str) -> list[Reference]:
        return [self._at(position) for position, each in enumerate(self._columns[0]) if each == name]

    def within(self, first: int, last: int) -> list[Reference]:
        lines = self._columns[2]
        return list(map(self._at, range(bisect_left(lines, first), bisect_right(lines, last))))

    def _at(self, position: int) -> Reference:
        return Reference(*[column[position] for column in self._columns])


def chunk_mark(position: int) -> str:
    return chr(_FIRST_CHUNK + position)


def pack_words(chunks: Sequence[Chunk], sizes: Sequence[int], places: Mapping[str, list[str]]) -> bytes:
    """`places` has, for each term, a chunk's mark for each of its occurrences."""
    text = "".join(f"\n{term}\t{''.join(marks)}" for term, marks in places.items())
    return packed((list(map(tuple, chunks)), sizes, f"{text}\n".encode(errors="surrogatepass")))


class FileWords:
    """Which terms each of a file's chunks holds. One text is quicker to unpack and search than a table."""

    def __init__(self, data: bytes) -> None:
        self._chunks: list[tuple[int, int, int]]
        # How many terms each chunk has.
        self.sizes: list[int]
        self._places: bytes
        self._chunks, self.sizes, self._places = unpacked(data)

    def chunk(self, position: int) -> Chunk:
        return Chunk(*self._chunks[position])

    def position_of(self, line: int) -> int:
        return max(bisect_right(self._chunks, line, key=lambda chunk: chunk[0]) - 1, 0)

    def counts(self, term: str) -> list[tuple[int, int]]:
        """The position of each chunk that holds the term, and how often it does."""
        sought = f"\n{term}\t".encode()
        if (start := self._places.find(sought)) < 0:
            return []
        start += len(sought)
        marks = self._places[start : self._places.index(b"\n", start)].decode(errors="surrogatepass")
        counts: dict[str, int] = {}
        for mark in marks:
            counts[mark] = counts.get(mark, 0) + 1
        return [(ord(mark) - _FIRST_CHUNK, count) for mark, count in counts.items()]
