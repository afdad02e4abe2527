"""outline."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ...base.errors import InvalidParams, Refusal
from ...base.wording import listed
from ...indexers.symbols.symbol import Symbol, parts_of
from ...search.scope.constraints import parse_constraints, words_of
from ...search.symbols.hits import FoundSymbols, Hit, may_be_hidden
from ...search.symbols.symbols import search_symbols
from ...workspace.call import Call
from ...workspace.operations.reading import note_state
from ...workspace.view.view import Snapshot
from ..replies.search import folder_sentence, skipped_fields
from ..results.search import OutlineResult
from ..services import Services
from ..tools.outline import OutlineParams
from .symbols import best_first, checked_name, lines_of, note_doubts, outline_of, spans_of, symbol_fields

_FILE_LIMIT = 300
_QUERY_LIMIT = 20
# An outline that would be longer gives rows to its main symbols only, and lists the others by name.
_ROOMY_CHARACTERS = 3000
_MAX_ROW_WIDTH = 200
_UNLISTED = ("field", "member")
_DATA = ("variable", "constant", "macro", "declaration", "type", "key", "item")


def outline(services: Services, call: Call, params: OutlineParams) -> OutlineResult:
    query = None if params.query is None else checked_name("query", params.query)
    if params.path is None:
        if query is None:
            raise InvalidParams("Give `path` for a file's outline, or `query` to search the workspace")
        return _search(services, call, query, params)
    if params.constraints:
        raise InvalidParams("`constraints` narrows a `query` over the workspace, and does not go with `path`")
    path = call.paths.for_reading(params.path)
    if os.path.isdir(os.path.join(call.workspace.root, path)):
        raise Refusal(
            "not_found",
            f"{params.path} is a folder. Give a file, or a `query` with the folder as its `constraints`.",
        )
    snapshot = call.load(path)
    call.paths.access.check_showing(path, snapshot.data)
    symbols, doubts, macro_lines = whole = outline_of(services, snapshot)
    call.workspace.visit(path)
    note_doubts(call, snapshot, doubts)
    if query is None:
        result = _listing(call, snapshot, symbols, params.limit or _FILE_LIMIT)
        if macro_lines:
            spans = listed(str(first) if first == last else f"{first}-{last}" for first, last in macro_lines.spans)
            call.note(f"Macros may define more, on lines {spans}.")
            result["complete"] = False
    else:
        hits = [Hit(snapshot, symbol) for symbol in best_first(symbols, query)]
        found, lines = FoundSymbols(hits, parsed=1), snapshot.document.lines
        if may_be_hidden(parts_of(query)[-1], lines, whole, [hit.symbol for hit in hits]):
            found.doubtful.add(snapshot.name)
        result = _matches(call, query, found, params.limit or _QUERY_LIMIT)
    if doubts:
        result["complete"] = False
    return result


def _search(services: Services, call: Call, query: str, params: OutlineParams) -> OutlineResult:
    limit = params.limit or _QUERY_LIMIT
    found = search_symbols(services.search, services.syntax, call, query, params.constraints, limit)
    constraints = parse_constraints(words_of(params.constraints, "constraints"), call.paths, "constraints")
    if not found.hits and (only := folder_sentence(call, constraints)):
        call.note(only)
    return _matches(call, query, found, limit)


def _listing(call: Call, snapshot: Snapshot, symbols: Sequence[Symbol], limit: int) -> OutlineResult:
    main = [symbol for symbol in symbols if symbol.kind not in _UNLISTED]
    kept = _fitting(call, sorted(main, key=lambda symbol: (symbol.depth, symbol.kind in _DATA))[:limit])
    kept.sort(key=lambda symbol: (symbol.line, symbol.column))
    printed = list(_outline_rows(call, snapshot, kept))
    count = len(snapshot.document.lines)
    if not main:
        printed.append(f"[No definitions in its {count} lines.]")
    elif len(kept) < len(main):
        printed.append(f"[Showing the outermost {len(kept)} of {len(main)} symbols. Raise `limit`, or add a `query`.]")
    note_state(call, snapshot)
    return {
        "text": "\n".join(printed),
        "symbols": [symbol_fields(snapshot, symbol) for symbol in kept],
        "complete": len(kept) == len(main),
    }


def _fitting(call: Call, symbols: Sequence[Symbol]) -> list[Symbol]:
    """Leaves room for the rows of the main ones."""
    room = call.max_bytes - _ROOMY_CHARACTERS
    kept: list[Symbol] = []
    for symbol in symbols:
        room -= len(symbol.name.encode()) + 16
        if room < 0:
            break
        kept.append(symbol)
    return kept


def _outline_rows(call: Call, snapshot: Snapshot, symbols: Sequence[Symbol]) -> Iterator[str]:
    with_rows = _worth_a_row(snapshot, symbols)
    header, *rows = _rows(call, snapshot, list(with_rows.values()))
    yield header
    remaining = iter(rows)
    others = (symbol for symbol in symbols if with_rows.get(symbol.line, symbol) is symbol)
    for depth, group in groupby(others, key=lambda symbol: None if symbol.line in with_rows else symbol.depth):
        if depth is None:
            yield from (next(remaining) for _ in group)
        else:
            yield f"{'  ' * depth}[{', '.join(f'{symbol.name} {lines_of(symbol)}' for symbol in group)}]"


def _worth_a_row(snapshot: Snapshot, symbols: Sequence[Symbol]) -> dict[int, Symbol]:
    """By line: all if there is room, else the outer definitions, else the outer ones with members."""
    lines = snapshot.document.lines
    narrow = [symbol for symbol in symbols if len(lines[symbol.line - 1]) <= _MAX_ROW_WIDTH]
    parents = {outer for outer, inner in pairwise(symbols) if inner.depth > outer.depth}
    containers = [symbol for symbol in narrow if symbol in parents and symbol.kind not in ("function", "method")]
    outer = [symbol for symbol in narrow if not symbol.depth and symbol.kind not in _DATA]
    for choice in (narrow, [*containers, *outer], containers):
        by_line = {symbol.line: symbol for symbol in sorted(choice, key=lambda each: (each.line, -each.column))}
        if sum(len(lines[line - 1]) + 12 for line in by_line) <= _ROOMY_CHARACTERS:
            return by_line
    return {}


def _matches(call: Call, query: str, found: FoundSymbols, limit: int) -> OutlineResult:
    by_path: dict[str, list[Hit]] = {}
    shown: list[Hit] = []
    room, access = call.max_bytes, call.paths.access
    found.hits = [hit for hit in found.hits if not access.withholds(hit.snapshot.path, hit.snapshot.data)]
    for hit in found.hits[:limit]:
        row = hit.snapshot.document.lines[hit.symbol.line - 1][:_MAX_ROW_WIDTH]
        room -= len(f"{hit.snapshot.name}{hit.symbol.qualified}{row}".encode()) + 50
        if room < 0:
            break
        shown.append(hit)
        by_path.setdefault(hit.snapshot.path, []).append(hit)
    printed = [row for hits in by_path.values() for row in _match_rows(call, hits)]
    count = len(found.hits) + found.unlisted
    if not shown:
        printed.append(f"No symbol matches `{query}`. {_files(found.parsed)} searched.")
    elif len(shown) < count:
        printed.append(f"[Showing the best {len(shown)} of {count} found.]")
    if found.unreached or found.stopped_early:
        left = f"{_files(found.unreached)} not searched" if found.unreached else "looser matches were not sought"
        printed.append(f"[Stopped early: {left}. Narrow it with `constraints` or a longer name.]")
    if found.unlikely:
        printed.append(f"[{_files(found.unlikely)} not parsed that seem only to use the name.]")
    if skipped := found.skipped.sentence(call.paths, found_nothing=not shown):
        call.note(skipped)
    if found.doubtful:
        printed.append(f"[A syntax error or a macro may hide it in: {listed(sorted(found.doubtful))}.]")
    is_partial = found.doubtful or found.unreached or found.stopped_early or found.unlikely or found.failed
    return {
        "text": "\n".join(printed),
        "symbols": [symbol_fields(*hit) for hit in shown],
        "complete": len(shown) == count and not (is_partial or access.withheld),
        **skipped_fields(call, found.skipped),
        "query": query,
    }


def _match_rows(call: Call, hits: Sequence[Hit]) -> Iterator[str]:
    snapshot = hits[0].snapshot
    lines = snapshot.document.lines
    narrow = {
        hit.symbol.line: hit.symbol for hit in reversed(hits) if len(lines[hit.symbol.line - 1]) <= _MAX_ROW_WIDTH
    }
    symbols = [narrow[line] for line in sorted(narrow)]
    header, *rows = _rows(call, snapshot, symbols, with_scope=True)
    yield from (header, *rows)
    if wide := [hit.symbol for hit in hits if hit.symbol.line not in narrow]:
        yield f"[{spans_of(wide)}]"
    note_state(call, snapshot)


def _rows(call: Call, snapshot: Snapshot, symbols: Sequence[Symbol], *, with_scope: bool = False) -> list[str]:
    """A header, then the line that holds each name, marked with where its definition ends."""
    document = snapshot.document
    numbered = [(symbol.line, document.lines[symbol.line - 1]) for symbol in symbols]
    printed = call.rows.section(snapshot.path, document.tag, numbered, source=(document.data, document.codec))
    for position, symbol in enumerate(symbols, 1):
        marks = [symbol.qualified] if with_scope and symbol.depth > 0 else []
        if symbol.kind == "text":
            marks.append("found as text: no grammar")
        if symbol.end_line > symbol.line:
            marks.append(f"to {symbol.end_line}")
        if marks:
            printed[position] += f" [{', '.join(marks)}]"
    return printed


def _files(count: int) -> str:
    return "1 file was" if count == 1 else f"{count:,} files were"
