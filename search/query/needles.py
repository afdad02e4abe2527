"""From a regex's structure to a sieve: rows of sets of bytes, one of which every matching line holds.

Needles describe ASCII exactly. Where a match may hold another character that they cannot spell, every line with such
a character passes, and is left to the matcher.
"""

import string
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from math import prod
from typing import NamedTuple

from ...base.kernel.blocks import MAX_NEEDLE_LENGTH, MAX_NEEDLES, Sieve
from ...base.patterns.re2 import searcher
from ...base.patterns.unicode import has_one_spelling
from ...indexers.content.required_literals import KELVIN, LONG_S
from .regex_syntax import Alternation, Characters, LineEnd, OneOf, RegexNode, Repeat, ascii_source, with_joined_literals

# For each place, the bytes that may stand there.
_Needle = tuple[bytes, ...]
_Needles = tuple[_Needle, ...]

# No UTF-8 has this byte. Among a place's, it says that a character beyond ASCII may stand there too.
_WIDE = b"\xff"
_ANY_WIDE: _Needle = (bytes(range(128, 256)),)
_LINE_END: _Needle = (b"\n",)
_TWINS = {b"kK": KELVIN, b"sS": LONG_S}
_MAX_NEEDLES = MAX_NEEDLES - len(_TWINS)
_MAX_SPELLINGS = 4
# To look for one more needle costs as much as to let through this share of the places.
_NEEDLE_COST = 1e-4
# Roughly each byte's share of source code.
_SHARES = [0.0005] * 256
for _characters, _share in (
    (string.punctuation + string.digits + string.ascii_uppercase + "jqz", 0.003),
    ("(),;*.-/=\t12ACDEILNOPRST" + "bghkvwxy", 0.01),
    ("0_cdflmpu\n", 0.02),
    ("aeinorst", 0.04),
    (" ", 0.15),
):
    for _byte in _characters.encode():
        _SHARES[_byte] = _share


class _Shape(NamedTuple):
    """What is known of every match: it starts with one of `starts`, ends with one of `ends`, and holds one of `inner`.

    If it `is_whole`, all three are the whole matches.
    """

    is_whole: bool
    starts: _Needles
    ends: _Needles
    inner: _Needles


_NOTHING: _Needles = ((),)
_ANYTHING = _Shape(False, _NOTHING, _NOTHING, _NOTHING)


def sieve_for(trees: Sequence[RegexNode], *, within_lines: bool) -> Sieve:
    needles = _either([_shape(tree, within_lines) for tree in trees[: _MAX_NEEDLES + 1]]).inner
    if not all(needles) or len(trees) > _MAX_NEEDLES:
        return Sieve()
    places = {place for needle in needles for place in needle}
    if any(place.endswith(_WIDE) for place in places):
        needles += (_ANY_WIDE,)
    else:
        needles += tuple(_bytes_of(twin) for letters, twin in _TWINS.items() if letters in places)
    return Sieve(list(map(_rarest_first, needles)))


def _rarest_first(needle: _Needle) -> list[tuple[int, bytes]]:
    """Among equals, places that lie apart come first, as neighbours tend to occur together."""
    last = len(needle) - 1
    order = sorted(range(len(needle)), key=lambda at: (_share_of(needle[at]), at < last, at * 0.618 % 1))
    return [(at, needle[at]) for at in order]


def _shape(node: RegexNode, within_lines: bool) -> _Shape:
    match node:
        case Characters(text, ignore_case):
            first, *later = (_literal(line, ignore_case) for line in text.split("\n"))
            return reduce(lambda left, right: _joined(_joined(left, _ANYTHING), right), later, first)
        case OneOf(source, ignore_case):
            members = _members(source, ignore_case)
            return _whole(((members.replace(b"\n", b"") + _WIDE,),)) if within_lines or 10 not in members else _ANYTHING
        case LineEnd():
            return _ANYTHING._replace(starts=(_LINE_END,))
        case Repeat(inner, min_count, max_count):
            return _repeated(_shape(inner, within_lines), min_count, max_count)
        case Alternation(branches):
            return _either([_sequence(branch, within_lines) for branch in branches])


