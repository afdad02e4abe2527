r"""RE2 with Unicode's `\b`, `\w`, `\d` and `\s`, over composed text. Worker processes import this.

RE2's own are ASCII, and it has no look-around to build others from. So each character of the text is written as a
cell of four, which starts and ends with an ASCII character of the same kind:

    "я1 "    _ NUL я _    0 NUL 1 0    SPACE NUL SPACE SPACE

Each atom of the regex is rewritten to match one cell. Between two cells RE2's `\b`, `^` and `$` are then right as
they are, `\w` need only look at a cell's first character, and matching is still linear. A match cannot start within
a cell unless it is empty, since only a cell's start has a kind followed by a NUL.

That is several times slower than RE2 alone, so it is for the texts that `loose_source` lets through.
"""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from ...base.errors import Refusal
from ...base.patterns.re2 import RegexError, Searcher, searcher
from ...base.patterns.unicode import DIGIT, SPACE, Composed, is_tail, members, unicode_pattern
from .regex_syntax import TOKEN, ascii_source, has_few_members, shorthands_in, with_shorthands

# Where a match and each of its groups start and end, in characters. A group that took no part has (0, 0).
Spans = list[tuple[int, int]]

_CELL = 4
_KINDS = {"w": "_0", "d": "0", "s": " \n"}
_ALL_KINDS = frozenset("_0 \n-")
# In place of the NUL, in the cell of a letter whose accent is in the next.
_JOINED = "\x01"
# It stands in for a shorthand within a class, so that a `-` or `^` beside it keeps its meaning. No cell holds one.
_NO_CHARACTER = r"\p{Cs}"
_SHORTHAND = re.compile(r"\\[bBdDsSwW]")
_MAX_REMEMBERED_CELLS = 2**16


def has_shorthands(source: str) -> bool:
    """If not, RE2 alone is right about every text that has no clusters."""
    return bool(_SHORTHAND.search(source))


def loose_source(source: str) -> str:
    """A regex for RE2 alone, which occurs wherever the Unicode one may in text that has no clusters."""
    return TOKEN.sub(_loose_token, source) if has_shorthands(source) else source


def _loose_token(token: re.Match[str]) -> str:
    if token[0] in (r"\b", r"\B"):
        return "(?:)"
    if not token["set"] or not shorthands_in(token[0]):
        return token[0]
    if has_few_members(token[0]):
        return with_shorthands(token[0], {"d": members(DIGIT), "s": members(SPACE)})
    return f"(?:{ascii_source(token[0])}|(?-i:[^\\x00-\\x7f]))"


