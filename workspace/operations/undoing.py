"""Taking a commit back, as a new commit."""

import os
from collections.abc import Sequence

from ...base.errors import Refusal
from ...base.spelling import SHARED_SESSION
from ...base.system.files import LINK_MODE
from ...hashline.document import Document
from ...hashline.notebooks.notebook import NOTEBOOK
from ...hashline.splice import Splice
from ..call import Call
from ..commit.change import Change
from ..commit.folder_moves import FolderMoves
from ..commit.journal import CommitRecord, FileRecord
from ..commit.transaction import Outcome, Transaction, naming, transaction
from ..view.view import Snapshot
from .folders import folders_around
from .lineage import authorship, trace


def undo(call: Call, number: int | None, *, dry_run: bool) -> tuple[CommitRecord, Outcome]:
    with transaction(call) as open_transaction:
        record = _commit_to_undo(call, number)
        changes = [_inverse(call, open_transaction, record, file) for file in call.workspace.journal.files(record)]
        moves = _folder_moves(call, record, changes) if record.folders else None
        return record, open_transaction.finish(changes, dry_run=dry_run, undoes=record.id, moves=moves)


def _folder_moves(call: Call, undone: CommitRecord, changes: Sequence[Change]) -> FolderMoves:
    """A folder moves whole if the undone commit made it, and this one makes its old place again."""
    made, root = set(undone.folders), call.workspace.root
    pairs = {pair for each in changes if each.moved_to for pair in folders_around(each.before.path, each.path)}
    whole = {old: new for old, new in sorted(pairs) if old in made and not os.path.isdir(os.path.join(root, new))}
    return FolderMoves.of(call, {old: new for old, new in whole.items() if os.path.dirname(old) not in whole}, made)


def check_own_session(call: Call, subject: str, advice: str) -> None:
    if call.session.name == SHARED_SESSION:
        problem = f"Every shell shares the `{SHARED_SESSION}` session, so {subject} may be somebody else's"
        raise Refusal("ambiguous", f"{problem}. {advice}, or work under a PILLION_SESSION of your own.")


def _commit_to_undo(call: Call, number: int | None) -> CommitRecord:
    journal = call.workspace.journal
    if number is None:
        check_own_session(call, "its last commit", "Give the `id` that `pillion history` shows")
        if record := journal.next_to_undo(call.session.name):
            return record
        raise Refusal("not_found", "This session has no commit left to undo. `history` lists everyone's, by id.")
    record = journal.record(number)
    if record is None:
        raise Refusal("not_found", f"There is no commit {number}. `history` lists those that are kept.")
    if record.undone_by is not None:
        raise Refusal("no_op", f"Commit {number} was already undone by commit {record.undone_by}.")
    return record


def _inverse(call: Call, open_transaction: Transaction, record: CommitRecord, file: FileRecord) -> Change:
    old, new = call.workspace.journal.contents(record, file)
    now = open_transaction.load_entry(file.final_path)
    now = now if file.codec == NOTEBOOK else now.raw
    same_text = now.text is not None and now.text.tag == file.new_tag
    if not (same_text or now.data == new) or _has_another_mode(now, file):
        raise _later_work(call, record, None if same_text else file.new_tag, now)
    if old is None:
        return Change(now, None)
    back = None if file.moved_to is None else file.path
    if back is not None and (taken := open_transaction.load_entry(back)).exists:
        raise _later_work(call, record, None, taken)
    mode = file.mode if new is None or file.new_mode is not None else None
    if file.old_tag is None:
        return Change(now, old, exact=False, moved_to=back, mode=mode)
    before = Document(old, file.codec)
    if now.text is None:
        return Change(now, before, exact=False, moved_to=back, mode=mode)
    splices = [
        Splice(new_start, new_end - new_start, before.lines[old_start:old_end])
        for old_start, old_end, new_start, new_end in file.line_map.regions
    ]
    if now.data != new or (file.in_buffer != bool(now.editor) and not before.notebook):
        # The same text was since saved, or given other line ends; those stay.
        with naming(now.name):
            before = now.text.spliced(splices, before.has_final_newline)
        if before.tag != file.old_tag and before.notebook:
            raise _later_work(call, record, None, now)
    return Change(now, before, splices, file.exact, back, mode)


def _has_another_mode(now: Snapshot, file: FileRecord) -> bool:
    """Permissions count only where the commit changed them."""
    if now.disk is None:
        return False
    if (now.disk.mode == LINK_MODE) != (file.final_mode == LINK_MODE):
        return True
    return file.new_mode is not None and now.disk.mode not in (file.mode, file.new_mode)


def _later_work(call: Call, record: CommitRecord, left_tag: str | None, now: Snapshot) -> Refusal:
    if now.text and left_tag:
        kind, who = authorship(call, now, trace(call, now, left_tag))
        what_happened = f"was changed by {who}"
    else:
        kind, what_happened = "disk", "was written anew or given another mode" if now.exists else "was removed or moved"
    return Refusal(
        "stale",
        f"Cannot undo commit {record.id}: since then {now.name} {what_happened}, and undo never discards later work. "
        f"Nothing was changed. Undo the later commits first, or edit by hand: `history` {record.id} has the diff.",
        path=now.name,
        changedBy=kind,
    )
