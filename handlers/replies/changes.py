"""The reply to any change, whichever tool made it."""

from typing import cast

from ...base.limits import REPLY_BYTES
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ...workspace.commit.journal import kind_of
from ...workspace.commit.transaction import Outcome
from ...workspace.operations.change_rows import change_rows
from ..results.files import ChangedFileFields, ChangeKind, ChangeResult
from ..services import Services
from .lsp import diagnostics_field, introduced_rows

_MAX_WARNINGS = 20
# Even with every character escaped, this leaves a commit's reply under the limit for a message.
_MAX_DIFF_CHARACTERS = 8 * 2**20


def outcome_result(services: Services, call: Call, outcome: Outcome, rows: list[str] | None = None) -> ChangeResult:
    """`rows` stands in for the usual rows around each change."""
    diff = "".join(change.diff() for change in outcome.changes if change.differs)
    if rows is None:
        rows = _committed_rows(call, outcome) if outcome.commit else _dry_run_rows(outcome)
    if len(diff) > _MAX_DIFF_CHARACTERS and outcome.commit:
        diff = None
        call.note("The `diff` field is left out for its size.")
    rows += [f"Warning: {warning}." for warning in outcome.warnings[:_MAX_WARNINGS]]
    if (more := len(outcome.warnings) - _MAX_WARNINGS) > 0:
        rows.append(f"[{more} more warnings.]")
    report = services.diagnostics.after(call, outcome.changes, outcome.commit and outcome.commit.id)
    if outcome.commit:
        rows += introduced_rows(call, report)
        for change in outcome.changes:
            if editor := change.before.editor:
                call.note(f"{change.before.name} was changed in {editor} and is unsaved; the disk is untouched.")
        rows.append(f"[Commit {outcome.commit.id}.]")
    return {
        "text": "\n".join(rows),
        "files": [_file_fields(call, change) for change in outcome.changes],
        "commit": outcome.commit and outcome.commit.id,
        "diff": diff,
        "warnings": outcome.warnings,
        "diagnostics": diagnostics_field(call, report),
    }


def fitting(diff: str) -> str:
    if len(diff) <= REPLY_BYTES:
        return diff.removesuffix("\n")
    return diff[: diff.rfind("\n", 0, REPLY_BYTES) + 1] + "[The diff is cut here. The JSON result is whole.]"


def _dry_run_rows(outcome: Outcome) -> list[str]:
    diff = "".join(change.diff(readable=True) for change in outcome.changes if change.differs)
    return ["Dry run: nothing was changed.", fitting(diff)]


def _committed_rows(call: Call, outcome: Outcome) -> list[str]:
    rows: list[str] = []
    for change in outcome.changes:
        before, name = change.before, call.paths.name(change.path)
        if change.moved_to is not None:
            rows.append(f"Moved {before.name} to {name}.")
        if change.document is None:
            rows.append(f"Removed {name}." if change.after is None else f"Wrote {name}, which is not text.")
        elif before.text is None:
            rows += call.rows.header(change.path, change.document), f"Created {name}."
        else:
            rows += change_rows(call.rows, change.path, before.text.lines, change.document, change.line_map)
    return rows


def _file_fields(call: Call, change: Change) -> ChangedFileFields:
    return {
        "path": call.paths.name(change.path),
        "tag": change.document and change.document.tag,
        "kind": cast(ChangeKind, kind_of(change)),
        "movedFrom": None if change.moved_to is None else change.before.name,
        "unsaved": change.in_buffer,
    }
