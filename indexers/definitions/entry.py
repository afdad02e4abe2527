"""What the index holds of one file, and how that is packed. A query unpacks only the parts that it needs."""

import marshal
import sys
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import Any, NamedTuple

from ...hashline.ranges import Ranges
from ..content.text import Skip
from ..symbols.symbol import Naming, Outline, Symbol
from ..symbols.uses import Import, Reference, Uses
from .chunks import Chunk

# A term's place is one character: the position of a chunk, and in the low bits how much the term counts there.
LEVEL_BITS = 4
# No place may be taken for a separator, so the positions start here.
_FIRST_CHUNK = 2
MAX_CHUNKS = (sys.maxunicode >> LEVEL_BITS) - _FIRST_CHUNK


class Entry(NamedTuple):
    """A file as a worker has read it."""

    # 0 if the file may have changed without changing it.
    stamp: int
    tag: str
    lines: int
    # Why its definitions are not known.
    problem: Skip | None
    # Or lines from which a macro may make definitions.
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
    doubts = [list(lines.spans) for lines in (outline.error_lines, outline.macro_lines)]
    return packed((columns, list(map(_plain, namings)), doubts))


class FileOutline:
    """One file's symbols. Making them all takes longer than unpacking them, so most questions make only their own."""

    def __init__(self, data: bytes) -> None:
        self._columns, self._namings, self._doubts = unpacked(data)
        self.names: Sequence[str] = self._columns[0]

    @cached_property
    def whole(self) -> Outline:
        return Outline(list(map(Symbol, *self._columns, map(_naming, self._namings))), *map(Ranges, self._doubts))

    def at(self, position: int) -> Symbol:
        fields: list[Any] = [column[position] for column in self._columns]
        return Symbol._make([*fields, _naming(self._namings[position])])

    def named(self, name: str) -> list[Symbol]:
        return [self.at(position) for position, each in enumerate(self.names) if each == name]

    def around(self, line: int) -> list[Symbol]:
        """The outermost first."""
        spans = enumerate(zip(self._columns[3], self._columns[4], strict=True))
        return [self.at(position) for position, (first, last) in spans if first <= line <= last]

    def own_lines(self, symbol: Symbol) -> Ranges:
        """Those from its name on that belong to none of its members."""
        spans = zip(self._columns[3], self._columns[4], self._columns[7], strict=True)
        inner = Ranges((first, last) for first, last, depth in spans if depth > symbol.depth)
        return Ranges([(symbol.line, symbol.end_line)]) - inner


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


def place_of(position: int, level: int) -> str:
    return chr((_FIRST_CHUNK + position) << LEVEL_BITS | level)


def pack_words(chunks: Sequence[Chunk], places: Mapping[str, list[str]]) -> bytes:
    lines = defaultdict[str, list[str]](list)
    for term, own in places.items():
        lines[term[0]].append(f"\n{term}\t{''.join(own)}")
    texts = {letter: "".join([*own, "\n"]).encode(errors="surrogatepass") for letter, own in lines.items()}
    return packed((array("i", chain(*chunks)).tobytes(), texts))


class FileWords:
    """Which terms each of a file's chunks holds. A text for each first letter is quicker to unpack than a table."""

    def __init__(self, data: bytes) -> None:
        self._places: dict[str, bytes]
        chunks, self._places = unpacked(data)
        self._chunks = array("i", chunks)
        self.count = len(self._chunks) // 3

    def chunk(self, position: int) -> Chunk:
        return Chunk(*self._chunks[3 * position : 3 * position + 3])

    def position_of(self, line: int) -> int:
        return max(bisect_right(self._chunks[::3], line) - 1, 0)

    def scores(self, terms: Mapping[str, Sequence[float]]) -> dict[int, float]:
        """By position. `terms` has what each is worth at each level."""
        scores, mask = defaultdict[int, float](float), 2**LEVEL_BITS - 1
        for term, worth in terms.items():
            sought, places = f"\n{term}\t".encode(), self._places.get(term[0], b"")
            if (start := places.find(sought)) >= 0:
                start += len(sought)
                for place in map(ord, places[start : places.index(b"\n", start)].decode(errors="surrogatepass")):
                    scores[(place >> LEVEL_BITS) - _FIRST_CHUNK] += worth[place & mask]
        return scores
