"""How a file got from one tag to another, and who did it."""

from attrs import frozen

from ...hashline.document import Document
from ...hashline.splice import LineMap
from ..call import Call
from ..commit.journal import CommitRecord, FileRecord
from ..view.view import Snapshot


@frozen
class Lineage:
    """`commits` are those of ours that lead up to the current text, oldest first.

    It is `whole` when they reach all the way back to the old tag.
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
    for entry, file in journal.touching(path):
        if tag != (file.new_tag if file.final_path == path else None):
            break
        commits.append((entry, file))
        if (tag := file.old_tag if file.path == path else None) == old_tag:
            break
    old = call.workspace.view.revisions.get(path, old_tag)
    if old is None and (recorded := journal.revision(path, old_tag)):
        old = Document(*recorded)
    return Lineage(commits[::-1], tag == old_tag, old)


def fate(call: Call, path: str) -> tuple[str, str] | None:
    """For a missing file that a commit took away: the session, and a sentence."""
    entry, file = next(call.workspace.journal.touching(path), (None, None))
    if entry is None or file is None or file.path != path or file.kind not in ("moved", "removed"):
        return None
    what = "removed it" if file.moved_to is None else f"moved it to {call.paths.name(file.moved_to)}"
    return entry.session, f"Session {entry.session} {what} in commit {entry.id}."


def blame(call: Call, snapshot: Snapshot, lineage: Lineage) -> tuple[str, str]:
    """Who changed the file: `session`, `editor` or `disk` for programs, and a phrase for readers."""
    latest = {entry.session: entry for entry, _ in lineage.commits}
    authors = [
        f"{'this session' if name == call.session.name else f'another session, {name}'} "
        f"({entry.tool}, commit {entry.id})"
        for name, entry in list(latest.items())[-3:]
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
