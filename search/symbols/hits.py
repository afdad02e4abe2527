"""What a search for a symbol finds, and how well a name matches."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from attrs import define, field
from frizbee import Matcher

from ...hashline.ranges import Ranges
from ...indexers.symbols.symbol import LESSER_KINDS, Outline, Symbol, named, normal_name, parts_of
from ...workspace.view.view import Snapshot
from ..find.name_index import squeezed
from ..scope.skipped import Skipped

MIN_TYPO_LENGTH = 5
MIN_SCORE_PER_LETTER = 8

# How well a name matches, best first.
EXACT, OTHER_CASE, PREFIX, PART, FUZZY, TEXT = range(6)
Rank = tuple[int, ...]
# Picks the hits among a file's symbols.
Select = Callable[[Sequence[Symbol]], list[tuple[Rank, Symbol]]]


class Hit(NamedTuple):
    """A symbol that matches, and the file that defines it."""

    snapshot: Snapshot
    symbol: Symbol


@define
class FoundSymbols:
    """The hits of a symbol search, and an account of what it left out.

    `unreached` files may well hold more. `unlikely` ones have the name, but on no line like a definition.
    """

    hits: list[Hit] = field(factory=list[Hit])
    # Files whose definitions were looked at.
    parsed: int = 0
    # Hits that are worse than those listed.
    unlisted: int = 0
    unreached: int = 0
    unlikely: int = 0
    # Among the files that may hold code.
    skipped: Skipped = field(factory=Skipped)
    # Names of the files that have the name within a syntax error or a macro, on a line that gave no hit.
    doubtful: set[str] = field(factory=set[str])
    # Whether looser matches were left unsought, for time or because the best ones fill the limit.
    stopped_early: bool = False

    @property
    def failed(self) -> list[str]:
        """The paths that may hold a definition, and could not be read or parsed."""
        return self.skipped.gaps


class Wanted(NamedTuple):
    """What the definition index is asked. Without a `limit`, it is every hit of the exact name and no other."""

    # Of the qualified name.
    parts: Sequence[str]
    select: Select
    limit: int | None
    # The files in which a syntax error or a macro may hide it.
    suspects: Collection[str]


class Indexed(NamedTuple):
    """What the definition index has of a name."""

    hits: list[tuple[Rank, Hit]]
    found: FoundSymbols
    # The files that it answers for.
    covered: set[str]
    has_pending: bool


def matcher_for(needle: str) -> Matcher:
    typos = (len(needle) >= MIN_TYPO_LENGTH) + (len(needle) >= 4 * MIN_TYPO_LENGTH)
    return Matcher(needle, max_typos=typos, casing="ignore")


def ranked(symbols: Sequence[Symbol], query: str) -> list[tuple[Rank, Symbol]]:
    """Those that match, each with a key that sorts the better first."""
    *qualifiers, last = parts_of(query)
    needle = squeezed(last) or last
    names = [normal_name(symbol.name) for symbol in symbols]
    matches = matcher_for(needle).match_list(names)
    found: list[tuple[Rank, Symbol]] = []
    for match in matches:
        symbol = symbols[match.index]
        name, scope = squeezed(names[match.index]), normal_name(symbol.qualified).lower()
        if named([symbol], query):
            tier = EXACT
        elif not all(qualifier.lower() in scope for qualifier in qualifiers):
            continue
        elif name == needle:
            tier = OTHER_CASE
        elif name.startswith(needle):
            tier = PREFIX
        else:
            tier = PART if needle in name else FUZZY
        # Letters that are strewn over a long name match nearly anything.
        if tier < FUZZY or match.score >= MIN_SCORE_PER_LETTER * len(needle):
            found.append(((tier, symbol.kind in LESSER_KINDS, -match.score, len(names[match.index])), symbol))
    return found


def may_be_hidden(name: str, lines: Sequence[str], outline: Outline, found: Sequence[Symbol]) -> bool:
    """Whether the name stands within a syntax error or a macro that may define it, on a line that gave no hit."""
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    unread = (outline.error_lines | outline.macro_lines) - Ranges((each.first_line, each.line) for each in found)
    return any(word.search(normal_name(lines[line - 1])) for line in unread.lines() if line <= len(lines))
