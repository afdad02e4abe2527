"""Fuzzy grep: text within a few typos of the pattern.

A typo is a character that is missing, extra, wrong, or swapped with the next. The set of such texts is
written as a regex, so matching stays linear and the index can nominate exactly.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, pairwise

from ...base.errors import Refusal
from ...indexers.content.required_literals import all_of, any_of
from .matcher import Expression, Matcher
from .planner import required_literals_of
from .query import Case, Query, compile_query, spelled_for_matching
from .regex_syntax import Characters, quote

MAX_FUZZY_LENGTH = 64
_MAX_CHARACTERS = 512
_ONE_TYPO_FROM, _TWO_TYPOS_FROM = 4, 10
_COARSE_FROM = 16
_WINDOWS = 6
_WORD_BORDER = re.compile(r"[_\- ]+|(?<=[a-z0-9])(?=[A-Z])")


def fuzzy_tiers(patterns: Sequence[str], *, case: Case, word: bool) -> Iterator[Query]:
    """No typo, then one, then two. Each tier leaves out the lines of the one before.

    Under smart case, capitals count only for coming first: `userId` is still meant to find `user_id`.
    """
    patterns, as_stored = spelled_for_matching(patterns, regex=False)
    if max(map(len, patterns)) > MAX_FUZZY_LENGTH or sum(map(len, patterns)) > _MAX_CHARACTERS:
        raise Refusal(
            "too_large",
            f"A fuzzy pattern has at most {MAX_FUZZY_LENGTH} characters, and all together {_MAX_CHARACTERS}.",
        )
    spellings = sorted({spelling for pattern in patterns for spelling in _spellings(pattern)})
    earlier, is_long = None, len(patterns) == 1 and len(patterns[0]) >= _COARSE_FROM
    flags = "" if case == "sensitive" else "i"
    if case == "smart" and any(pattern != pattern.lower() for pattern in patterns):
        as_typed = compile_query(patterns, "", regex=False, case="sensitive", word=word)
        yield as_typed
        earlier = as_typed.matcher.expression.source
    for tier in range(max(map(_typos_allowed, patterns)) + 1):
        allowed = [(pattern, min(tier, _typos_allowed(pattern))) for pattern in patterns]
        allowed += [(spelling, 0) for spelling in spellings]
        source = f"(?{flags}:{'|'.join(_source(text, typos) for text, typos in allowed)})"
        ways = [pieces for text, typos in allowed for pieces in _intact_pieces(text, typos)]
        required = any_of(
            all_of(required_literals_of(Characters(each, True), within_lines=True) for each in pieces)
            for pieces in ways
        )
        # The whole regex takes milliseconds to compile, and with a coarser one it often need not be.
        coarse_source = (
            f"(?i:{'|'.join('.*'.join(map(quote, pieces)) for pieces in ways)})" if tier and is_long else None
        )
        trees = [Characters(piece, True) for text, typos in allowed for piece in _parts(text, typos + 1)]
        yield Query(Matcher(Expression(source, word, earlier, coarse_source, as_stored=as_stored)), required, trees)
        earlier = source


def _typos_allowed(pattern: str) -> int:
    return (len(pattern) >= _ONE_TYPO_FROM) + (len(pattern) >= _TWO_TYPOS_FROM)


def _spellings(pattern: str) -> list[str]:
    """The same words in snake, camel and kebab case, and as prose."""
    words = [word for word in _WORD_BORDER.split(pattern) if word]
    return [joint.join(words) for joint in ("_", "", "-", " ")] if len(words) > 1 else []


def _source(pattern: str, typos: int) -> str:
    """Splitting the typos between halves keeps the regex near linear in size."""

    @cache
    def within(text: str, typos: int) -> str:
        if not typos:
            return quote(text)
        if len(text) <= 1:
            return f".{{0,{typos}}}" if not text else f"(?:.{{0,{typos}}}|{_padded(quote(text), typos)})"
        half = len(text) // 2
        left, right = text[:half], text[half:]
        ways = [within(left, some) + within(right, typos - some) for some in range(typos + 1)]
        swapped = quote(right[0] + left[-1])
        ways += [within(left[:-1], some) + swapped + within(right[1:], typos - 1 - some) for some in range(typos)]
        return f"(?:{'|'.join(ways)})"

    # The exact text comes first, so that it is the one highlighted.
    return f"{quote(pattern)}|{within(pattern, typos)}" if typos else quote(pattern)


def _padded(character: str, typos: int) -> str:
    return "|".join(f".{{0,{before}}}{character}.{{0,{typos - before}}}" for before in range(typos + 1))


def _intact_pieces(pattern: str, typos: int) -> Iterator[list[str]]:
    """Each typo falls in one window, and the text around those windows is intact. Windows overlap, for swaps."""
    count = min(_WINDOWS, len(pattern))
    borders = [len(pattern) * number // count for number in range(count + 1)]
    for windows in combinations(range(count), typos):
        starts = [0, *(borders[window + 1] + 1 for window in windows)]
        ends = [*(borders[window] for window in windows), len(pattern)]
        yield [pattern[start:end] for start, end in zip(starts, ends, strict=True) if start < end]


def _parts(pattern: str, count: int) -> list[str]:
    """A character is left out between them, so that no typo touches two, not even a swap."""
    borders = [(len(pattern) + 1) * number // count for number in range(count + 1)]
    return [pattern[start : end - 1] for start, end in pairwise(borders)]
