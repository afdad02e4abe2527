"""What to try after a literal had no hit. The work is bounded, so these may miss, but they are never wrong."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from ...base.errors import InvalidParams, Refusal
from ...workspace.call import Call
from ..query.fuzzy import MAX_FUZZY_LENGTH, fuzzy_tiers
from ..query.query import Case, compile_query
from ..scope.scope import Scope
from .scan import numbered_lines
from .search_pass import SearchPass
from .workers import SearchWorkers

_IDENTIFIER = re.compile(rf"\w{{3,{MAX_FUZZY_LENGTH}}}")
_WORD = re.compile(r"\w+")
_REGEX_SYNTAX = re.compile(r"[\\|+*?(\[{^$.]")
_GREP_SYNTAX = re.compile(r"\\([|<>])")
_LINE_END_SYNTAX = re.compile(r"\\[nsSWD]|\[\^|\(\?[a-zA-Z]*s|\[:space:")
_MAX_NAMES, _MAX_BLOCKS, _MAX_LINES = 5, 400, 200
# Where more are nominated, either the name is common and the first few have it, or it is lost among them.
_BLOCKS_OF_MANY = 48
_MAX_LINE_BYTES = 1000
_REGEX_SECONDS = 1.0


class NearMatch(NamedTuple):
    """An identifier that resembles the pattern, and its first place."""

    name: str
    path: str
    line: int


def as_regexes(patterns: Sequence[str], *, regex: bool) -> list[list[str]]:
    """What else the patterns may have meant. grep writes `\\|` and `\\<` for what RE2 writes `|` and `\\b`."""
    as_grep = [_GREP_SYNTAX.sub(lambda found: "|" if found[1] == "|" else r"\b", each) for each in patterns]
    as_given = [list(patterns)] if not regex and any(map(_REGEX_SYNTAX.search, patterns)) else []
    return as_given + ([as_grep] if as_grep != list(patterns) else [])


def may_span_lines(patterns: Sequence[str]) -> bool:
    return any(map(_LINE_END_SYNTAX.search, patterns))


def matches_as_regex(
    call: Call, workers: SearchWorkers, scope: Scope, patterns: Sequence[str], case: Case, word: bool, multiline: bool
) -> bool:
    try:
        query = compile_query(patterns, "", regex=True, case=case, word=word, within_lines=not multiline)
    except (InvalidParams, Refusal):
        return False
    search_pass = SearchPass(call, workers, scope, query, deadline=time.monotonic() + _REGEX_SECONDS)
    with closing(search_pass.counts(1)) as counts:
        return any(counts)


def near_matches(call: Call, workers: SearchWorkers, scope: Scope, patterns: Sequence[str]) -> list[NearMatch]:
    """Identifiers that differ from the pattern in case, in style or by a typo or two, the closest kind only."""
    if len(patterns) > 1 or not _IDENTIFIER.fullmatch(patterns[0]):
        return []
    for query in fuzzy_tiers(patterns, case="insensitive", word=False):
        names: dict[str, NearMatch] = {}
        search_pass = SearchPass(call, workers, scope, query)
        if search_pass.nominated > _MAX_BLOCKS:
            search_pass.blocks_left = _BLOCKS_OF_MANY
        for near in islice(_names(call, search_pass), _MAX_LINES):
            names.setdefault(near.name, near)
        if names:
            return sorted(names.values(), key=lambda near: abs(len(near.name) - len(patterns[0])))[:_MAX_NAMES]
    return []


def _names(call: Call, search_pass: SearchPass) -> Iterator[NearMatch]:
    for path, text in search_pass.texts():
        for start, end, number in numbered_lines(text.passed, search_pass.matcher, 0, call.check_cancelled):
            line = text.utf8[start:end]
            if len(line) < _MAX_LINE_BYTES:
                for word in _matched_words(line.decode(), search_pass.matcher.ranges(line)):
                    yield NearMatch(word, path, number)


def _matched_words(line: str, ranges: Sequence[tuple[int, int]]) -> Iterator[str]:
    for first, last in ranges:
        for word in _WORD.finditer(line):
            start, end = word.span()
            # The match may take in a neighbouring character or two.
            if start <= first + 2 and end >= last - 2 and start <= (first + last) // 2 < end:
                yield word[0]
