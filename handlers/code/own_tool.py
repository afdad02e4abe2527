"""own_tool: what an agent must hear when it uses its own file tools or its shell."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from attrs import evolve

from ...base.errors import Refusal
from ...base.wording import listed
from ...hashline.document import document_of, line_map_between
from ...proxy.diagnostics.report import DiagnosticsReport
from ...workspace.call import Call
from ...workspace.commit.syntax_check import broken_syntax
from ...workspace.operations.change_rows import change_rows
from ...workspace.operations.reading import note_state
from ...workspace.rows import Rows
from ...workspace.settings.servers import LspSettings
from ...workspace.view.view import Snapshot
from ..replies.lsp import brief_introduced_rows, introduced_rows
from ..results.server import OwnToolResult
from ..services import Services
from ..tools.server import OwnToolParams

# A hook holds the agent up, so what a server finds later comes with a later hook or reply.
_WAIT_SECONDS = 0.03
_LAST_WAIT_SECONDS = 20
# Agents pass on only about 10,000 characters from a hook.
_MAX_ROWS, _MAX_BYTES = 80, 4000
_MAX_DIAGNOSTICS_BYTES = 5000
_NOT_YET_TOLD = "You have not yet been told this about your changes."
_USE_PILLION = "Use Pillion's `read`, and its `edit` or `replace`, which work on the editor's text."
_DIVERGED = (
    "The editor keeps the person's text, and a save would replace the disk's. Tell them, and leave the file alone."
)


def own_tool(services: Services, call: Call, params: OwnToolParams) -> OwnToolResult:
    call.rows = Rows(call.paths, call.workspace.view.revisions, _MAX_ROWS, _MAX_BYTES)
    if call.settings.lsp.edit_wait_seconds == LspSettings().edit_wait_seconds:
        call.settings = evolve(call.settings, lsp=evolve(call.settings.lsp, edit_wait_seconds=_WAIT_SECONDS))
    snapshots = _loaded(call, params.paths or ())
    match params.action:
        case "before_edit":
            return _before_edit(services, call, snapshots)
        case "after_edit":
            rows = _after_edit(services, call, snapshots)
        case "read":
            _prepare_for_edit(services, call, snapshots)
            rows = [*(row for each in snapshots for row in _unsaved_rows(call, each)), *_late_rows(services, call)]
        case "shell":
            rows = [*_shell_rows(services, call, params.text or ""), *_late_rows(services, call)]
        case "task":
            return {"text": "", "hold": services.gates.has_changes(call)}
        case "stop":
            report = services.diagnostics.settled(call, _LAST_WAIT_SECONDS)
            if report and any(item.severity == "error" for item in report.items):
                return {"text": "\n".join([_NOT_YET_TOLD, *_introduced_rows(call, report)]), "hold": True}
            rows = []
    return {"text": "\n".join(rows), "hold": False}


def _loaded(call: Call, names: Sequence[str]) -> list[Snapshot]:
    """What Pillion cannot or may not read is left to the agent's own tool."""
    snapshots: list[Snapshot] = []
    for name in names:
        with suppress(Refusal):
            snapshots.append(call.load(call.paths.for_reading(name)))
    return snapshots


def _editor_of(snapshot: Snapshot) -> str | None:
    return snapshot.editor or snapshot.withheld_by


def _before_edit(services: Services, call: Call, snapshots: list[Snapshot]) -> OwnToolResult:
    if unsaved := [each for each in snapshots if _editor_of(each)]:
        facts = "; ".join(each.conflict or f"{each.name} has unsaved changes in {each.editor}" for each in unsaved)
        can_edit = not any(each.conflict for each in unsaved)
        advice = _USE_PILLION if can_edit else "Ask the person to save or reload it first."
        text = f"{facts}. This tool would write under them, so nothing was changed. {advice}"
        return {"text": text, "hold": True}
    services.gates.await_baseline(call)
    # A sub-agent may work on after its parent has stopped.
    services.gates.end_pause(call)
    services.own_edits.expect(call, snapshots)
    _prepare_for_edit(services, call, snapshots)
    return {"text": "", "hold": False}


def _prepare_for_edit(services: Services, call: Call, snapshots: list[Snapshot]) -> None:
    for snapshot in snapshots[:1]:
        services.diagnostics.expect_change(call, snapshot.path)
        if snapshot.text:
            call.workspace.syntax.expect_edit(snapshot.path, snapshot.text)


def _after_edit(services: Services, call: Call, snapshots: list[Snapshot]) -> list[str]:
    for snapshot in snapshots:
        if snapshot.conflict:
            note_state(call, snapshot)
    if not (changes := services.own_edits.changes(call, snapshots)):
        return _late_rows(services, call)
    report = services.diagnostics.after_outside(call, changes)
    warnings = [f"Warning: {warning}." for warning in broken_syntax(call, changes, strict=False)]
    return [*warnings, *_introduced_rows(call, report)]


def _introduced_rows(call: Call, report: DiagnosticsReport) -> list[str]:
    with call.rows.trial():
        fits = len("\n".join(introduced_rows(call, report)).encode()) <= _MAX_DIAGNOSTICS_BYTES
    return introduced_rows(call, report) if fits else brief_introduced_rows(call, report, _MAX_BYTES)


def _late_rows(services: Services, call: Call) -> list[str]:
    report = services.diagnostics.late(call)
    rows = _introduced_rows(call, report) if report else []
    return ["About your earlier changes:", *rows] if rows else []


def _unsaved_rows(call: Call, snapshot: Snapshot) -> list[str]:
    if not (editor := _editor_of(snapshot)):
        return []
    heading = f"{snapshot.name} has unsaved changes in {editor}, which this read of the disk lacks."
    if not (snapshot.drafts and snapshot.text):
        return [f"{heading} Ask the person to save it before you change it."]
    saved = document_of(snapshot.disk and snapshot.disk.data, snapshot.codec)
    line_map = line_map_between(saved, snapshot.text)
    rows = change_rows(call.rows, snapshot.path, saved.lines if saved else [], snapshot.text, line_map)
    return [f"{heading} {_USE_PILLION} It differs here:", *rows]


def _shell_rows(services: Services, call: Call, text: str) -> list[str]:
    """For the unsaved files that have changed on disk, and those whose names are in a command or its output."""
    unsaved = [each for each in call.workspace.view.unsaved() if not call.paths.access.denied_by(each.path)]
    named = [each for each in unsaved if re.search(rf"(?<![\w.-]){re.escape(os.path.basename(each.path))}(?!\w)", text)]
    rows: list[str] = []
    if diverged := services.own_edits.newly_diverged(call, unsaved):
        rows.append(f"{_with_editors(call, diverged)} changed on disk under unsaved text. {_DIVERGED}")
    if named := [each for each in named if each not in diverged]:
        rows.append(
            f"This saw only the disk, and there are unsaved changes to {_with_editors(call, named)}. {_USE_PILLION}"
        )
    for snapshot in named:
        if snapshot.conflict:
            note_state(call, snapshot)
    return rows


def _with_editors(call: Call, snapshots: list[Snapshot]) -> str:
    return listed(f"{call.paths.name(each.path)} (in {each.editor})" for each in snapshots)
