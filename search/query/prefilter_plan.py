"""From a regex's structure to literals for the prefilter, of which every match holds one."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ...base.patterns.unicode import has_one_spelling
from ...indexers.content.required_literals import KELVIN, LONG_S
from .prefilter import Needle, Prefilter
from .regex_syntax import Alternation, Characters, RegexNode, Repeat

_NEEDLE_COST_BYTES = 2**16
_MAX_NEEDLE_LENGTH = 48
# A shorter one lets so many lines through that RE2 is faster alone.
_MIN_INEXACT_NEEDLE_BYTES = 3
_TWINS = {b"k": KELVIN, b"s": LONG_S}
# What can stand in a needle, by whether case is ignored.
_PIECE = {False: re.compile(r"[^\0\n]+"), True: re.compile(r"[\x01-\x09\x0b-\x7f]+")}


def prefilter_for(trees: Sequence[RegexNode]) -> Prefilter | None:
    needles = _needles(Alternation([[tree] for tree in trees]))
    is_exact = all(map(_is_its_own_needle, trees))
    if _shortest(needles) < (1 if is_exact else _MIN_INEXACT_NEEDLE_BYTES):
        return None
    caseless = b"".join(text for text, ignore_case in needles if ignore_case).lower()
    twins = [Needle(twin, False) for letter, twin in _TWINS.items() if letter in caseless]
    # One literal compiles as quickly as it would for RE2, which is then seldom needed.
    cost = 0 if is_exact and len(trees) == 1 else _NEEDLE_COST_BYTES * len(needles)
    return Prefilter((*dict.fromkeys(needles), *twins), cost, is_exact)


def _needles(node: RegexNode) -> list[Needle]:
    """Empty if a match need hold none."""
    match node:
        case Characters():
            return _needles(Alternation([[node]]))
        case Repeat(inner, min_count, _) if min_count:
            return _needles(inner)
        case Alternation(branches):
            best = [max(_options(branch), key=_shortest, default=list[Needle]()) for branch in branches]
            return [needle for needles in best for needle in needles] if all(best) else []
        case _:
            return []


def _options(sequence: list[RegexNode]) -> Iterator[list[Needle]]:
    """Any one of them will do for the whole sequence."""
    for ignore_case, run in groupby(sequence, lambda node: node.ignore_case if isinstance(node, Characters) else None):
        if ignore_case is None:
            yield from map(_needles, run)
            continue
        text = "".join(node.text for node in run if isinstance(node, Characters))
        if not text.isascii() and not ignore_case:
            text = "".join(each if has_one_spelling(each) else "\n" for each in text)
        for piece in _PIECE[ignore_case].findall(text):
            yield [Needle(piece[:_MAX_NEEDLE_LENGTH].encode(), ignore_case)]


def _is_its_own_needle(tree: RegexNode) -> bool:
    return (
        isinstance(tree, Characters)
        and len(tree.text) <= _MAX_NEEDLE_LENGTH
        and bool(_PIECE[True].fullmatch(tree.text))
    )


def _shortest(needles: list[Needle]) -> int:
    return min((len(needle.text) for needle in needles), default=0)
