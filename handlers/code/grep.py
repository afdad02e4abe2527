"""grep and multi_grep."""

import time
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from attrs import evolve

from ...base.errors import InvalidParams
from ...base.wording import counted, printable
from ...hashline.document import Document, with_lf
from ...hashline.notebooks.notebook import NOTEBOOK
from ...search.cursor import Cursor, decoded
from ...search.grep.definitions import is_definition
from ...search.grep.grep import MAX_ROW_WIDTH, FileHits, Grep, Page
from ...search.grep.remaining import Remaining
from ...search.grep.search_pass import SearchPass
from ...search.grep.spanning import SpanningGrep, Spans
from ...search.grep.suggestions import as_regexes, matches_as_regex, may_span_lines, near_matches
from ...search.query.fuzzy import fuzzy_tiers
from ...search.query.matcher import Matcher
from ...search.query.query import Query, check_patterns, compile_query
from ...search.scope.constraints import parse_constraints, words_of
from ...search.scope.scope import Scope
from ...search.structural.structural import Structural, languages_in
from ...workspace.call import Call
from ...workspace.operations.reading import note_state
from ...workspace.settings.files import WORKSPACE_SETTINGS
from ...workspace.view.view import Snapshot
from ..replies.search import empty_scope_sentence, folder_sentence, skipped_fields
from ..results.search import GrepResult, HitsFields, MatchFields, MatchingFileFields, NearMatchFields
from ..services import Services
from ..tools.search import GrepOptions, GrepParams, MultiGrepParams

_MAX_CONTEXT = 1000
_MAX_DEFINITIONS = _MAX_NAMED = 10


class _Filled(NamedTuple):
    """A page, with its rows and fields."""

    page: Page
    rows: list[str]
    found: HitsFields


def grep(services: Services, call: Call, params: GrepParams) -> GrepResult:
    return _search(services, call, [params.pattern], "pattern", params)


def multi_grep(services: Services, call: Call, params: MultiGrepParams) -> GrepResult:
    return _search(services, call, params.patterns, "patterns", params)


def _search(services: Services, call: Call, patterns: list[str], field: str, params: GrepOptions) -> GrepResult:
    if params.context > _MAX_CONTEXT:
        raise InvalidParams(f"`context` must be at most {_MAX_CONTEXT}, not {params.context}")
    query = _structural(services, call, patterns, field) if params.mode == "ast" else _tiers(patterns, field, params)
    words = words_of(params.constraints, "constraints")
    constraints = parse_constraints(words, call.paths, "constraints")
    identity = (
        patterns,
        params.mode,
        params.case,
        params.word,
        params.output,
        words,
        call.paths.prefix,
        params.multiline,
    )
    start = decoded(params.cursor, identity)
    scope = services.search.scope(call, constraints, include_ignored=params.include_ignored)
    if isinstance(query, Structural):
        page, rows, found = _by_structure(services, call, scope, query, start, params)
    else:
        page, rows, found = (_across_lines if params.multiline else _by_line)(
            services, call, scope, query, start, params
        )

    searched = scope.count - page.skipped.unsearched_files
    cursor = page.cursor and page.cursor.encoded(identity)
    gaps = page.skipped.sentence(call.paths, found_nothing=not rows)
    if not rows and not cursor and not params.cursor:
        summary = (
            f"No matches in {counted(searched, 'file')}."
            if scope.count
            else empty_scope_sentence(scope, params.include_ignored)
        )
        summary = " ".join(filter(None, [summary, folder_sentence(call, constraints), gaps]))
        rows = [summary, *_suggestions(services, call, scope, patterns, params, found)]
        _note_unsaved(call, scope)
        _note_notebooks(call, scope)
    elif gaps:
        call.note(gaps)
    _note_conflicts(call, scope)
    if page.timed_out:
        seconds = call.settings.search.time_limit_seconds
        rows.append(
            f"[Partial: the search stopped at its time limit of {seconds:g} s. Use cursor={cursor} to continue.]"
        )
    elif cursor:
        more = _more(page.remaining, "hit" if params.output == "lines" else "file")
        rows.append(f"[The page is full{more}. Use cursor={cursor} to continue.]")
    return {
        "text": "\n".join(rows) or "No more matches.",
        **found,
        "cursor": cursor,
        "remaining": page.remaining.hits if page.remaining and not page.timed_out else None,
        "partial": page.timed_out,
        "searched": searched,
        **skipped_fields(call, page.skipped),
    }


def _by_line(
    services: Services, call: Call, scope: Scope, tiers: list[Query], start: Cursor, params: GrepOptions
) -> _Filled:
    search = Grep(call, services.search.workers, scope, start, params.limit)
    if params.output == "lines":
        return _Filled(search.page, *_lines(call, scope, search.lines(tiers, params.context)))
    search.files(tiers[-1], count=params.output == "count")
    return _Filled(search.page, *_files(call, scope, search.page, params))


