"""Locations and diagnostics as text."""

from collections.abc import Mapping, Sequence
from typing import cast

from ...base.wording import counted, first_rows, one_line, printable
from ...hashline.document import Document
from ...hashline.ranges import Ranges
from ...proxy.diagnostics.breakage import Breakage
from ...proxy.diagnostics.fetching import Diagnostic
from ...proxy.diagnostics.report import DiagnosticsReport
from ...workspace.call import Call
from ..results.common import CommonFields, DiagnosticFields, DiagnosticsFields, Severity
from ..services import Services
from ..tools.tool import Tool

_MAX_INTRODUCED = 20
# Older diagnostics are shown only if they are this few. Of more, a sample would say nothing about the change.
_MAX_OLDER = 2
# The share of `limit` for those that are only perhaps new. With a dependency missing, there are hundreds.
_PERHAPS_NEW_DIVISOR = 10
# Late diagnostics join a reply about something else.
_LATE_CHARACTERS = 1000
_MAX_ITEMS = 2000
_IS_NEW = {"new": True, "unknown": None, "old": False, None: None}
_HEADINGS = {
    "new": "New since this session's changes",
    "unknown": "Perhaps new",
    "old": "Older, in the files that this session changed",
}
_DOUBTS = {"pending": "Diagnostics are pending", "unconfirmed": "Unconfirmed", "failed": "Diagnostics failed"}


def sections(call: Call, places: Sequence[tuple[str, Document, Sequence[int]]], limit: int) -> tuple[list[str], int]:
    """At most `limit` rows, and how many that was."""
    printed: list[str] = []
    count = 0
    for path, document, lines in places:
        if rows := call.rows.scattered(path, document, lines[: limit - count]):
            printed += rows
            count += len(rows) - 1
    return printed, count


def diagnostics_field(call: Call, report: DiagnosticsReport, *, dated: bool = False) -> DiagnosticsFields:
    """With `dated`, each item says whether it is new."""
    items = [_diagnostic_fields(call, item, dated=dated) for item in report.items[:_MAX_ITEMS]]
    fields: DiagnosticsFields = {"state": report.state, "items": items}
    if len(report.items) > len(items):
        fields["omitted"] = len(report.items) - len(items)
    if report.reasons:
        fields["reason"] = "; ".join(report.reasons)
    return fields


def _diagnostic_fields(call: Call, item: Diagnostic, *, dated: bool) -> DiagnosticFields:
    fields: DiagnosticFields = {
        "path": call.paths.name(item.path),
        "line": item.line,
        "severity": cast(Severity, item.severity),
        "message": call.paths.access.quotable(item.path, item.message),
        "code": item.code or None,
    }
    if dated:
        fields["new"] = _IS_NEW[item.age]
    return fields


def introduced_rows(call: Call, report: DiagnosticsReport) -> list[str]:
    """For the reply to a change."""
    if report.state == "no_server":
        return []
    if not report.items:
        return [f"[{_introduced_summary(report)}]"]
    return [_introduced_summary(report), *_listed(call, report, _MAX_INTRODUCED)]


