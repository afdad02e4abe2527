"""The reply to any change, whichever tool made it. A large one is summed up."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import cast

from ...base.limits import BRIEF_CHARACTERS
from ...base.wording import counted, first_rows, listed
from ...hashline.document import Document
from ...proxy.diagnostics.report import DiagnosticsReport
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ...workspace.commit.journal import kind_of
from ...workspace.commit.transaction import Outcome
from ...workspace.operations.change_rows import CONTEXT, change_rows
from ..results.files import ChangedFileFields, ChangeKind, ChangeResult
from ..services import Services
from .lsp import brief_introduced_rows, diagnostics_field, introduced_rows, sections

# Even with every character escaped, this leaves a commit's reply under the limit for a message.
_MAX_DIFF_CHARACTERS = 8 * 2**20
# More files than this cannot fit in a reply that is not brief.
_MAX_FILES = 100
_SAMPLE_FILES = 4
# A change of more places than this is shown without the lines around them.
_MAX_PLACES_IN_CONTEXT = 5
# The places of a sweep are alike, so a brief reply shows few.
_SWEEP_CHARACTERS = 1600
_MAX_CHECKED_ROWS = 16
# What a brief reply gives at most to its warnings, and to its diagnostics.
_PART_CHARACTERS = 900
# What a tool has found that is left to do. It is worth more than samples of what is done.
_FINDINGS_CHARACTERS = 2000
# For the closing rows, and the notes that `Call.finish` may add.
_RESERVE_CHARACTERS = 300
_DRY_RUN = "Dry run: nothing was changed."

# Prints rows, when it is called: to print a row makes it seen.
Printer = Callable[[], Sequence[str]]


def outcome_result(
    services: Services,
    call: Call,
    outcome: Outcome,
    rows: Sequence[str] | Printer | None = None,
    *,
    summary: Sequence[str] = (),
    findings: Callable[[int], Sequence[str]] = lambda _: (),
    is_patient: bool = False,
) -> ChangeResult:
    """`rows` stands in for the usual rows around each change. Any reply starts with the `summary`.

    `findings` prints what else the tool has to show, in at most the characters that it is given.
    With `is_patient` the reply waits longer for its diagnostics.
    """
    diff = "".join(change.diff() for change in outcome.changes if change.differs)
    if len(diff) > _MAX_DIFF_CHARACTERS and outcome.commit:
        diff = None
        call.note("The `diff` field is left out for its size.")
    report = services.diagnostics.after(
        call, outcome.changes, outcome.commit and outcome.commit.id, is_patient=is_patient
    )
    _note_unsaved(call, outcome)

    def in_full() -> list[str]:
        body = rows() if callable(rows) else _usual_rows(call, outcome) if rows is None else rows
        ending = [*introduced_rows(call, report), f"[Commit {outcome.commit.id}.]"] if outcome.commit else []
        body = [row for row in body if row not in summary]
        return [*summary, *findings(_FINDINGS_CHARACTERS), *body, *_warning_rows(outcome), *ending]

    with call.rows.trial():
        fits = len(outcome.changes) <= _MAX_FILES and _length(in_full()) + call.notes_length <= BRIEF_CHARACTERS
    return {
        "text": "\n".join(in_full() if fits else _in_brief(call, outcome, report, summary, findings)),
        "files": [_file_fields(call, change) for change in outcome.changes],
        "commit": outcome.commit and outcome.commit.id,
        "diff": diff,
        "warnings": outcome.warnings,
        "diagnostics": diagnostics_field(call, report),
    }


def checked_rows(call: Call, outcome: Outcome, limit: int = _MAX_CHECKED_ROWS) -> list[str]:
    """For changes that nobody wrote by hand, such as a rename's: only the new lines, or else each file's first."""
    rows: list[str] = []
    places: list[tuple[str, Document, list[int]]] = []
    lineless: list[str] = []
    for change in outcome.changes:
        if change.moved_to is not None:
            rows.append(f"Moved {change.before.name} to {call.paths.name(change.path)}.")
        if not change.document:
            continue
        if lines := [line + 1 for each in change.line_map.regions for line in range(each.new_start, each.new_end)]:
            places.append((change.path, change.document, lines))
        else:
            removed = sum(each.removed for each in change.splices)
            lineless.append(call.rows.header(change.path, change.document))
            lineless += [f"[{counted(removed, 'line')} removed.]"] if removed else []
    total, limit = sum(len(lines) for _, _, lines in places), min(limit, _MAX_CHECKED_ROWS)
    printed, count = sections(call, places if total <= limit else [(*each[:2], each[2][:1]) for each in places], limit)
    rows += printed + lineless
    if others := listed(call.paths.name(path) for path, _, _ in places[limit:]):
        rows.append(f"Also: {others}.")
    if total > count and outcome.commit:
        rows.append(
            f"[{counted(total - count, 'more changed line')}. `pillion history {outcome.commit.id}` shows all.]"
        )
    return rows


def fitting(diff: str, room: int) -> str:
    if len(diff) <= room:
        return diff.removesuffix("\n")
    return diff[: diff.rfind("\n", 0, room) + 1] + "[The diff is cut here. The JSON result is whole.]"


def _in_brief(
    call: Call,
    outcome: Outcome,
    report: DiagnosticsReport,
    summary: Sequence[str],
    findings: Callable[[int], Sequence[str]],
) -> list[str]:
    head = [*first_rows(summary, _PART_CHARACTERS, "line"), _totals(outcome)]
    head += first_rows(_warning_rows(outcome), _PART_CHARACTERS, "warning")
    if outcome.commit:
        head += brief_introduced_rows(call, report, _PART_CHARACTERS)
        ending = f"[Commit {outcome.commit.id}. `pillion history {outcome.commit.id}` shows all of it.]"
    else:
        ending = "[The `diff` field has all of it, and the command prints that.]"

    def room() -> int:
        return BRIEF_CHARACTERS - _RESERVE_CHARACTERS - call.notes_length - _length(head)

    head += findings(min(_FINDINGS_CHARACTERS, room()))
    said = set(head).intersection(summary)
    return [*head, *(row for row in _samples(call, outcome, room()) if row not in said), ending]


def _totals(outcome: Outcome) -> str:
    kinds = Counter(map(kind_of, outcome.changes))
    added = removed = 0
    for change in outcome.changes:
        is_removed = change.after is None and change.before.text
        removed += len(change.before.document.lines) if is_removed else sum(each.removed for each in change.splices)
        created = None if change.before.exists else change.document
        added += len(created.lines) if created else sum(len(each.lines) for each in change.splices)
    files = ", ".join(f"{counted(count, 'file')} {kind}" for kind, count in kinds.most_common())
    totals = f"{files}; {counted(added, 'line')} added and {removed:,} removed"
    warnings = f"; {counted(len(outcome.warnings), 'warning')}" if outcome.warnings else ""
    return f"{totals}{warnings}." if outcome.commit else f"{_DRY_RUN} It would leave {totals}{warnings}."


def _samples(call: Call, outcome: Outcome, room: int) -> list[str]:
    """The start of the first few changes, those that have lines to show before the others."""
    chosen = sorted(outcome.changes, key=lambda change: not change.splices)[:_SAMPLE_FILES]
    others = [call.paths.name(change.path) for change in outcome.changes if not any(change is each for each in chosen)]
    ending = [f"Also: {listed(others)}."] if others and _length(others[:5]) < room // 3 else []
    context = _context_for(outcome)
    room -= _length(ending)
    if outcome.commit and not context:
        room = min(room, _SWEEP_CHARACTERS)
    rows: list[str] = []
    for position, change in enumerate(chosen):
        share = (room - _length(rows)) // (len(chosen) - position)
        rows += _sample(call, change, bool(outcome.commit), share, context)
    return [*rows, *ending]


def _sample(call: Call, change: Change, is_committed: bool, room: int, context: int) -> list[str]:
    if not is_committed:
        return [fitting(change.diff(readable=True), room - 60)] if room > 200 else []
    # Headers and notices take room as well, which shows only once they are printed.
    for size in (room - 150, room // 2, room // 4):
        with call.rows.trial(), call.rows.limited(size):
            fits = _length(_rows_of(call, change, context)) <= room
        if fits:
            with call.rows.limited(size):
                return _rows_of(call, change, context)
    return []


def _usual_rows(call: Call, outcome: Outcome) -> list[str]:
    if outcome.commit:
        context = _context_for(outcome)
        return [row for change in outcome.changes for row in _rows_of(call, change, context)]
    diff = "".join(change.diff(readable=True) for change in outcome.changes if change.differs)
    return [_DRY_RUN, fitting(diff, call.max_bytes)]


def _context_for(outcome: Outcome) -> int:
    """Many changes within lines are one sweep, such as a renaming, and their surroundings would hide them."""
    splices = [splice for change in outcome.changes for splice in change.splices]
    is_sweep = len(splices) > _MAX_PLACES_IN_CONTEXT and all(each.removed == len(each.lines) for each in splices)
    return 0 if is_sweep else CONTEXT


def _rows_of(call: Call, change: Change, context: int) -> list[str]:
    before, name = change.before, call.paths.name(change.path)
    rows = [] if change.moved_to is None else [f"Moved {before.name} to {name}."]
    if change.document is None:
        return rows or [f"Removed {name}." if change.after is None else f"Wrote {name}, which is not text."]
    if before.text is None:
        return [*rows, call.rows.header(change.path, change.document), f"Created {name}."]
    return rows + change_rows(call.rows, change.path, before.text.lines, change.document, change.line_map, (), context)


def _warning_rows(outcome: Outcome) -> list[str]:
    return [f"Warning: {warning}." for warning in outcome.warnings]


def _note_unsaved(call: Call, outcome: Outcome) -> None:
    by_editor: dict[str, list[str]] = {}
    for change in outcome.changes if outcome.commit else ():
        if editor := change.before.editor:
            by_editor.setdefault(editor, []).append(change.before.name)
    for editor, names in by_editor.items():
        verbs = ("was", "is") if len(names) == 1 else ("were", "are")
        call.note(f"{listed(names)} {verbs[0]} changed in {editor} and {verbs[1]} unsaved; the disk is untouched.")


def _length(rows: Sequence[str]) -> int:
    return sum(map(len, rows)) + len(rows)


def _file_fields(call: Call, change: Change) -> ChangedFileFields:
    return {
        "path": call.paths.name(change.path),
        "tag": change.document and change.document.tag,
        "kind": cast(ChangeKind, kind_of(change)),
        "movedFrom": None if change.moved_to is None else change.before.name,
        "unsaved": change.in_buffer,
    }