class UnicodeRegex:
    """A regex whose word borders and shorthands are Unicode's.

    `source` is valid for RE2. With `groups`, matches come with all of its groups.
    """

    def __init__(self, source: str, *, as_stored: bool, word: bool = False, groups: bool = False) -> None:
        self._source, self._as_stored, self._word, self._groups = source, as_stored, word, groups

    def matches(self, original: str) -> Iterator[Spans]:
        """From left to right. One that a class ends within an accented letter takes in all of that letter."""
        text = Composed(original, as_stored=self._as_stored)
        cells = _cells_of(text)
        position = passed = 0
        while position <= len(cells):
            # A word's border is the last character of the cell before it.
            found = self._search(cells, max(0, position - self._word), len(cells))[self._word :]
            if found[0][0] < 0:
                return
            # Counting on from the last match keeps this linear.
            spans = [
                (passed + _length(cells[position:start]), passed + _length(cells[position:end])) if end >= 0 else None
                for start, end in found
            ]
            first, last = spans[0] or (0, 0)
            end = text.whole(-(-last // _CELL))[1]
            if last % _CELL == 0 and (first < last or end * _CELL == last):
                yield [_in_original(text, span, first) if span else (0, 0) for span in spans]
            if first == end * _CELL:
                end += 1
            if end > len(text.text):
                return
            skipped = text.text[passed // _CELL : end]
            position += len(skipped.translate(_CELLS).encode())
            passed = end * _CELL

    @cached_property
    def _search(self) -> Searcher:
        source = _cell_source(self._source)
        if self._word:
            source = rf"(?:\A|[^_0])(?P<word>{source})(?:[^_0]|\z)"
        try:
            return searcher(source, groups=self._groups)
        except RegexError as error:
            raise Refusal("too_large", f"The pattern is too large for text that is not ASCII ({error}).") from None


def _in_original(text: Composed, span: tuple[int, int], match_start: int) -> tuple[int, int]:
    start, end = span[0] // _CELL, span[1] // _CELL
    if span[0] == match_start and start < end:
        start = text.whole(start)[0]
    return text.original(start), text.original(end)


def _length(utf8: bytes) -> int:
    return len(utf8.decode(errors="ignore"))


class _Cells(dict[int, str]):
    """Each character's cell, made when `str.translate` first asks for it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if 0xD800 <= code <= 0xDFFF:
            # An undecodable byte is most often a letter, and to replace a part of its word would do damage.
            kind, character = "_", "\ufffd"
        elif unicode_pattern(r"\w").match(character):
            kind = "0" if unicode_pattern(DIGIT).match(character) else "_"
        elif unicode_pattern(SPACE).match(character):
            kind = "\n" if character == "\n" else " "
        else:
            kind = "-"
        cell = f"{kind}\0{character}{kind}"
        if len(self) < _MAX_REMEMBERED_CELLS:
            self[code] = cell
        return cell


_CELLS = _Cells()


def _cells_of(text: Composed) -> bytes:
    cells = text.text.translate(_CELLS)
    pieces: list[str] = []
    position = 0
    for unit in text.units:
        for joined in range(unit.start, unit.end - 1):
            pieces.append(cells[position : joined * _CELL + 1])
            position = joined * _CELL + 2
    return _JOINED.join([*pieces, cells[position:]]).encode()


@lru_cache(maxsize=4)
def _cell_source(source: str) -> str:
    tokens = list(TOKEN.finditer(source))
    pieces: list[str] = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        text = _literal_of(token)
        if text is not None:
            after = [*text[1:], following and (_literal_of(following) or "")[:1]] if text else []
            pieces += [_literal_cell(each, next_one or "") for each, next_one in zip(text, after, strict=True)]
        else:
            pieces.append(_class_cell(token[0]) if token["set"] else token[0])
    return "".join(pieces)


def _literal_of(token: re.Match[str]) -> str | None:
    if token[0].startswith(r"\x"):
        return chr(int(token[0][2:].strip("{}"), 16))
    return token["character"] or token["quoted"]


def _literal_cell(character: str, following: str) -> str:
    """A bare letter does not match one that has an accent."""
    mark = r"[\x00\x01]" if is_tail(following) else r"\x00"
    return f"(?:{_one_of(_ALL_KINDS)}{mark}\\x{{{ord(character):x}}}{_one_of(_ALL_KINDS)})"


def _class_cell(source: str) -> str:
    shorthands = shorthands_in(source)
    kinds: set[str] = set()
    for letter in shorthands:
        kinds |= set(_KINDS[letter]) if letter.islower() else _ALL_KINDS.difference(_KINDS[letter.lower()])
    others = with_shorthands(source, dict.fromkeys(shorthands, _NO_CHARACTER))
    if source.startswith("[^"):
        start = rf"{_one_of(_ALL_KINDS - kinds)}[\x00\x01]{others}"
    else:
        start = rf"{_one_of(_ALL_KINDS)}[\x00\x01]{others}"
        if kinds:
            start = rf"(?:{_one_of(frozenset(kinds))}[\x00\x01](?s:.)|{start})"
    return f"(?:{start}{_one_of(_ALL_KINDS)})"


def _one_of(kinds: frozenset[str]) -> str:
    return "[" + ("".join(f"\\x{ord(kind):02x}" for kind in sorted(kinds)) or _NO_CHARACTER) + "]"
