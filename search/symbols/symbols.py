"""Finding definitions by their name, exact or not."""

import re
from collections.abc import Collection, Sequence
from functools import partial

from ...indexers.symbols.symbol import Symbol, named, parts_of, preferred
from ...indexers.syntax.trees import SyntaxTrees
from ...workspace.call import Call
from ..query.regex_syntax import quote
from ..scope.constraints import parse_constraints, words_of
from ..search import Search
from .hits import EXACT, FUZZY, MIN_TYPO_LENGTH, OTHER_CASE, PART, FoundSymbols, Indexed, Rank, Select, Wanted, ranked
from .parsing_search import ParsingSearch
from .patterns import MAX_SPELLED_OUT, in_any_style, with_a_typo

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]+")
# From this length, a typo leaves four letters in a row for the content index.
_MIN_INDEXED_TYPO_LENGTH = 10


def definitions(search: Search, syntax: SyntaxTrees, call: Call, name: str, constraints: str = "") -> FoundSymbols:
    """The definitions of an exact name, such as `f`, `Class.method` or `ns::f`. Prototypes give way to bodies.

    With no hit there is none, unless `unreached`, `failed` or `doubtful` says otherwise.
    """
    parts = _parts_to_seek(name)

    def select(symbols: Sequence[Symbol]) -> list[tuple[Rank, Symbol]]:
        return [((EXACT,), each) for each in named(symbols, name)]

    symbol_search = ParsingSearch(search, syntax, call, constraints, parts[-1], select)
    look_up = partial(_look_up, search, syntax, call, constraints, parts, select, None)
    # A gate or a language server's question is no reason to build the index.
    if not search.has_explored or symbol_search.take_from_index(quote(parts[-1]), "sensitive", look_up):
        symbol_search.find_exact(quote(parts[-1]), parts, "sensitive", enough=None)
        symbol_search.find_in_mentions(parts, "sensitive")
        if not symbol_search.count(EXACT):
            symbol_search.parse_unlikely()
    found = symbol_search.result()
    kept = set(preferred([hit.symbol for hit in found.hits]))
    found.hits = [hit for hit in found.hits if hit.symbol in kept]
    if found.hits:
        # What another repository or language defines does not make this definition ambiguous, nor does what the
        # person has put out of sight.
        for path, reason in list(found.skipped.items()):
            is_foreign = reason == "unparsed" and not syntax.grammars().for_path(path)
            if is_foreign or reason in ("nested_repository", "ignored", "sparse"):
                del found.skipped[path]
    return found


def search_symbols(
    search: Search, syntax: SyntaxTrees, call: Call, query: str, constraints: str | Sequence[str], limit: int
) -> FoundSymbols:
    """The hits, best first. There may be more than `limit`, which only says when there are enough."""
    parts = _parts_to_seek(query)
    name, words = parts[-1], [quote(word) for word in _WORD.findall(parts[-1])]
    select = partial(ranked, query=query)
    symbol_search = ParsingSearch(search, syntax, call, constraints, name, select)
    look_up = partial(_look_up, search, syntax, call, constraints, parts, select, limit)
    if symbol_search.take_from_index(in_any_style(name, words), "insensitive", look_up):
        _parse_pending(symbol_search, parts, words, limit)
    symbol_search.find_by_text()
    return symbol_search.result()


def _look_up(
    search: Search,
    syntax: SyntaxTrees,
    call: Call,
    constraints: str | Sequence[str],
    parts: Sequence[str],
    select: Select,
    limit: int | None,
    suspects: Collection[str],
) -> Indexed:
    # Imported late, so that a daemon that has no use for the index does not load its code.
    from .index_search import search_index

    parsed = parse_constraints(words_of(constraints, "constraints"), call.paths, "constraints")
    return search_index(search, syntax.grammars(), call, parsed, Wanted(parts, select, limit, suspects))


def _parse_pending(symbol_search: ParsingSearch, parts: Sequence[str], words: Sequence[str], limit: int) -> None:
    """With ever looser patterns."""
    name = parts[-1]
    letters = [quote(letter) for letter in name if letter.isalnum()]
    spellings = in_any_style(name, words)
    symbol_search.find_exact(spellings, parts, "insensitive", enough=limit)
    symbol_search.find_in_mentions(parts, "insensitive")
    if not symbol_search.count(OTHER_CASE):
        symbol_search.find_loose(rf"{spellings}\w{{1,3}}", parts, limit)
    symbol_search.find_loose(rf"\w*{spellings}\w*", parts, limit, mention=spellings)
    if not symbol_search.count(PART) and len(words) > 1:
        symbol_search.find_loose(r"\w*".join(["", *words, ""]), parts, limit)
    # These patterns give the index little to go by, so they come last.
    if not symbol_search.count(PART) and len(letters) >= MIN_TYPO_LENGTH:
        symbol_search.find_loose(
            rf"\w*{with_a_typo(name)}\w*", parts, limit, reads_all=len(name) < _MIN_INDEXED_TYPO_LENGTH
        )
    if not symbol_search.count(FUZZY) and 1 < len(letters) <= MAX_SPELLED_OUT:
        symbol_search.find_loose(r"\w*".join(["", *letters, ""]), parts, limit, reads_all=True)


def _parts_to_seek(name: str) -> list[str]:
    """Those that a defining file must hold. `A.prototype.f` may be written as a method of `class A`."""
    *qualifiers, last = parts_of(name)
    return [*(each for each in qualifiers if each != "prototype"), last]
