"""lsp."""

import os
from collections.abc import Sequence
from functools import partial

from attrs import evolve

from ...base.errors import InvalidParams, Refusal
from ...base.wording import counted, listed, printable
from ...proxy.diagnostics.breakage import assess, checked_endings
from ...proxy.diagnostics.report import DiagnosticsReport, combined, diagnose, sources_under
from ...proxy.diagnostics.unserved import may_be_code, unserved_report
from ...proxy.navigation.navigation import Answer, navigate
from ...proxy.navigation.target import Namesakes, Target, find_target
from ...proxy.refactor import code_actions
from ...proxy.refactor.formatting import format_file
from ...proxy.refactor.rename import rename
from ...workflow.gates.changes.session_changes import baseline_of_session
from ...workspace.call import Call
from ...workspace.commit.recovery import recover_if_abandoned
from ..replies.changes import checked_rows, fitting, outcome_result
from ..replies.lsp import breakage_rows, diagnostics_field, report_rows, sections
from ..replies.renames import RenameLeftovers
from ..replies.search import skipped_fields
from ..replies.servers import server_fields
from ..results.files import ChangeResult
from ..results.lsp import (
    CodeActionsResult,
    DiagnosticsResult,
    HoverResult,
    LocationFields,
    LocationsResult,
    LspResult,
    NavigationFields,
    RenameResult,
)
from ..services import Services
from ..tools.lsp import LspParams

_NOUNS = {
    "definition": "definition",
    "typeDefinition": "type definition",
    "implementation": "implementation",
    "references": "reference",
    "incomingCalls": "incoming call",
    "outgoingCalls": "outgoing call",
}
_MAX_IN_FIELD = 20_000


def lsp(services: Services, call: Call, params: LspParams) -> LspResult:
    # Even an action that ends in a commit starts by reading.
    recover_if_abandoned(call.workspace)
    call.catch_up_with_editors()
    handlers = {"diagnostics": _diagnostics, "rename": _rename, "codeAction": _code_action, "format": _format}
    return handlers.get(params.action, _navigate)(services, call, params)


def _target(services: Services, call: Call, params: LspParams) -> Target:
    return find_target(services.proxy.index, call, params.path, params.line, params.symbol)


def _text_file(call: Call, name: str | None) -> str:
    snapshot = call.load(call.paths.for_reading(name or ""))
    _ = snapshot.document
    return snapshot.path


def _diagnostics(services: Services, call: Call, params: LspParams) -> DiagnosticsResult:
    if params.path is None:
        report, rows = _broken_by_session(services, call, params.limit)
    else:
        report, rows = _all_diagnostics(services, call, params.path, params.limit)
    return {
        "text": "\n".join(rows),
        "diagnostics": diagnostics_field(call, report, dated=not params.path),
        "servers": [server_fields(launch, call.workspace.root) for launch in report.launches],
    }


def _broken_by_session(services: Services, call: Call, limit: int) -> tuple[DiagnosticsReport, list[str]]:
    proxy = services.proxy
    endings = checked_endings(proxy, call)
    changed = baseline_of_session(services.gates, call, lambda path: path.endswith(endings) or may_be_code(proxy, path))
    services.diagnostics.give_way(call)
    breakage = assess(proxy, call, changed.among(lambda path: path.endswith(endings)))
    unserved = unserved_report(proxy, call, changed)
    for remark in breakage.outside:
        call.note(f"Not examined: {remark}.")
    if not (breakage.report.launches or breakage.report.reasons):
        text = "This session has changed no file that a server checks, so none was checked. Give a `path`."
        text = f"Nothing was checked: {unserved.reasons[0]}." if unserved else text
        return DiagnosticsReport("unconfirmed", reasons=[text]), [text]
    if breakage.report.state == "fresh":
        services.diagnostics.forget_all(call)
    if unserved:
        state, reasons = combined([breakage.report, unserved]).state, [*breakage.report.reasons, *unserved.reasons]
        breakage.report = evolve(breakage.report, state=state, reasons=reasons)
    return breakage.report, breakage_rows(call, breakage, limit)