def brief_introduced_rows(call: Call, report: DiagnosticsReport, room: int) -> list[str]:
    """The same in at most `room` characters, without the lines themselves."""
    if report.state == "no_server":
        return []
    summary = one_line(_introduced_summary(report), room // 2)
    lines = [one_line(_line(call, item), room // 4) for item in report.items]
    return [summary if lines else f"[{summary}]", *first_rows(lines, room - len(summary) - 30, "diagnostic")]


def late_fields(services: Services, tool: Tool, call: Call, reply: Mapping[str, object]) -> CommonFields:
    """Diagnostics that missed their change's reply join the next one that a model reads."""
    # A commit's reply has them already, and in any other they are notes, so that its rows stay its own.
    if not tool.for_models or reply.get("commit"):
        return {}
    report = services.diagnostics.late(call)
    if report is None:
        return {}
    # `lsp diagnostics` has just given its own doubts.
    if report.items or "diagnostics" not in reply or report.state == "fresh":
        call.note(f"About your earlier changes: {_introduced_summary(report)}")
    room = _LATE_CHARACTERS
    for position, item in enumerate(report.items):
        if room < 0:
            call.note(f"{len(report.items) - position} more. `lsp` `diagnostics` lists them.")
            break
        call.note(line := _line(call, item))
        room -= len(line)
    fields = diagnostics_field(call, report)
    return {"lateDiagnostics": fields} if "diagnostics" in reply else {"diagnostics": fields}


def report_rows(call: Call, report: DiagnosticsReport, files: str, limit: int) -> list[str]:
    if report.state == "no_server":
        return [f"{'; '.join(report.reasons)}."]
    servers = ", ".join(launch.describe(call.workspace.root) for launch in report.launches)
    rows = [] if report.state == "fresh" else [_doubt(report)]
    if report.items:
        return [
            *rows,
            f"{counted(len(report.items), 'diagnostic')} in {files}, from {servers}:",
            *_listed(call, report, limit),
        ]
    if rows:
        return [*rows, f"Nothing was reported for {files}, which does not show that all is well."]
    return [f"No diagnostics in {files}, from {servers}."]


def breakage_rows(call: Call, breakage: Breakage, limit: int) -> list[str]:
    """What the session broke, and then the rest."""
    report = breakage.report
    if report.state == "no_server":
        return [f"{'; '.join(report.reasons)}."]
    servers = ", ".join(launch.describe(call.workspace.root) for launch in report.launches)
    files = f"{counted(len(breakage.checked), 'checked file')} that this session's changes can reach"
    rows = [] if report.state == "fresh" else [_doubt(report)]
    if count := sum(item.age != "old" for item in report.items):
        rows.append(f"{counted(count, 'diagnostic')} to look at in {files}, from {servers}.")
    elif rows:
        rows.append("Nothing new was reported, which does not show that all is well.")
    else:
        rows.append(f"No new diagnostics in {files}, from {servers}.")
    new, perhaps, older = ([item for item in report.items if item.age == age] for age in _HEADINGS)
    recent = [*new, *perhaps[: max(1, limit // _PERHAPS_NEW_DIVISOR)]][:limit]
    sample = older[: limit - len(recent)] if len(older) <= _MAX_OLDER else []
    for age, heading in _HEADINGS.items():
        if lines := [_line(call, item) for item in (*recent, *sample) if item.age == age]:
            rows += f"{heading}:", *lines
    if count > len(recent):
        rows.append(f"[{count - len(recent)} more. A higher `limit` lists them.]")
    if len(older) > len(sample):
        rows.append(f"[Not shown: {len(older) - len(sample):,} older. Give a `path` for all of a file's.]")
    if about_older := breakage.about_older("session"):
        rows.append(f"[{about_older}.]")
    return rows + _unshown_rows(call, recent, report.documents)


def _introduced_summary(report: DiagnosticsReport) -> str:
    servers = ", ".join(dict.fromkeys(launch.kind.name for launch in report.launches))
    doubt = "" if report.state == "fresh" else f"{_doubt(report)} "
    if report.state == "pending":
        doubt += "They will come with a later reply. "
    elif (
        report.state == "unconfirmed"
        and report.launches
        and all(each.kind.diagnostics == "push" for each in report.launches)
    ):
        doubt += "Only a build can confirm it. "
    unsure = sum(item.age == "unknown" for item in report.items)
    if unsure:
        certain = counted(len(report.items) - unsure, "new diagnostic")
        return f"{doubt}{certain}, and {unsure:,} that may be older ({servers}):"
    if report.items:
        return f"{doubt}{counted(len(report.items), 'new diagnostic')} ({servers}):"
    files = counted(len(report.documents), "checked file")
    if report.state == "unconfirmed" and report.documents:
        return f"{doubt}Nothing new was reported for {counted(len(report.documents), 'file')}."
    mended = f", and {counted(report.mended, 'error')} fewer" if report.mended else ""
    return doubt.strip() or f"No new diagnostics ({servers}) in {files}{mended}."


def _doubt(report: DiagnosticsReport) -> str:
    return f"{_DOUBTS[report.state]}: {'; '.join(report.reasons)}."


def _listed(call: Call, report: DiagnosticsReport, limit: int) -> list[str]:
    items = report.items[:limit]
    rows = [_line(call, item) for item in items]
    if more := len(report.items) - len(items):
        rows.append(f"[{more} more. `lsp` `diagnostics` with a higher `limit` lists them.]")
    return rows + _unshown_rows(call, items, report.documents)


def _line(call: Call, item: Diagnostic) -> str:
    code = f" [{item.code}]" if item.code else ""
    message = call.paths.access.quotable(item.path, item.message)
    return printable(f"{call.paths.name(item.path)}:{item.line}: {item.severity}: {message}{code}")


def _unshown_rows(call: Call, items: Sequence[Diagnostic], documents: Mapping[str, Document]) -> list[str]:
    """The lines themselves, so that they can be mended without a read."""
    shown = {(path, tag): ranges for path, tag, ranges in call.rows.shown}
    rows: list[str] = []
    for path in dict.fromkeys(item.path for item in items if item.path in documents):
        seen = shown.get((path, documents[path].tag), Ranges())
        lines = [item.line for item in items if item.path == path and not seen.covers(item.line, item.line)]
        rows += call.rows.scattered(path, documents[path], lines)
    return rows
