"""read, edit, write, apply and restore."""

from ...base.errors import Refusal
from ...base.wording import counted
from ...workspace.call import Call
from ...workspace.operations import editing, reading, writing
from ..replies.changes import outcome_result
from ..results.files import ChangeResult, ReadResult, RestoreResult
from ..services import Services
from ..tools.files import ApplyParams, EditParams, ReadParams, RestoreParams, WriteParams
from .symbols import symbol_span


def read(services: Services, call: Call, params: ReadParams) -> ReadResult:
    snapshot = call.load(call.paths.for_reading(params.path))
    document = snapshot.document
    lines = call.paths.plain(params.path).lines
    if lines and (lines.first < 1 or (lines.last is not None and lines.last < lines.first)):
        raise Refusal("bad_range", f"{params.path} names no lines: they count from 1, and the first comes first.")
    if params.symbol is None:
        start, end = lines or (1, None)
    else:
        start, end = symbol_span(services, call, snapshot, params.symbol, params.offset or (lines and lines.first))
    if lines and end is not None:
        if (params.offset or start) > end:
            raise Refusal("bad_range", f"offset {params.offset} is past the lines that {params.path} names.")
        end = min(end, len(document.lines))
    first = params.offset or start
    last = min(filter(None, (end, params.limit and first + params.limit - 1)), default=None)
    text = reading.show(call, snapshot, first, last, end)
    services.workspace.syntax.expect_edit(snapshot.path, document)
    return {
        "text": text,
        "path": snapshot.name,
        "tag": document.tag,
        "lineCount": len(document.lines),
        "unsaved": snapshot.editor is not None,
    }


def edit(services: Services, call: Call, params: EditParams) -> ChangeResult:
    outcome = editing.edit(call, params.input, dry_run=params.dry_run, rebase=params.rebase, strict=params.strict)
    return outcome_result(services, call, outcome)


def apply(services: Services, call: Call, params: ApplyParams) -> ChangeResult:
    outcome = editing.edit(call, params.input, dry_run=params.dry_run, check_seen=False)
    return outcome_result(services, call, outcome)


def write(services: Services, call: Call, params: WriteParams) -> ChangeResult:
    outcome = writing.write(call, params.path, params.content, force=params.force)
    (change,) = outcome.changes
    assert change.document
    old = change.before.text
    replaced = f", in place of {len(old.lines)}" if old else ""
    wrote = f"Wrote {counted(len(change.document.lines), 'line')}{replaced}."
    summary = wrote if outcome.commit else "The file already has this content."
    return outcome_result(services, call, outcome, rows=[call.rows.header(change.path, change.document), summary])


def restore(_: Services, call: Call, params: RestoreParams) -> RestoreResult:
    kept = reading.restore(call, [(entry.path, entry.tag, entry.ranges) for entry in params.shown])
    return {"text": f"Restored {kept} of {len(params.shown)} entries.", "restored": kept}
