"""Showing a file, and restoring what a session was shown."""

from collections.abc import Iterable, Sequence

from ...base.errors import Refusal
from ...hashline.copied_read import EMPTY_FILE
from ...hashline.ranges import Ranges, Span
from ..call import Call
from ..settings.files import WORKSPACE_SETTINGS
from ..view.view import Snapshot
from .notebooks import as_tagged


def show(call: Call, snapshot: Snapshot, first: int, last: int | None, end: int | None = None) -> str:
    """Rows `first` to `last`. If they stop short of `end` (the file's end by default), it says how to go on."""
    document = snapshot.document
    count = len(document.lines)
    if first > max(count, 1):
        raise Refusal("bad_range", f"{snapshot.name} has {count} lines, so offset {first} is past its end.")
    rows = call.rows.run(snapshot.path, document, first, last or count)
    printed = [call.rows.header(snapshot.path, document), *rows]
    following = first + len(rows)
    if not count:
        printed.append(EMPTY_FILE)
    elif following <= (end or count):
        printed.append(f"[Showing lines {first}-{following - 1} of {count}. Use offset={following} to continue.]")
    seen = (call.session.seen(snapshot.path, document.tag) or Ranges()) | call.rows.shown_of(
        snapshot.path, document.tag
    )
    if seen.covers(1, count):
        call.session.know(snapshot.path, document.tag)
    note_state(call, snapshot)
    call.workspace.visit(snapshot.path)
    return "\n".join(printed)


def note_state(call: Call, snapshot: Snapshot) -> None:
    for note in state_notes(call, snapshot):
        call.note(note)


def state_notes(call: Call, snapshot: Snapshot) -> list[str]:
    """How the text shown differs from the plain bytes on disk."""
    name, notes = call.paths.name(snapshot.path), list[str]()
    if conflict := snapshot.conflict:
        source = f"unsaved text of {snapshot.editor}" if snapshot.editor else "text on disk"
        notes.append(f"{conflict}. This is the {source}; edits are a conflict until that is settled.")
    elif snapshot.editor:
        notes.append(f"{name} is shown with its unsaved changes in {snapshot.editor}.")
    if snapshot.text and snapshot.text.has_undecodable_bytes:
        notes.append(
            f"{name} has bytes that are not {snapshot.text.codec}, shown as U+FFFD. "
            f"Name its codec in the `encoding` setting of {WORKSPACE_SETTINGS}."
        )
    return notes


def restore(call: Call, entries: Iterable[tuple[str, str, Sequence[Span]]]) -> int:
    """Replace the session's record, and count the entries whose tag is still current."""
    snapshots: dict[str, Snapshot | None] = {}
    kept: list[tuple[Snapshot, Ranges]] = []
    outdated: dict[str, str] = {}
    for name, tag, spans in entries:
        if name not in snapshots:
            snapshots[name] = _load_if_possible(call, name)
        if (snapshot := snapshots[name]) is None or snapshot.text is None:
            continue
        snapshot = as_tagged(call, snapshot, tag.upper())
        if snapshot.document.tag == tag.upper():
            kept.append((snapshot, Ranges(spans) & Ranges([(1, len(snapshot.document.lines))])))
        else:
            outdated[snapshot.path] = tag.upper()
    call.session.forget_lines()
    for path, tag in outdated.items():
        call.session.know(path, call.session.known_tag(path) or tag)
    for snapshot, ranges in kept:
        call.rows.header(snapshot.path, snapshot.document)
        call.rows.mark_seen(snapshot.path, snapshot.document.tag, ranges)
    return len(kept)


def _load_if_possible(call: Call, name: str) -> Snapshot | None:
    try:
        return call.load(call.paths.for_reading(name))
    except Refusal:
        return None
