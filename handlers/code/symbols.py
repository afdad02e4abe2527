"""A file's symbols for any tool, and the one that a read names."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from ...base.errors import InvalidParams, Refusal
from ...hashline.ranges import Ranges, Span
from ...indexers.symbols.symbol import Outline, Symbol, is_full_name, named, normal_name, parts_of, preferred
from ...indexers.syntax.parsed import Unparsed
from ...search.symbols.hits import ranked
from ...workspace.call import Call
from ...workspace.view.view import Snapshot
from ..results.search import SymbolFields
from ..services import Services

_MAX_NAME_CHARACTERS = 200
_MAX_CANDIDATES = 20


def symbol_span(services: Services, call: Call, snapshot: Snapshot, name: str, offset: int | None) -> Span:
    """The first and last line of a definition. Among several of one name, `offset` picks the one that holds it."""
    name = checked_name("symbol", name)
    symbols, doubts, _ = outline_of(services, snapshot)
    candidates = named(symbols, name)
    if not candidates:
        note_doubts(call, snapshot, doubts)
        raise _unknown(snapshot, symbols, name)
    holding = [symbol for symbol in candidates if offset and symbol.first_line <= offset <= symbol.end_line]
    if offset and not holding:
        raise Refusal(
            "bad_range",
            f"offset {offset} is outside {spans_of(candidates)} in {snapshot.name}. It counts the file's lines.",
        )
    candidates = preferred(holding or candidates)
    candidates = [symbol for symbol in candidates if is_full_name(symbol, name)] or candidates
    # A typedef and its struct share a name and their lines.
    spans = {(symbol.first_line, symbol.end_line) for symbol in candidates}
    if len(spans) > 1 and not holding:
        raise Refusal(
            "ambiguous",
            f"{snapshot.name} has {len(candidates)} symbols named `{name}`: {spans_of(candidates)}. "
            "Qualify the name, or add the first line of one as `offset`.",
            candidates=[symbol_fields(snapshot, symbol) for symbol in candidates[:_MAX_CANDIDATES]],
        )
    note_doubts(call, snapshot, doubts & Ranges([max(spans)]))
    return max(spans)


def _unknown(snapshot: Snapshot, symbols: Sequence[Symbol], name: str) -> Refusal:
    near = _near(symbols, name)
    advice = f"Near names: {spans_of(near)}." if near else "`outline` lists the file's symbols."
    # A local, a deep JSON key or what a macro defines is in the file all the same.
    last, text = parts_of(name)[-1], normal_name(snapshot.document.normalised)
    if not named(symbols, last) and (found := re.search(rf"(?<!\w){re.escape(last)}(?!\w)", text)):
        line = text.count("\n", 0, found.start()) + 1
        advice += f" The word `{last}` first occurs on line {line}."
    message = f"{snapshot.name} has no symbol `{name}`. {advice}"
    return Refusal("not_found", message, near=[symbol.qualified for symbol in near])


def note_doubts(call: Call, snapshot: Snapshot, doubts: Ranges) -> None:
    if doubts:
        line = doubts.spans[0][0]
        call.note(f"{snapshot.name} does not parse from line {line}, so symbols may be missing or have wrong ends.")


def checked_name(field: str, name: str) -> str:
    name = name.strip()
    if not name or len(name) > _MAX_NAME_CHARACTERS or not name.isprintable():
        raise InvalidParams(f"`{field}` must be a name of 1 to {_MAX_NAME_CHARACTERS} printable characters")
    return name


def outline_of(services: Services, snapshot: Snapshot) -> Outline:
    instead = "Use `grep`, or `read` with `offset` and `limit`."
    try:
        found = services.syntax.outline(*snapshot.document.as_code(snapshot.path))
    except Unparsed as problem:
        raise Refusal("too_large", f"The symbols of {snapshot.name} are not known: {problem}. {instead}") from None
    if found is None:
        raise Refusal("not_found", f"There is no grammar for {snapshot.name}, so its symbols are not known. {instead}")
    return found


def best_first(symbols: Sequence[Symbol], query: str) -> list[Symbol]:
    return [symbol for _, symbol in sorted(ranked(symbols, query), key=lambda each: each[0])]


def _near(symbols: Sequence[Symbol], name: str) -> list[Symbol]:
    last = parts_of(name)[-1]
    near = best_first(symbols, last)
    alike = get_close_matches(last, {symbol.name for symbol in symbols[:5000]})
    return list(dict.fromkeys([*near, *(symbol for symbol in symbols if symbol.name in alike)]))[:5]


def lines_of(symbol: Symbol) -> str:
    return f"{symbol.first_line}-{symbol.end_line}" if symbol.end_line > symbol.first_line else str(symbol.line)


def spans_of(symbols: Sequence[Symbol]) -> str:
    listed = [f"`{symbol.qualified}` {lines_of(symbol)}" for symbol in symbols[:_MAX_CANDIDATES]]
    if len(symbols) > _MAX_CANDIDATES:
        listed.append("...")
    return ", ".join(listed)


def symbol_fields(snapshot: Snapshot, symbol: Symbol) -> SymbolFields:
    return {
        "path": snapshot.name,
        "name": symbol.name,
        "qualifiedName": symbol.qualified,
        "kind": symbol.kind,
        "line": symbol.line,
        "firstLine": symbol.first_line,
        "endLine": symbol.end_line,
        "depth": symbol.depth,
    }
