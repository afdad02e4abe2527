"""grep and multi_grep."""

import re
from collections.abc import Iterable

from ...base.errors import InvalidParams
from ...base.wording import counted
from ...hashline.document import Document
from ...search.cursor import decoded
from ...search.grep.definitions import is_definition
from ...search.grep.grep import MAX_ROW_WIDTH, FileHits, Grep, Page
from ...search.grep.suggestions import matches_as_regex, near_matches
from ...search.query.fuzzy import fuzzy_tiers
from ...search.query.matcher import Matcher
from ...search.query.query import Query, check_patterns, compile_query
from ...search.scope.constraints import parse_constraints, words_of
from ...search.scope.scope import Scope
from ...workspace.call import Call
from ...workspace.operations.reading import note_state
from ...workspace.settings.files import WORKSPACE_SETTINGS
from ..replies.search import empty_scope_sentence, skipped_fields
from ..results.search import GrepResult, HitsFields, MatchFields, MatchingFileFields, NearMatchFields
from ..services import Services
from ..tools.search import GrepOptions, GrepParams, MultiGrepParams

_MAX_CONTEXT = 1000
_MAX_DEFINITIONS = _MAX_NAMED = 10
_GREP_SYNTAX = re.compile(r"\\[|<>]")


def grep(services: Services, call: Call, params: GrepParams) -> GrepResult:
    return _search(services, call, [params.pattern], "pattern", params)


def multi_grep(services: Services, call: Call, params: MultiGrepParams) -> GrepResult:
    return _search(services, call, params.patterns, "patterns", params)


def _search(services: Services, call: Call, patterns: list[str], field: str, params: GrepOptions) -> GrepResult:
    if params.context > _MAX_CONTEXT:
        raise InvalidParams(f"`context` must be at most {_MAX_CONTEXT}, not {params.context}")
    tiers = _tiers(patterns, field, params)
    words = words_of(params.constraints, "constraints")
    constraints = parse_constraints(words, call.paths, "constraints")
    identity = patterns, params.mode, params.case, params.word, params.output, words, call.paths.prefix
    start = decoded(params.cursor, identity)
    scope = services.search.scope(call, constraints, include_ignored=params.include_ignored)

    search = Grep(call, services.search.workers, scope, start, params.limit)
    page = search.page
    if params.output == "lines":
        rows, found = _lines(call, scope, search.lines(tiers, params.context))
    else:
        search.files(tiers[-1], count=params.output == "count")
        rows, found = _files(call, scope, page, count=params.output == "count", is_first=not params.cursor)

    searched = scope.count - page.skipped.unsearched_files
    cursor = page.cursor and page.cursor.encoded(identity)
    gaps = page.skipped.sentence(call.paths, found_nothing=not rows)
    if not rows and not cursor and not params.cursor:
        summary = (
            f"No matches in {counted(searched, 'file')}."
            if scope.count
            else empty_scope_sentence(scope, params.include_ignored)
        )
        rows = [f"{summary} {gaps}".rstrip()]
        advice, near = _suggestions(services, call, scope, patterns, params)
        rows += advice
        if near:
            found["near"] = near
        _note_unsaved(call, scope)
    elif gaps:
        call.note(gaps)
    _note_conflicts(call, scope)
    if page.timed_out:
        seconds = call.settings.search.time_limit_seconds
        rows.append(
            f"[Partial: the search stopped at its time limit of {seconds:g} s. Use cursor={cursor} to continue.]"
        )
    elif cursor:
        rows.append(f"[The page is full. Use cursor={cursor} to continue.]")
    return {
        "text": "\n".join(rows) or "No more matches.",
        **found,
        "cursor": cursor,
        "partial": page.timed_out,
        "searched": searched,
        **skipped_fields(call, page.skipped),
    }


def _note_unsaved(call: Call, scope: Scope) -> None:
    if unsaved := [call.paths.name(path) for path in scope.unsaved if scope.holds(path)]:
        call.note(f"Unsaved text was searched in place of the disk's for {', '.join(unsaved[:_MAX_NAMED])}.")


def _note_conflicts(call: Call, scope: Scope) -> None:
    for path, snapshot in scope.unsaved.items():
        if snapshot.conflict and scope.holds(path):
            note_state(call, snapshot)


def _tiers(patterns: list[str], field: str, params: GrepOptions) -> list[Query]:
    check_patterns(patterns, field)
    if params.mode != "fuzzy":
        return [compile_query(patterns, field, regex=params.mode == "regex", case=params.case, word=params.word)]
    tiers = list(fuzzy_tiers(patterns, case=params.case, word=params.word))
    if params.output == "lines":
        return tiers
    return [tiers[-1]._replace(matcher=Matcher(tiers[-1].matcher.expression._replace(unless=None)))]


def _lines(call: Call, scope: Scope, found: Iterable[FileHits]) -> tuple[list[str], HitsFields]:
    printed: list[str] = []
    matches: list[MatchFields] = []
    definitions: list[str] = []
    undecodable: list[str] = []
    for path, tag, source, hits, rows in found:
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
        if path in scope.unsaved:
            note_state(call, scope.unsaved[path])
        elif "\ufffd" in "".join(section) and Document(*source).has_undecodable_bytes:
            undecodable.append(name)
    if definitions:
        more = ", ..." if len(definitions) > _MAX_DEFINITIONS else ""
        printed.append(f"[Definitions: {', '.join(definitions[:_MAX_DEFINITIONS])}{more}]")
    if undecodable:
        call.note(
            f"{undecodable[0]}{' and others' if undecodable[1:] else ''}: bytes that cannot be decoded are shown as "
            f"U+FFFD. Name the codec in the `encoding` setting of {WORKSPACE_SETTINGS}."
        )
    return printed, {"matches": matches}


def _files(call: Call, scope: Scope, page: Page, *, count: bool, is_first: bool) -> tuple[list[str], HitsFields]:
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
    services: Services, call: Call, scope: Scope, patterns: list[str], params: GrepOptions
) -> tuple[list[str], list[NearMatchFields]]:
    """For a search that found nothing: rows of advice, and the near matches that they name."""
    if params.mode == "regex" and any(map(_GREP_SYNTAX.search, patterns)):
        return ["In RE2, `\\|`, `\\<` and `\\>` are plain characters. Write `|` and `\\b`."], []
    if params.mode != "literal" or not scope.count:
        return [], []
    workers = services.search.workers
    if matches_as_regex(call, workers, scope, patterns, params.case, params.word):
        return ["It was taken as literal text. As a regex it does match: use mode `regex`."], []
    near: list[NearMatchFields] = [
        {"name": name, "path": call.paths.name(path), "line": line}
        for name, path, line in near_matches(call, workers, scope, patterns)
    ]
    if not near:
        return [], []
    places = ", ".join(f"{each['name']} ({each['path']}:{each['line']})" for each in near)
    return [f"Near matches: {places}."], near
