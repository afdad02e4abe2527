"""The lines that a whole-file change would erase although the session never saw them and git cannot give them back."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...base.errors import Refusal
from ...hashline.document import Document
from ...hashline.ranges import Ranges, Span
from ..call import Call
from ..commit.journal import CommitRecord, FileRecord
from ..view.view import Snapshot

# Undo and absorb also commit in a session's name, but bring text that it may never have seen.
_AUTHORING_TOOLS = ("edit", "apply", "replace", "write", "move", "batch", "lsp")


def irreplaceable_lines(call: Call, snapshot: Snapshot, erased: Iterable[Span]) -> Ranges:
    document = snapshot.document
    unseen = Ranges(erased) - (call.session.seen(snapshot.path, document.tag) or Ranges())
    return Ranges() if not unseen or _has_a_safe_origin(call, snapshot) else unseen


def has_seen_whole(call: Call, path: str, document: Document) -> bool:
    seen = call.session.seen(path, document.tag)
    return seen is not None and seen.covers(1, len(document.lines))


def _has_a_safe_origin(call: Call, snapshot: Snapshot) -> bool:
    """Whether the text is one that the session wrote, saw whole or can get from git, or its own edits of such a one."""
    path = snapshot.path
    revisions = {(path, snapshot.document.tag)}
    for record, file in _own_changes(call, snapshot):
        if record.tool == "write" or file.old_tag is None:
            return True
        revisions.add((file.path, file.old_tag))
        if call.session.seen(file.path, file.old_tag):
            old = Document(call.workspace.journal.contents(record, file)[0] or b"", file.codec)
            if has_seen_whole(call, file.path, old):
                return True
    return any(
        (each, _committed_tag(call, each, snapshot.codec)) in revisions for each in {path for path, _ in revisions}
    )


def _own_changes(call: Call, snapshot: Snapshot) -> Iterator[tuple[CommitRecord, FileRecord]]:
    """The session's unbroken run of changes that led to this text, newest first."""
    path, tag, latest = snapshot.path, snapshot.document.tag, math.inf
    journal = call.workspace.journal
    changes = journal.touching(path)
    while found := next((each for each in changes if each[0].id < latest), None):
        record, file = found
        is_own = record.session == call.session.name and record.tool in _AUTHORING_TOOLS
        if not is_own or (file.final_path, file.new_tag) != (path, tag):
            return
        yield found
        if file.moved_to is not None:
            changes = journal.touching(file.path)
        path, tag, latest = file.path, file.old_tag, record.id


def _committed_tag(call: Call, path: str, codec: str) -> str | None:
    """Tags ignore line ends, which git may convert."""
    with suppress(Refusal):
        if (data := call.workspace.committed_bytes(path)) is not None:
            return Document(data, codec).tag
    return None