def _sequence(nodes: list[RegexNode], within_lines: bool) -> _Shape:
    shapes = [_shape(node, within_lines) for node in with_joined_literals(nodes)]
    return reduce(_joined, shapes) if shapes else _whole(_NOTHING)


def _literal(text: str, ignore_case: bool) -> _Shape:
    return _whole((tuple(place for character in text for place in _places(character, ignore_case)),))


@lru_cache(maxsize=1024)
def _places(character: str, ignore_case: bool) -> _Needle:
    if character.isascii():
        return ((character.lower() + character.upper() if ignore_case and character.isalpha() else character).encode(),)
    # Chinese, Japanese and the like have no case.
    if (not ignore_case or unicodedata.category(character) == "Lo") and has_one_spelling(character):
        return _bytes_of(character.encode())
    return (_members(character, ignore_case) + _WIDE,)


def _bytes_of(text: bytes) -> _Needle:
    return tuple(bytes([byte]) for byte in text)


@lru_cache(maxsize=1024)
def _members(source: str, ignore_case: bool) -> bytes:
    """Those in ASCII. RE2 is asked, and as if a dot matched a line end, since a flag may say so."""
    flags = "si" if ignore_case else "s"
    search = searcher(f"(?{flags}:{ascii_source(source)})+")
    alphabet, members, end = bytes(range(128)), b"", 0
    while (span := search(alphabet, end, 128)[0])[0] >= 0:
        members, end = members + alphabet[slice(*span)], span[1]
    return members


def _whole(needles: _Needles) -> _Shape:
    if max(map(len, needles)) <= MAX_NEEDLE_LENGTH:
        return _Shape(True, needles, needles, needles)
    starts = tuple(needle[:MAX_NEEDLE_LENGTH] for needle in needles)
    ends = tuple(needle[-MAX_NEEDLE_LENGTH:] for needle in needles)
    return _Shape(False, starts, ends, min(starts, ends, key=_cost))


def _joined(left: _Shape, right: _Shape) -> _Shape:
    if len(left.ends) * len(right.starts) > _MAX_SPELLINGS:
        return _Shape(False, left.starts, right.ends, min(left.inner, right.inner, key=_cost))
    # A line end tells nothing by itself, and a text's last line may have none.
    middle = _whole(
        tuple(end + start if end or start != _LINE_END else () for end in left.ends for start in right.starts)
    )
    if left.is_whole and right.is_whole and middle.is_whole:
        return middle
    starts, ends = middle.starts if left.is_whole else left.starts, middle.ends if right.is_whole else right.ends
    return _Shape(False, starts, ends, min(middle.inner, left.inner, right.inner, key=_cost))


def _either(shapes: list[_Shape]) -> _Shape:
    if len(shapes) == 1:
        return shapes[0]
    starts = _union(shape.starts for shape in shapes)
    ends = _union(shape.ends for shape in shapes)
    inner = _union(shape.inner for shape in shapes)
    is_whole = all(shape.is_whole for shape in shapes) and len(inner) <= _MAX_NEEDLES
    return _Shape(is_whole, *(each if len(each) <= _MAX_NEEDLES else _NOTHING for each in (starts, ends, inner)))


def _union(groups: Iterable[_Needles]) -> _Needles:
    return tuple(dict.fromkeys(needle for needles in groups for needle in needles))


def _repeated(shape: _Shape, min_count: int, max_count: int | None) -> _Shape:
    if not min_count:
        return _either([shape, _whole(_NOTHING)]) if max_count == 1 else _ANYTHING
    # However many copies there are, so many come first and so many come last.
    count = min(min_count, MAX_NEEDLE_LENGTH + 1)
    if shape.is_whole and len(shape.inner) == 1:
        copies = _whole((shape.inner[0] * count,))
    else:
        copies = reduce(_joined, [shape] * (count := min(count, 3)))
    return copies if count == max_count else copies._replace(is_whole=False)


def _cost(needles: _Needles) -> float:
    # Bytes are not independent, so each further one rules out less than its share says.
    return sum(prod(map(_share_of, needle)) ** 0.7 + _NEEDLE_COST for needle in needles)


@lru_cache(maxsize=1024)
def _share_of(members: bytes) -> float:
    return min(1.0, sum(map(_SHARES.__getitem__, members)))
