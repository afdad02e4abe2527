"""What reads and changes must heed of a file that is a notebook."""

from ...base.errors import Refusal
from ...hashline.document import Document
from ...hashline.notebooks.notebook import NOTEBOOK
from ..call import Call
from ..commit.change import Change
from ..view.view import Snapshot


def check_readable(snapshot: Snapshot) -> None:
    """An editor may hold a notebook as a script, which is no damage."""
    if (damage := snapshot.document.damage) and not snapshot.editor:
        raise Refusal("malformed", f"{snapshot.name} is a damaged notebook: {damage}. With `raw`, read shows its JSON.")


def as_tagged(call: Call, snapshot: Snapshot, tag: str) -> Snapshot:
    """A notebook's JSON if the tag is, or was, one of that. Otherwise its cells."""
    document = snapshot.document
    if snapshot.codec != NOTEBOOK or (document.notebook and tag == document.tag):
        return snapshot
    earlier = call.workspace.view.revisions.get(snapshot.path, tag)
    is_raw = not document.notebook or tag == document.stored.tag or (earlier and not earlier.notebook)
    return snapshot.raw if is_raw else snapshot


def check_still_valid(call: Call, change: Change) -> None:
    """Refuses a change that would leave a damaged notebook."""
    new, old = change.document, change.before.text
    if not new or new.notebook or call.settings.codec_for(change.path) != NOTEBOOK or (old and old.data == new.data):
        return
    before, after = Document(old.data if old else b"", NOTEBOOK), Document(new.data, NOTEBOOK)
    if change.in_buffer and before.damage:
        return
    known = set(before.notebook.faults) if before.notebook else set[str]()
    faults = (fault for fault in after.notebook.faults if fault not in known) if after.notebook else iter(())
    if problem := after.damage or next(faults, None):
        state = "would still be" if old and before.damage else "would be"
        raise Refusal("malformed", f"{change.before.name} {state} a damaged notebook: {problem}. Nothing was changed.")
