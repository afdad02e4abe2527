"""The reply to a symbol: its definition, its callers, what it calls, and the tests that reach it."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from ....base.wording import counted, listed
from ....hashline.comments import comment_above
from ....search.graph.edges import Edge, Edges, Incoming
from ....search.graph.names import Names
from ....search.graph.source import FUNCTIONS, Definition
from ....workspace.call import Call
from ...results.explore import EdgeFields, ExploreModeFields
from .page import ExplorePage, answer_fields, mark_of, short_name
from .served import Served

_MAX_EDGES = 2000
_MAX_NAMED_OTHERS = 8
# Room for the line that counts what a list leaves out.
_LAST_LINE = 40


def lay_out_symbol(
    call: Call, page: ExplorePage, names: Names, definitions: Sequence[Definition], served: Served | None, share: float
) -> ExploreModeFields:
    """The edges are those of the first definition. It takes about `share` of the page."""
    target, edges = definitions[0], Edges(names, call.check_cancelled)
    incoming, callees = edges.incoming(target), edges.outgoing(target)
    if served and (served.path, served.symbol) == (target.source.path, target.symbol):
        incoming.calls = _with_served(names, incoming.calls, served.callers, is_callee=False)
        traced = set(served.callers)
        incoming.untraced = [each for each in incoming.untraced if each not in traced]
        callees = _with_served(names, callees, served.callees, is_callee=True)
    calls, uses = _one_a_line(incoming.calls), _one_a_line(incoming.uses)
    tests = _one_a_line(edges.tests([*calls, *uses]))
    overrides, unexamined = edges.overrides(target)
    incoming.unexamined_files += unexamined
    kept_free = int(page.room * (1 - share))
    _say_conclusion(call, page, target, incoming, (len(calls), len(uses), len(callees), len(tests)))
    _say_namesakes(call, page, definitions[1:])
    body = page.section(target.source.snapshot)
    page.add(body, target.symbol.line, mark_of(target.symbol))
    page.fill(body, _lines_of(target), (page.room - kept_free) * 0.3)
    lists = {
        "Callers": [each for each in calls if not each.is_test],
        "Overrides": overrides,
        "Calls": callees,
        "Tests": tests,
        "Uses": [each for each in uses if not each.is_test],
    }
    titles = [title for title, own in lists.items() if own]
    for count, title in enumerate(titles):
        weight = 2 if title == "Callers" else 1
        _list_edges(page, title, lists[title], (page.room - kept_free) * weight / (weight + len(titles) - count - 1))
    page.fill(body, _lines_of(target), page.room - kept_free)
    return {
        "mode": "symbol",
        "results": [
            answer_fields(call, each.source.path, each.symbol, 10 + 1 / rank)
            for rank, each in enumerate(definitions, 1)
        ],
        "callers": _fields(call, calls),
        "uses": _fields(call, uses),
        "callees": _fields(call, callees),
        "overrides": _fields(call, overrides),
        "tests": _fields(call, tests),
        "untraced": len(incoming.untraced),
        "unexamined": incoming.unexamined_files,
    }


def _with_served(names: Names, own: list[Edge], places: Iterable[tuple[str, int]], is_callee: bool) -> list[Edge]:
    """A place that the request may not read, or that lies outside the workspace, has no file in the index."""
    files = {file.path: file for file in names.sources.reader.files.values()}
    served: list[Edge] = []
    for path, line in places:
        if file := files.get(path):
            source = names.sources.of(file)
            defined = next((each for each in reversed(source.around(line)) if each.line == line), None)
            served.append(Edge(source, line, (is_callee and defined) or source.holder_at(line), "server", True))
    return _one_a_line([*served, *own])


def _one_a_line(edges: Iterable[Edge]) -> list[Edge]:
    """The files with certain ones first, and otherwise in the order given."""
    by_place: dict[tuple[int, int], Edge] = {}
    for each in sorted(edges, key=lambda each: not each.is_certain):
        by_place.setdefault((each.source.file.id, each.line), each)
    files = {file: position for position, file in enumerate(dict.fromkeys(file for file, _ in by_place))}
    return [by_place[place] for place in sorted(by_place, key=lambda place: (files[place[0]], place[1]))]


def _say_conclusion(
    call: Call, page: ExplorePage, target: Definition, incoming: Incoming, counts: Sequence[int]
) -> None:
    calls, uses, callees, tests = counts
    found = [f"{counted(calls, 'call')} of it", *([f"{counted(uses, 'use')} as a type"] if uses else [])]
    found += [f"{counted(callees, 'definition')} that it calls", f"{counted(tests, 'place')} where tests reach it"]
    page.say(f"`{short_name(target.symbol)}`, {target.symbol.kind}. Found: {', '.join(found)}.")
    if incoming.untraced:
        places = listed(f"{call.paths.name(path)}:{line}" for path, line in incoming.untraced)
        page.say(
            f"[Not traced: {counted(len(incoming.untraced), 'other call')} of that name ({places}). "
            "`lsp` incomingCalls asks a language server.]"
        )
    if incoming.unexamined_files:
        page.say(
            f"[Not examined: {counted(incoming.unexamined_files, 'further file')} with that name. `grep` lists all.]"
        )
    if not calls and not uses:
        page.say("[A use as a value, or by a string, is not traced. `grep` finds those.]")


def _say_namesakes(call: Call, page: ExplorePage, others: Sequence[Definition]) -> None:
    for count in range(min(len(others), _MAX_NAMED_OTHERS), 0, -1):
        places = (
            f"`{short_name(symbol)}` {call.paths.name(source.path)}:{symbol.line}" for source, symbol in others[:count]
        )
        more = ", ..." if count < len(others) else ""
        text = f"[Also defined: {', '.join(places)}{more}. Qualify the name, or give `constraints`, for another.]"
        if (count == 1 or len(text) < page.room / 5) and page.say(text):
            return


def _lines_of(target: Definition) -> list[int]:
    """A function's in order. Of a type, its head and its members' first lines come before the rest."""
    source, symbol = target
    comment = range(comment_above(source.path, source.lines, symbol.first_line), symbol.first_line)
    own = range(symbol.first_line, symbol.end_line + 1)
    inner = (each for each in source.symbols if each.depth == symbol.depth + 1 and each.line in own)
    members = [] if symbol.kind in FUNCTIONS else [each.line for each in inner if each.kind in FUNCTIONS]
    return [*own[:6], *comment[:4], *members, *own[6:], *comment[4:]]


def _list_edges(page: ExplorePage, title: str, edges: Sequence[Edge], share: float) -> None:
    keep_free, shown = int(page.room - share) + _LAST_LINE, 0
    if not page.say(f"{title}:"):
        return
    # A definition that calls many times is shown once, until each has been.
    firsts = {(each.source, each.symbol): each for each in reversed(edges)}
    chosen = [each for each in edges if firsts[each.source, each.symbol] is each] if len(edges) > 12 else edges
    for source, group in groupby(chosen, key=lambda each: each.source):
        section, own = page.section(source.snapshot), list(group)
        added = sum(page.add(section, each.line, _mark(title, each), keep_free=keep_free) for each in own)
        shown += added
        if added < len(own):
            break
    if shown < len(edges):
        page.say(f"[{len(edges) - shown:,} more. Raise `budget`.]")


def _mark(title: str, edge: Edge) -> str:
    basis = f"by {edge.by}" if edge.is_certain else f"unsure, by {edge.by}"
    is_named = edge.symbol and (title != "Calls" or edge.symbol.qualified != edge.symbol.name)
    lead = "" if title in ("Calls", "Overrides") else "in "
    name = [f"{lead}{short_name(edge.symbol)}"] if edge.symbol and is_named else []
    return "; ".join([*name, *([f"through {edge.through}"] if edge.through else []), basis])


def _fields(call: Call, edges: Sequence[Edge]) -> list[EdgeFields]:
    found: list[EdgeFields] = []
    for source, line, symbol, by, is_certain, through in edges[:_MAX_EDGES]:
        name = symbol.qualified if symbol else None
        found.append(
            {"path": call.paths.name(source.path), "line": line, "name": name, "by": by, "certain": is_certain}
        )
        if through:
            found[-1]["through"] = through
    return found
