"""What a text must contain in order to match: the one thing that the index is told about a query."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ...base.patterns.re2 import Searcher, searcher
from ...base.patterns.unicode import DIGIT, SPACE, composed, has_clusters, members, unicode_pattern, without_ascii

SHORTEST_LITERAL = 3
_FOLDING = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ\t\v\f\r", b"abcdefghijklmnopqrstuvwxyz    ")
# The Kelvin sign and the long s are the only other characters that match ASCII letters when case is ignored.
KELVIN, LONG_S = "\u212a".encode(), "\u017f".encode()
_OTHER_DIGIT, _OTHER_SPACE = rf"[{DIGIT}--\p{{ASCII}}]", rf"[{SPACE}--\p{{ASCII}}]"


class Group(NamedTuple):
    needs_all: bool
    parts: tuple["bytes | Group", ...]


# A folded literal with no line end in it, a group of needs, or None if any text may match.
RequiredLiterals = bytes | Group | None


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
    if has_clusters(block) and (other := composed(block.decode()).encode()) != block:
        block += b"\n" + other
    return with_ascii_twins(block)


def literal(folded: bytes) -> RequiredLiterals:
    return folded if len(folded) >= SHORTEST_LITERAL else None


def all_of(needs: Iterable[RequiredLiterals]) -> RequiredLiterals:
    return _group(True, [need for need in needs if need is not None])


def any_of(needs: Iterable[RequiredLiterals]) -> RequiredLiterals:
    listed = list(needs)
    parts = [need for need in listed if need is not None]
    return _group(False, parts) if len(parts) == len(listed) else None


def _group(needs_all: bool, needs: list[bytes | Group]) -> RequiredLiterals:
    flat: dict[bytes | Group, None] = {}
    for need in needs:
        flat |= dict.fromkeys(need.parts if isinstance(need, Group) and need.needs_all == needs_all else [need])
    return Group(needs_all, tuple(flat)) if len(flat) > 1 else next(iter(flat), None)
