"""What a text must contain in order to match: the one thing that the index is told about a query."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ...base.patterns.re2 import Searcher, searcher
from ...base.patterns.unicode import DIGIT, SPACE, composed, has_clusters, members, unicode_pattern, without_ascii

_MIN_LITERAL_BYTES = 2
_FOLDING = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ\t\v\f\r", b"abcdefghijklmnopqrstuvwxyz    ")
# The Kelvin sign and the long s are the only other characters that match ASCII letters when case is ignored.
KELVIN, LONG_S = "\u212a".encode(), "\u017f".encode()
_OTHER_DIGIT, _OTHER_SPACE = rf"[{DIGIT}--\p{{ASCII}}]", rf"[{SPACE}--\p{{ASCII}}]"


class LiteralGroup(NamedTuple):
    """Literals and smaller groups, of which a text must hold all, or else any one."""

    requires_all: bool
    parts: tuple["bytes | LiteralGroup", ...]


# A folded literal with no line end in it, a group of them, or None if any text may match.
RequiredLiterals = bytes | LiteralGroup | None


def fold(text: bytes) -> bytes:
    """ASCII case and the kinds of blank make no difference to the index."""
    return with_ascii_twins(text).translate(_FOLDING)


def with_ascii_twins(text: bytes) -> bytes:
    r"""Other scripts' digits and spaces are among them, so that `\d` and `\s` stand for a few ASCII characters."""
    if text.isascii():
        return text
    rest = without_ascii(text)
    if _twins_searcher()(rest, 0, len(rest))[0][0] < 0:
        return text
    text = text.replace(KELVIN, b"k").replace(LONG_S, b"s")
    return unicode_pattern(_OTHER_SPACE).sub(" ", unicode_pattern(_OTHER_DIGIT).sub("0", text.decode())).encode()


@cache
def _twins_searcher() -> Searcher:
    return searcher(f"[{members(_OTHER_DIGIT)}{members(_OTHER_SPACE)}{(KELVIN + LONG_S).decode()}]")


def indexed_text(block: bytes) -> bytes:
    """What the index keeps of a block: its text as it is stored and, if that differs, as it is composed."""
    if block.isascii():
        return block
    if has_clusters(block):
        other = composed(block.decode()).encode()
        if other != block:
            block += b"\n" + other
    return with_ascii_twins(block)


def literal(folded: bytes) -> RequiredLiterals:
    return folded if len(folded) >= _MIN_LITERAL_BYTES else None


def all_of(requirements: Iterable[RequiredLiterals]) -> RequiredLiterals:
    return _group(True, [each for each in requirements if each is not None])


def any_of(requirements: Iterable[RequiredLiterals]) -> RequiredLiterals:
    listed = list(requirements)
    parts = [each for each in listed if each is not None]
    return _group(False, parts) if len(parts) == len(listed) else None


def _group(requires_all: bool, parts: list[bytes | LiteralGroup]) -> RequiredLiterals:
    flat: dict[bytes | LiteralGroup, None] = {}
    for part in parts:
        flat |= dict.fromkeys(
            part.parts if isinstance(part, LiteralGroup) and part.requires_all == requires_all else [part]
        )
    return LiteralGroup(requires_all, tuple(flat)) if len(flat) > 1 else next(iter(flat), None)
