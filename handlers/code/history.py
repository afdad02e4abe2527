"""history and undo."""

import os
from datetime import datetime
from typing import cast

from ...base.errors import InvalidParams, Refusal
from ...base.wording import counted, printable
from ...hashline.diff import file_diff
from ...hashline.document import Document, line_map_between
from ...hashline.notebooks.notebook import NOTEBOOK
from ...workspace.call import Call
from ...workspace.commit.journal import MAX_COMMITS, CommitRecord, FileRecord
from ...workspace.operations import undoing
from ...workspace.operations.net_change import plan_revert
from ...workspace.operations.planning import carry_out
from ..replies.changes import fitting, outcome_result
from ..results.files import ChangeKind, CommitFields, HistoryResult, UndoResult
from ..services import Services
from ..tools.files import HistoryParams, UndoParams

_MAX_FILES_NAMED = 5


def undo(services: Services, call: Call, params: UndoParams) -> UndoResult:
    if params.path:
        return _revert(services, call, params, params.path)
    if params.of:
        raise InvalidParams("`of` needs a `path`")
    entry, outcome = undoing.undo(call, params.id, dry_run=params.dry_run)
    if outcome.commit:
        call.note(f"This undid commit {entry.id} ({entry.tool} by {entry.session}).")
    return {**outcome_result(services, call, outcome), "undone": entry.id}


def _revert(services: Services, call: Call, params: UndoParams, name: str) -> UndoResult:
    if params.id is not None:
        raise InvalidParams("give either `id` or `path`")
    if not params.of:
        undoing.check_own_session(call, "its changes to that file", "Name the session with --session")
    session, commits = params.of or call.session.name, list[int]()
    outcome = carry_out(
        call, lambda pending: commits.append(plan_revert(call, pending, session, name)), dry_run=params.dry_run
    )
    if outcome.commit:
        call.note(f"This took back what session {session} changed in {name}.")
    return {**outcome_result(services, call, outcome), "undone": commits[-1]}


def history(services: Services, call: Call, params: HistoryParams) -> HistoryResult:
    journal = services.workspace.journal
    if params.id is None:
        if params.path is not None:
            raise InvalidParams("`path` needs the `id` of a commit")
        entries = journal.latest(min(params.limit, MAX_COMMITS))
    elif entry := journal.record(params.id):
        entries = [entry]
    else:
        raise Refusal("not_found", f"There is no commit {params.id}. Without `id`, those that are kept are listed.")
    commits = [(entry, journal.files(entry)) for entry in entries]
    text = "\n".join(_summary(call, *commit) for commit in commits) or "No commits yet."
    fields = [_commit_fields(call, *commit) for commit in commits]
    if params.id is None:
        return {"text": text, "commits": fields}
    entry, files = commits[0]
    if params.path is None:
        versions = ((file, journal.contents(entry, file)) for file in files)
        readable = [(file, sides) for file, sides in versions if not _hidden_by(call, file, sides)]
        if len(readable) < len(files):
            call.note(f"Left out: {counted(len(files) - len(readable), 'file')} that you may not read.")
        diff = "".join(_diff(file, *sides) for file, sides in readable)
        return {"text": f"{text}\n{fitting(diff, call.max_bytes)}", "commits": fields, "diff": diff}
    file = _file_named(call, entry, files, params.path)
    old, new = journal.contents(entry, file)
    call.paths.access.note_versions(file.path, old, new)
    for path in (file.path, file.final_path):
        call.paths.access.check_reading(path, params.path)
        call.paths.access.check_showing(path)
    return {
        "text": f"{text}\n{fitting(_diff(file, old, new), call.max_bytes)}",
        "commits": fields,
        "before": _text_of(old, file.old_tag, file.codec),
        "after": _text_of(new, file.new_tag, file.codec),
    }


def _hidden_by(call: Call, file: FileRecord, sides: tuple[bytes | None, bytes | None]) -> str | None:
    call.paths.access.note_versions(file.path, *sides)
    return call.paths.access.hidden_by(file.path) or call.paths.access.hidden_by(file.final_path)


def _file_named(call: Call, entry: CommitRecord, files: list[FileRecord], name: str) -> FileRecord:
    wanted = os.path.normpath(call.paths.absolute(name))
    file = next((each for each in files if os.path.join(call.paths.root, each.final_path) == wanted), None)
    if file is None:
        raise Refusal("not_found", f"Commit {entry.id} did not change {name}. Without `path`, its files are listed.")
    return file


def _text_of(data: bytes | None, tag: str | None, codec: str) -> str | None:
    """What is not text has no tag."""
    return None if data is None or tag is None else printable(Document(data, codec).stored.text)


def _summary(call: Call, entry: CommitRecord, files: list[FileRecord]) -> str:
    names = [
        call.paths.name(file.final_path) + ("" if file.kind == "changed" else f" ({file.kind})")
        for file in files[:_MAX_FILES_NAMED]
    ]
    if len(files) > len(names):
        names.append(f"and {len(files) - len(names)} more")
    tool = entry.tool if entry.undoes is None else f"undo of {entry.undoes}"
    undone = "" if entry.undone_by is None else f" [undone by {entry.undone_by}]"
    when = datetime.fromtimestamp(entry.time).strftime("%Y-%m-%d %H:%M:%S")
    return f"{entry.id}  {when}  {entry.session}  {tool}  {', '.join(names)}{undone}"


def _commit_fields(call: Call, entry: CommitRecord, files: list[FileRecord]) -> CommitFields:
    return {
        "id": entry.id,
        "session": entry.session,
        "tool": entry.tool,
        "time": datetime.fromtimestamp(entry.time).astimezone().isoformat(timespec="seconds"),
        "undoes": entry.undoes,
        "undoneBy": entry.undone_by,
        "files": [
            {
                "path": call.paths.name(file.final_path),
                "kind": cast(ChangeKind, file.kind),
                "movedFrom": None if file.moved_to is None else call.paths.name(file.path),
            }
            for file in files
        ],
    }


def _diff(file: FileRecord, old: bytes | None, new: bytes | None) -> str:
    line_map = file.line_map
    if file.codec == NOTEBOOK and old and new and file.old_tag and file.new_tag:
        line_map = line_map_between(Document(old), Document(new))
    return file_diff((file.path, old), (file.final_path, new), file.mode, line_map, file.new_mode)
