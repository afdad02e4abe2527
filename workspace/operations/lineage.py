"""How a file got from one tag to another, and who did it."""

from attrs import frozen

from ...hashline.document import Document
from ...hashline.splice import LineMap
from ..call import Call
from ..commit.journal import CommitRecord, FileRecord
from ..view.view import Snapshot


@frozen
class Lineage:
    """How a file got from an old tag to its current text.

    `commits` are those of ours that lead up to that text, oldest first. It is `whole` when they reach all the way
    back to the old tag.
    """

    commits: list[tuple[CommitRecord, FileRecord]]
    whole: bool
    old: Document | None

    @property
    def line_maps(self) -> list[LineMap] | None:
        exact = self.whole and all(file.exact and file.kind == "changed" for _, file in self.commits)
        return [file.line_map for _, file in self.commits] if exact else None


def trace(call: Call, snapshot: Snapshot, old_tag: str) -> Lineage:
    journal, path = call.workspace.journal, snapshot.path
    commits: list[tuple[CommitRecord, FileRecord]] = []
    # None stands for no file at this path.
    tag: str | None = snapshot.document.tag
    for record, file in journal.touching(path):
        if tag != (file.new_tag if file.final_path == path else None):
            break
        commits.append((record, file))
        tag = file.old_tag if file.path == path else None
        if tag == old_tag:
            break
    old = call.workspace.view.revisions.get(path, old_tag)
    if old is None and (recorded := journal.revision(path, old_tag)):
        old = Document(*recorded)
    return Lineage(commits[::-1], tag == old_tag, old)


def removal_of(call: Call, path: str) -> tuple[str, str] | None:
    """For a missing file that a commit took away: the session, and a sentence."""
    record, file = next(call.workspace.journal.touching(path), (None, None))
    if record is None or file is None or file.path != path or file.kind not in ("moved", "removed"):
        return None
    what = "removed it" if file.moved_to is None else f"moved it to {call.paths.name(file.moved_to)}"
    return record.session, f"Session {record.session} {what} in commit {record.id}."


def authorship(call: Call, snapshot: Snapshot, lineage: Lineage) -> tuple[str, str]:
    """Who changed the file: `session`, `editor` or `disk` for programs, and a phrase for readers."""
    latest = {record.session: record for record, _ in lineage.commits}
    authors = [
        f"{'this session' if name == call.session.name else f'another session, {name}'} "
        f"({record.tool}, commit {record.id})"
        for name, record in list(latest.items())[-3:]
    ]
    if lineage.whole:
        return "session", " and ".join(authors)
    tag = (lineage.commits[0][1].old_tag if lineage.commits else snapshot.document.tag) or ""
    if snapshot.editor:
        kind, outside = "editor", f"an editor, {snapshot.editor} (unsaved)"
    elif saver := call.workspace.view.buffers.saver_of(snapshot.path, tag):
        kind, outside = "editor", f"an editor, {saver} (saved)"
    else:
        kind, outside = "disk", "something on disk"
    return kind, " and ".join([outside, *authors])