def _all_diagnostics(services: Services, call: Call, name: str, limit: int) -> tuple[DiagnosticsReport, list[str]]:
    path, proxy = call.paths.for_reading(name), services.proxy
    if os.path.isdir(os.path.join(call.workspace.root, path)):
        folder = call.paths.name(path) or "."
        paths = sources_under(proxy, call, path)
        if not paths:
            raise Refusal("no_server", f"{folder} holds no source file for a language server, ignored ones aside.")
        subject = f"{counted(len(paths), 'file')} in {folder}"
    else:
        paths = [_text_file(call, name)]
        subject = call.paths.name(paths[0])
    report = diagnose(proxy, call, paths)
    if unread := [path for path in paths if not proxy.index.document_if_any(call, path)]:
        reason = f"{listed(map(call.paths.name, unread))} cannot be read as text"
        report = combined([report, DiagnosticsReport("unconfirmed", reasons=[reason])])
    if report.state == "fresh":
        services.diagnostics.forget(call, paths)
    return report, report_rows(call, report, subject, limit)


def _navigate(services: Services, call: Call, params: LspParams) -> LocationsResult | HoverResult:
    answer = _without_hidden(call, navigate(services.proxy, call, params.action, _target(services, call, params)))
    if params.action == "hover" and call.paths.access.hides_any:
        # It would quote the definition.
        for each in navigate(services.proxy, call, "definition", _target(services, call, params)).found.locations:
            call.paths.access.check_reading(each.path, f"the definition of `{answer.spot.name}`")
    locations, text = answer.found
    fields: NavigationFields = {
        "server": server_fields(answer.launch, call.workspace.root),
        "complete": not answer.doubts,
    }
    if answer.skipped is not None:
        fields = {**fields, **skipped_fields(call, answer.skipped)}
    if params.action == "hover":
        hover = printable(text)
        clipped = f"{hover[: call.max_bytes]}…" if len(hover) > call.max_bytes else hover
        return {**fields, "hover": hover, "text": _answer_text(call, answer, "hover", [clipped] if hover else [])}
    noun = _NOUNS[params.action]
    places = _places_field(call, [(each.path, each.line) for each in locations])
    files = counted(len({each.path for each in locations}), "file")
    names = f": {printable(text[:1000])}" if text else ""
    heading = f"{counted(len(locations), noun)} of `{answer.spot.name}` in {files}{names}."
    rows = [heading, *_location_rows(services, call, answer, params.limit)] if locations else []
    return {**fields, "locations": places, "text": _answer_text(call, answer, noun, rows)}


def _without_hidden(call: Call, answer: Answer) -> Answer:
    locations = answer.found.locations
    shown = [each for each in locations if not call.paths.access.hidden_by(each.path)]
    if len(shown) == len(locations):
        return answer
    doubt = f"it leaves out {counted(len(locations) - len(shown), 'place')} in files that you may not read"
    return evolve(answer, found=answer.found._replace(locations=shown, text=""), doubts=[*answer.doubts, doubt])


def _answer_text(call: Call, answer: Answer, noun: str, rows: list[str]) -> str:
    if not rows:
        spot = answer.spot
        subject = f"`{spot.name}` at {call.paths.name(spot.path)}:{spot.line}"
        rows = [f"{answer.launch.describe(call.workspace.root)} has no {noun} for {subject}."]
    return "\n".join([*rows, *(f"[This may be incomplete: {doubt}.]" for doubt in answer.doubts)])