def _across_lines(
    services: Services, call: Call, scope: Scope, tiers: list[Query], start: Cursor, params: GrepOptions
) -> _Filled:
    deadline = time.monotonic() + call.settings.search.time_limit_seconds
    search_pass = SearchPass(call, services.search.workers, scope, tiers[0], start=start.path, deadline=deadline)
    with closing(search_pass.counts(1)) as counts:
        paths = [path for path, _ in counts]

    def searcher(paths: Sequence[str]) -> Generator[tuple[Snapshot, Spans]]:
        for snapshot in map(call.load, paths):
            call.check_cancelled()
            yield snapshot, search_pass.matcher.spans(printable(snapshot.text.normalised)) if snapshot.text else ()

    search = SpanningGrep(call, paths, searcher, start, params.limit, unsearched_from=search_pass.resume_at)
    filled = _spanning(call, scope, search, params)
    filled.page.skipped |= search_pass.skipped
    return filled


def _by_structure(
    services: Services, call: Call, scope: Scope, structural: Structural, start: Cursor, params: GrepOptions
) -> _Filled:
    def searcher(paths: Sequence[str]) -> Generator[tuple[Snapshot, Spans]]:
        with closing(structural.each(paths, call.load)) as found:
            yield from ((snapshot, each.spans) for snapshot, each in found)

    paths = structural.nominees(services.search.workers, scope, start.path)
    filled = _spanning(call, scope, SpanningGrep(call, paths, searcher, start, params.limit), params)
    if scope.count:
        structural.conclude(lambda: languages_in(scope))
    filled.page.skipped |= structural.skipped
    return filled


def _spanning(call: Call, scope: Scope, search: SpanningGrep, params: GrepOptions) -> _Filled:
    if params.output == "lines":
        return _Filled(search.page, *_lines(call, scope, search.lines(params.context)))
    search.files(count=params.output == "count")
    return _Filled(search.page, *_files(call, scope, search.page, params))


def _structural(services: Services, call: Call, patterns: list[str], field: str) -> Structural:
    if len(patterns) != 1:
        raise InvalidParams("mode `ast` takes one pattern. Use grep for each")
    return Structural(call, services.syntax.parsers, patterns[0], field)


def _more(remaining: Remaining | None, noun: str) -> str:
    if not (remaining and remaining.hits):
        return ""
    if remaining.is_exact:
        return f", with {counted(remaining.hits, f'more {noun}')}"
    return f", with about {counted(round(remaining.hits, min(0, 2 - len(str(remaining.hits)))), f'more {noun}')}"


def _note_notebooks(call: Call, scope: Scope) -> None:
    for table, live, _ in scope.parts:
        if live & table.ending_in(".ipynb"):
            call.note("Of notebooks only the cells' source is searched. With `raw`, read shows their outputs.")


def _note_unsaved(call: Call, scope: Scope) -> None:
    if unsaved := [call.paths.name(path) for path in scope.unsaved if scope.holds(path)]:
        call.note(f"Unsaved text was searched in place of the disk's for {', '.join(unsaved[:_MAX_NAMED])}.")


def _note_conflicts(call: Call, scope: Scope) -> None:
    for path, snapshot in scope.unsaved.items():
        if snapshot.conflict and scope.holds(path):
            note_state(call, snapshot)


def _tiers(patterns: list[str], field: str, params: GrepOptions) -> list[Query]:
    within_lines, regex = not params.multiline, params.mode == "regex"
    check_patterns(patterns, field, within_lines=within_lines)
    if params.mode != "fuzzy":
        patterns = list(map(with_lf, patterns))
        return [
            compile_query(patterns, field, regex=regex, case=params.case, word=params.word, within_lines=within_lines)
        ]
    if params.multiline:
        raise InvalidParams("`multiline` is for the modes `literal` and `regex`")
    tiers = list(fuzzy_tiers(patterns, case=params.case, word=params.word))
    if params.output == "lines":
        return tiers
    return [tiers[-1]._replace(matcher=Matcher(tiers[-1].matcher.expression._replace(unless=None)))]


