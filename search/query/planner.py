"""From a regex's structure to the literals that any match must contain. When in doubt it asks for less."""

from functools import cache, lru_cache, reduce
from typing import NamedTuple

from ...base.patterns.re2 import greatest_match, searcher
from ...indexers.content.required_literals import RequiredLiterals, all_of, any_of, fold, literal
from .regex_syntax import (
    Alternation,
    Characters,
    LineEnd,
    OneOf,
    RegexNode,
    Repeat,
    ascii_source,
    has_few_members,
    quote,
    with_joined_literals,
)

_MAX_SPELLINGS = 16
_MAX_MEMBERS = 10
_MAX_COPIES = 5
# Every character that has another case lies below this one.
_ALPHABET_END = 0x20000
_NOTHING = frozenset([b""])

Spellings = frozenset[bytes]


class _Facts(NamedTuple):
    """What is known of every match of a regex, when it is folded.

    It starts with one of `starts`, ends with one of `ends`, and holds what is `required`. If `exact`, the starts are
    the whole matches, and so are the ends.
    """

    exact: bool
    starts: Spellings
    ends: Spellings
    required: RequiredLiterals = None

    @property
    def all_required(self) -> RequiredLiterals:
        return all_of([_one_of(self.starts), self.required, None if self.exact else _one_of(self.ends)])


_ANYTHING = _Facts(False, _NOTHING, _NOTHING)
_EMPTY = _Facts(True, _NOTHING, _NOTHING)


def required_literals_of(node: RegexNode, *, within_lines: bool) -> RequiredLiterals:
    return _facts(node, within_lines).all_required


def _facts(node: RegexNode, within_lines: bool) -> _Facts:
    match node:
        case Characters(text, ignore_case):
            if "\n" not in text and (text.isascii() or not ignore_case):
                return _exactly(frozenset([fold(text.encode())]))
            return reduce(_joined, (_character(each, ignore_case, within_lines) for each in text))
        case OneOf(source, ignore_case):
            return _class(ascii_source(source), ignore_case, within_lines) if has_few_members(source) else _ANYTHING
        case LineEnd():
            return _EMPTY
        case Repeat(inner, min_count, max_count):
            return _repeated(_facts(inner, within_lines), min_count, max_count)
        case Alternation(branches):
            return _either([_sequence(branch, within_lines) for branch in branches])


def _sequence(nodes: list[RegexNode], within_lines: bool) -> _Facts:
    return reduce(_joined, (_facts(node, within_lines) for node in with_joined_literals(nodes)), _EMPTY)


def _joined(left: _Facts, right: _Facts) -> _Facts:
    if len(left.ends) * len(right.starts) > _MAX_SPELLINGS:
        between = [None if left.exact else _one_of(left.ends), None if right.exact else _one_of(right.starts)]
        return _Facts(False, left.starts, right.ends, all_of([left.required, *between, right.required]))
    middle = frozenset(end + start for end in left.ends for start in right.starts)
    required = left.required
    if right.required or not (left.exact or right.exact):
        required = all_of([left.required, None if left.exact or right.exact else _one_of(middle), right.required])
    starts, ends = middle if left.exact else left.starts, middle if right.exact else right.ends
    return _Facts(left.exact and right.exact, starts, ends, required)


def _either(branches: list[_Facts]) -> _Facts:
    if len(branches) == 1:
        return branches[0]
    if all(branch.exact for branch in branches):
        return _exactly(frozenset(spelling for branch in branches for spelling in branch.starts))
    return _ANYTHING._replace(required=any_of(branch.all_required for branch in branches))


def _repeated(facts: _Facts, min_count: int, max_count: int | None) -> _Facts:
    if not min_count:
        return _either([facts, _EMPTY]) if max_count == 1 else _ANYTHING
    copies = reduce(_joined, [facts] * (min(min_count, _MAX_COPIES) if sum(map(len, facts.starts)) < 64 else 1))
    # However many copies there are, so many come first and so many come last.
    return copies if min_count == max_count == 1 else copies._replace(exact=False)


def _character(character: str, ignore_case: bool, within_lines: bool) -> _Facts:
    if character == "\n":
        return _ANYTHING
    if character.isascii() or not ignore_case or ord(character) >= _ALPHABET_END:
        return _exactly(frozenset([fold(character.encode())]))
    return _class(quote(character), ignore_case, within_lines)


@lru_cache(maxsize=4096)
def _class(source: str, ignore_case: bool, within_lines: bool) -> _Facts:
    """RE2 is asked for the members, so that its syntax and its case folding are never second-guessed."""
    source = f"(?i:{source})" if ignore_case else f"(?:{source})"
    greatest = greatest_match(source)
    if source.endswith(":.)") or greatest is None or greatest >= chr(_ALPHABET_END).encode():
        return _ANYTHING
    alphabet, search = _alphabet(0x80 if greatest.isascii() else _ALPHABET_END), searcher(source)
    members: set[bytes] = set()
    start, end = search(alphabet, 0, len(alphabet))[0]
    while start >= 0 and len(members) <= _MAX_MEMBERS + 1:
        members.add(fold(alphabet[start:end]))
        start, end = search(alphabet, end, len(alphabet))[0]
    if within_lines:
        members.discard(b"\n")
    return _exactly(frozenset(members)) if 0 < len(members) <= _MAX_MEMBERS and b"\n" not in members else _ANYTHING


@cache
def _alphabet(end: int) -> bytes:
    return "".join(map(chr, range(end))).encode(errors="surrogatepass")


def _exactly(spellings: Spellings) -> _Facts:
    return _Facts(True, spellings, spellings)


def _one_of(spellings: Spellings) -> RequiredLiterals:
    return any_of(map(literal, sorted(spellings)))