def _location_rows(services: Services, call: Call, answer: Answer, limit: int) -> list[str]:
    places = list(dict.fromkeys((each.path, each.line, each.is_file) for each in answer.found.locations))
    by_file: dict[tuple[str, bool], list[int]] = {}
    for path, line, is_file in places[:limit]:
        by_file.setdefault((path, is_file), []).append(line)
    rows: list[str] = []
    left = len(places)
    for (path, is_file), lines in by_file.items():
        document = answer.documents.get(path) or services.proxy.index.document_if_any(call, path) if is_file else None
        there = [line for line in lines if document and line <= len(document.lines)]
        printed, count = sections(call, [(path, document, there)], limit) if document else (list[str](), 0)
        name = call.paths.name(path) if is_file else printable(path)
        rows += printed + [f"[{name}:{line} cannot be shown.]" for line in lines[len(there) :]]
        left -= count + len(lines) - len(there)
    if left > 0:
        rows.append(f"[{counted(left, 'more line')}. Raise `limit`, or see `locations`.]")
    return rows


def _places_field(call: Call, places: Sequence[tuple[str, int]]) -> list[LocationFields]:
    if len(places) > _MAX_IN_FIELD:
        call.note(f"The result's list is cut after {_MAX_IN_FIELD:,} entries.")
    return [
        {"path": path if "://" in path else call.paths.name(path), "line": line}
        for path, line in places[:_MAX_IN_FIELD]
    ]


def _rename(services: Services, call: Call, params: LspParams) -> RenameResult:
    try:
        target, namesakes = _target(services, call, params), None
    except Namesakes as refusal:
        if not refusal.methods:
            raise
        target, namesakes = refusal.methods[0], refusal
    renamed = rename(services.proxy, call, target, params.new_name or "", dry_run=params.dry_run, namesakes=namesakes)
    changes = renamed.outcome.changes
    summary = f"`{target.name}` to `{params.new_name}` in {counted(len(changes), 'file')}"
    if renamed.outcome.commit:
        heading = f"Renamed {summary}."
        rows = partial(checked_rows, call, renamed.outcome, params.limit)
    else:
        heading = f"Dry run: nothing was changed. This would rename {summary}."
        rows = [fitting("".join(change.diff() for change in changes), call.max_bytes)]
    left = RenameLeftovers(call, renamed, target.name, params.new_name or "")
    leftovers = partial(left.rows, params.limit)
    places = [(each.path, line) for each in renamed.leftovers for line in each.lines]
    locations = _places_field(call, places)
    return {
        **outcome_result(services, call, renamed.outcome, rows, summary=[heading], findings=leftovers, is_patient=True),
        "leftovers": locations,
        "inDoubt": _places_field(call, left.in_doubt[:_MAX_IN_FIELD]),
        "server": server_fields(renamed.launch, call.workspace.root),
        **skipped_fields(call, renamed.skipped),
    }


def _format(services: Services, call: Call, params: LspParams) -> ChangeResult:
    outcome = format_file(services.proxy, call, _text_file(call, params.path), dry_run=params.dry_run)
    return outcome_result(services, call, outcome)


def _code_action(services: Services, call: Call, params: LspParams) -> CodeActionsResult | ChangeResult:
    if params.path is None and not params.symbol:
        raise InvalidParams("`path` or `symbol` is required for codeAction")
    if params.dry_run and not params.title:
        raise InvalidParams("`dryRun` needs the `title` of the code action to try")
    target = _target(services, call, params) if params.symbol else None
    place = services.proxy, call, target.path if target else _text_file(call, params.path), params.line, target
    if params.title:
        return outcome_result(services, call, code_actions.apply_action(*place, params.title, dry_run=params.dry_run))
    offers = code_actions.list_actions(*place)
    rows = [
        printable(f"- {offer.title} [{offer.kind}]" if offer.kind else f"- {offer.title}")
        for offer in offers[: params.limit]
    ]
    heading = f"{counted(len(offers), 'code action')}. To apply one, ask again with its `title`."
    return {
        "text": "\n".join([heading, *rows]) if offers else "The server offers no code action there.",
        "actions": [{"title": offer.title, "kind": offer.kind} for offer in offers],
    }