def _lines(call: Call, scope: Scope, found: Iterable[FileHits]) -> tuple[list[str], HitsFields]:
    printed: list[str] = []
    matches: list[MatchFields] = []
    definitions: list[str] = []
    undecodable: list[str] = []
    access = call.paths.access
    showable = (each for each in found if not access.withholds(each.path, each.source[0]))
    for path, tag, source, hits, rows, within, ends in showable:
        name = call.paths.name(path)
        focus = {number: ranges[0][0] for number, text, ranges in hits if len(text) > MAX_ROW_WIDTH and ranges}
        section = call.rows.section(path, tag, rows, source=source, widest=MAX_ROW_WIDTH, focus=focus)
        printed += section
        for number, text, ranges in hits:
            definition = is_definition(path, text, ranges)
            match: MatchFields = {
                "path": name,
                "line": number,
                "text": text,
                "ranges": ranges,
                "definition": definition,
            }
            if number in focus:
                offset = max(0, focus[number] - MAX_ROW_WIDTH // 4)
                match["text"] = text[offset : offset + MAX_ROW_WIDTH]
                match["offset"] = offset
                match["clipped"] = True
                match["byteOffset"] = len(text[:offset].encode())
            if definition:
                definitions.append(f"{name}:{number}")
            matches.append(match)
        printed += _place(matches[-len(hits) :], within, ends, source) if within or source[1] == NOTEBOOK else ()
        if path in scope.unsaved:
            note_state(call, scope.unsaved[path])
        elif "\ufffd" in "".join(section) and Document(*source).has_undecodable_bytes:
            undecodable.append(name)
    printed += (f"[{call.paths.name(path)} matches.]" for path in sorted(access.withheld))
    # Where every hit is a definition, the list would only repeat them.
    if 0 < len(definitions) < len(matches):
        more = ", ..." if len(definitions) > _MAX_DEFINITIONS else ""
        printed.append(f"[Definitions: {', '.join(definitions[:_MAX_DEFINITIONS])}{more}]")
    if undecodable:
        call.note(
            f"{undecodable[0]}{' and others' if undecodable[1:] else ''}: bytes that cannot be decoded are shown as "
            f"U+FFFD. Name the codec in the `encoding` setting of {WORKSPACE_SETTINGS}."
        )
    return printed, {"matches": matches}


def _place(
    matches: Sequence[MatchFields], within: Sequence[str], ends: Mapping[int, int] | None, source: tuple[bytes, str]
) -> list[str]:
    """Says more of where the hits of one file lie: in their fields, and in a row that follows them."""
    lines: dict[str, list[str]] = {}
    for match, name in zip(matches, within, strict=False):
        if name:
            match["within"] = name
            lines.setdefault(name, []).append(str(match["line"]))
    if ends is not None:
        for match in matches:
            match["endLine"] = ends[match["line"]]
    if source[1] == NOTEBOOK and (notebook := Document(*source).notebook):
        for match in matches:
            match["storedLine"] = notebook.stored_line(match["line"])
    places = (
        name if len(numbers) == len(matches) else f"{name}: {', '.join(numbers)}" for name, numbers in lines.items()
    )
    return [f"[In {'; '.join(places)}]"] if lines else []


def _files(call: Call, scope: Scope, page: Page, params: GrepOptions) -> tuple[list[str], HitsFields]:
    count, is_first = params.output == "count", not params.cursor
    named = [(call.paths.name(path), lines) for path, lines in page.counts]
    for path, _ in page.counts:
        if path in scope.unsaved:
            note_state(call, scope.unsaved[path])
    if not count:
        return [name for name, _ in named], {"matches": [], "files": [{"path": name} for name, _ in named]}
    rows = [f"{name}: {lines}" for name, lines in named]
    if rows and is_first:
        totals = f"{counted(page.total_lines, 'matching line')} in {counted(page.total_files, 'file')}"
        rows.append(f"[At least {totals}.]" if page.timed_out else f"[{totals}.]")
    files: list[MatchingFileFields] = [{"path": name, "count": lines} for name, lines in named]
    return rows, {"matches": [], "files": files, "total": page.total_lines if is_first else None}


def _suggestions(
    services: Services, call: Call, scope: Scope, patterns: list[str], params: GrepOptions, found: HitsFields
) -> list[str]:
    """For a search that found nothing: rows of advice. What they name is added to `found`."""
    if params.mode not in ("literal", "regex") or not scope.count:
        return []
    workers, is_regex = services.search.workers, params.mode == "regex"
    matches = partial(matches_as_regex, call, workers, scope, case=params.case, word=params.word)
    for regexes in as_regexes(patterns, regex=is_regex):
        if matches(regexes, multiline=params.multiline):
            return _as_regex(services, call, scope, regexes, params, found, is_same=regexes == patterns)
    if not params.multiline and may_span_lines(patterns) and matches(patterns, multiline=True):
        return [f"It does match across lines: pass `multiline: true`{'' if is_regex else ', with mode `regex`'}."]
    near: list[NearMatchFields] = [
        {"name": name, "path": call.paths.name(path), "line": line}
        for name, path, line in ([] if is_regex else near_matches(call, workers, scope, patterns))
        if not call.paths.access.withholds(path)
    ]
    if not near:
        return []
    found["near"] = near
    places = ", ".join(f"{each['name']} ({each['path']}:{each['line']})" for each in near)
    return [f"Near matches: {places}."]


def _as_regex(
    services: Services,
    call: Call,
    scope: Scope,
    regexes: list[str],
    params: GrepOptions,
    found: HitsFields,
    *,
    is_same: bool,
) -> list[str]:
    """The hits stay out of `matches`, where a program would take them for those of its pattern."""
    params = evolve(params, mode="regex")
    search = _across_lines if params.multiline else _by_line
    page, rows, hits = search(services, call, scope, _tiers(regexes, "pattern", params), Cursor(), params)
    found["asRegex"] = hits["matches"]
    if is_same:
        advice = "It was taken as literal text. As a regex it does match, which mode `regex` asks for:"
    else:
        advice = (
            "In RE2, `\\|`, `\\<` and `\\>` are plain characters. With `|` and `\\b`, in mode `regex`, it does match:"
        )
    more = _more(page.remaining, "hit" if params.output == "lines" else "file")
    return [advice, *rows, *([f"[The page is full{more}. Ask for the regex to go on.]"] if page.cursor else [])]
