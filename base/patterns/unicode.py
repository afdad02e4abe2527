"""What search knows of Unicode: the kinds of character, and one spelling for text that has several.

Worker processes import this. The tables are loaded with the first text that is not ASCII.
"""

import re
import unicodedata
from array import array
from bisect import bisect_right
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from .re2 import Searcher, searcher

# Every digit, space and mark that matters here lies below this character.
_ALPHABET_END = 0x20000
_ASCII = bytes(range(128))
# Normalisation would turn each of these into a look-alike, such as the Greek question mark into a semicolon.
# Whoever searches for one means that one.
_LOOK_ALIKES = (
    "\u0340\u0341\u0343\u0374\u037e\u0387\u1fbe\u1fef\u1ffd\u2000\u2001\u2126\u212a\u2329\u232a"
    "\uf900-\ufaff\U0002f800-\U0002fa1d"
)
# Diacritics, the nukta and kana's voicing marks. The vowel signs of other scripts are characters in their own right.
_ACCENT = "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20dc\ufe20-\ufe2f\\p{ccc=7}\\p{ccc=8}]"
# What normalisation may join to the character before it, or move.
_TAIL = rf"[[\P{{ccc=0}}\p{{NFC_QC=M}}[\p{{NFC_QC=N}}&&\p{{M}}]{_ACCENT}]--[{_LOOK_ALIKES}]]"
# What normalisation always respells.
_RESPELLED = rf"[\p{{NFC_QC=N}}--[{_LOOK_ALIKES}]]"
_CLUSTER = rf"[^\n{_LOOK_ALIKES}{_TAIL}]?{_TAIL}+|{_RESPELLED}"
# No language has more marks on one letter, and Python takes quadratic time to put them in order.
_MAX_CLUSTER_LENGTH = 32

DIGIT, SPACE = r"\p{Nd}", r"\p{White_Space}"


@lru_cache(maxsize=64)
def unicode_pattern(source: str) -> re.Pattern[str]:
    """For our own patterns, never a user's. Its `\\w` is ripgrep's, which unlike Python's takes in marks."""
    regex: Any = import_module("regex")
    return regex.compile(source, regex.VERSION1)


@cache
def members(source: str) -> str:
    """A class's characters, spelled for the inside of a class of RE2's."""
    runs = unicode_pattern(f"(?:{source})+").findall(_alphabet())
    return "".join(f"\\x{{{ord(run[0]):x}}}-\\x{{{ord(run[-1]):x}}}" for run in runs)


def _alphabet() -> str:
    return array("I", range(_ALPHABET_END)).tobytes().decode("utf-32", "surrogatepass")


@cache
def clusters_source() -> str:
    """An RE2 expression that occurs in every text in which `Composed` finds anything to do."""
    joining = members(rf"[\p{{NFC_QC=M}}{_RESPELLED}{_ACCENT}]")
    movable = members(r"\P{ccc=0}")
    return f"(?-i:[{joining}]|[{movable}]{{2}})"


def has_clusters(utf8: bytes) -> bool:
    """If not, composing changes nothing and no letter has an accent of its own."""
    rest = without_ascii(utf8)
    return bool(rest) and _clusters_searcher()(rest, 0, len(rest))[0][0] >= 0


def without_ascii(utf8: bytes) -> bytes:
    """In source code little is left, and this is several times faster than a regex's pass over all of it."""
    return utf8.translate(None, _ASCII)


@cache
def _clusters_searcher() -> Searcher:
    return searcher(clusters_source())


def is_tail(character: str) -> bool:
    """Whether it belongs to the character before it, as an accent or the vowel of a Hangul syllable does."""
    return not character.isascii() and bool(unicode_pattern(_TAIL).match(character))


def has_one_spelling(character: str) -> bool:
    """Whether a text holds this character whenever its composed form does."""
    if character.isascii():
        return True
    is_whole = unicodedata.is_normalized("NFD", character) and not is_tail(character)
    return is_whole and character not in _parts_of_respelled()


@cache
def _parts_of_respelled() -> frozenset[str]:
    return frozenset(unicodedata.normalize("NFC", " ".join(unicode_pattern(_RESPELLED).findall(_alphabet()))))


def composed(text: str) -> str:
    """The text in normal form C, but for look-alikes."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicode_pattern(_CLUSTER).sub(lambda cluster: _composed_cluster(cluster[0]), text)


def _composed_cluster(cluster: str) -> str:
    return unicodedata.normalize("NFC", cluster) if len(cluster) <= _MAX_CLUSTER_LENGTH else cluster


class _Unit(NamedTuple):
    """Characters that a match takes all or none of: where they are in the composed text, and in the original."""

    start: int
    end: int
    original_start: int
    original_end: int


class Composed:
    """A text as `composed` spells it, with the way back to the original's offsets."""

    def __init__(self, original: str, *, as_stored: bool = False) -> None:
        self.text = original
        self.units: list[_Unit] = []
        if not as_stored and not original.isascii() and has_clusters(original.encode(errors="replace")):
            self.text = composed(original)
            self._find_units(original)
        self._starts = [unit.start for unit in self.units]

    def _find_units(self, original: str) -> None:
        shift = 0
        for cluster in unicode_pattern(_CLUSTER).finditer(original):
            (start, end), before = cluster.span(), cluster[0]
            after = _composed_cluster(before)
            is_accented = after[0].isalpha() and unicode_pattern(_ACCENT).search(after, 1)
            kept = 0 if is_accented else _common_length(before, after)
            if kept < len(after):
                self.units.append(_Unit(start + shift + kept, start + shift + len(after), start + kept, end))
            shift += len(after) - len(before)

    def whole(self, offset: int) -> tuple[int, int]:
        """The nearest offsets at or before and at or after this one that split no unit."""
        if (unit := self._unit_before(offset)) and offset < unit.end:
            return unit.start, unit.end
        return offset, offset

    def splits(self, offset: int) -> bool:
        return self.whole(offset)[1] != offset

    def original(self, offset: int) -> int:
        """An offset within a unit counts as the unit's end."""
        unit = self._unit_before(offset)
        return unit.original_end + max(0, offset - unit.end) if unit else offset

    def _unit_before(self, offset: int) -> _Unit | None:
        position = bisect_right(self._starts, offset - 1)
        return self.units[position - 1] if position else None


def _common_length(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((position for position in range(shorter) if one[position] != other[position]), shorter)
