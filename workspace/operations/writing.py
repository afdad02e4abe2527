"""Writing a whole file, without erasing what its author has not seen."""

from attrs import evolve

from ...base.errors import InvalidParams, Refusal
from ...base.limits import ROW_CHARACTERS
from ...base.wording import printable
from ...hashline.copied_read import CopiedRead, parse_copied_read
from ...hashline.document import BOM, Document, check_new_text
from ...hashline.notebooks.cells import MARK
from ...hashline.notebooks.notebook import EMPTY_NOTEBOOK, NOTEBOOK
from ...hashline.ranges import Ranges
from ...hashline.splice import splices_between
from ..call import Call
from ..commit.change import Change
from ..commit.pending import Pending
from ..commit.transaction import Outcome, naming, transaction
from ..view.view import Snapshot
from .lineage import authorship, removal_of, trace
from .notebooks import as_tagged, check_still_valid
from .unseen import has_seen_whole, irreplaceable_lines


def write(call: Call, name: str, content: str, *, force: bool) -> Outcome:
    with transaction(call) as open_transaction:
        change = plan_write(call, Pending(call, open_transaction), name, content, force=force)
        new, snapshot = change.document, change.before
        assert new
        is_same = new.tag == snapshot.document.tag if change.in_buffer else new.data == snapshot.data
        outcome = Outcome([change], None) if is_same else open_transaction.finish([change])
    if force:
        _note_lost_form(call, change)
    call.rows.mark_seen(change.path, new.tag, Ranges([(1, len(new.lines))]))
    call.session.know(change.path, new.tag)
    return outcome


def plan_write(call: Call, pending: Pending, name: str, content: str, *, force: bool) -> Change:
    """The change, which is not yet among the pending ones."""
    plain = call.paths.plain(name)
    if plain.name.endswith(("/", "/.", "/..")):
        raise InvalidParams(f"`path` must name a file, and {name!r} is a folder")
    copied = None if force else parse_copied_read(content)
    snapshot = pending.load(name)
    if plain.may_be_scope:
        _check_mention(call, name, snapshot)
    # What would be lost is the file as it is now, whatever else is planned for it.
    original = pending.original(snapshot)
    change = _checked_change(call, original, content, copied, force)
    return change if original is snapshot else change_to_content(call, snapshot, content, force=force)


def change_to_content(call: Call, snapshot: Snapshot, content: str, *, force: bool = False) -> Change:
    """A notebook takes its cells' text or its JSON."""
    if _is_cells(snapshot, content):
        old = snapshot.text if snapshot.text and snapshot.text.notebook else Document(EMPTY_NOTEBOOK.encode(), NOTEBOOK)
        with naming(snapshot.name):
            check_new_text(content, None)
            return Change.rewriting(snapshot, old.with_text(content))
    change = _from_content(snapshot.raw, content, force)
    if not force:
        check_still_valid(call, change)
    return change


def _is_cells(snapshot: Snapshot, content: str) -> bool:
    return snapshot.codec == NOTEBOOK and content.lstrip().startswith(MARK)


def _checked_change(call: Call, snapshot: Snapshot, content: str, copied: CopiedRead | None, force: bool) -> Change:
    if copied and snapshot.text:
        snapshot = as_tagged(call, snapshot, copied.tag)
    elif not _is_cells(snapshot, content):
        snapshot = snapshot.raw
    if snapshot.exists:
        _check_not_changed_unseen(call, snapshot, force)
    elif not force:
        _check_not_taken_away(call, snapshot)
    if copied:
        check_still_valid(call, change := _from_copied_read(call, snapshot, copied))
    else:
        change = change_to_content(call, snapshot, content, force=force)
    if snapshot.exists and not force:
        _check_erases_nothing_unseen(call, change)
    return change


def _check_mention(call: Call, name: str, snapshot: Snapshot) -> None:
    """`@types/a.ts` may mention `types/a.ts`, or be the first file of a new folder `@types`."""
    other = f"For a new folder whose name starts with `@`, write ./@{snapshot.name}."
    if snapshot.exists and call.session.known_tag(snapshot.path) is None:
        raise Refusal(
            "ambiguous",
            f"{name} may mean {snapshot.name}, which exists and which this session has not seen. "
            f"Nothing was changed. To write over it, leave the `@` out. {other}",
        )
    call.note(f"{name} was taken for {snapshot.name}. {other}")


def _check_not_taken_away(call: Call, snapshot: Snapshot) -> None:
    """To recreate what another session moved or removed would quietly undo its work."""
    if (
        call.session.known_tag(snapshot.path)
        and (gone := removal_of(call, snapshot.path))
        and gone[0] != call.session.name
    ):
        message = f"{snapshot.name} is stale. {gone[1]} Nothing was changed. Pass `force` to create it again."
        raise Refusal("stale", message, path=snapshot.name, changedBy="session")


def _note_lost_form(call: Call, change: Change) -> None:
    """Reads show neither a BOM nor line ends, so the author may not know that it is dropping them."""
    old, new = change.before.text, change.document
    if old and new and not change.in_buffer:
        dropped = {"BOM": old.has_bom and not new.has_bom, "CR line ends": "\r" in old.text and "\r" not in new.text}
        if lost := [what for what, is_dropped in dropped.items() if is_dropped]:
            call.note(f"{change.before.name} lost its {' and '.join(lost)}: a forced write is literal.")


def _check_not_changed_unseen(call: Call, snapshot: Snapshot, force: bool) -> None:
    if force and not snapshot.editor:
        return
    if snapshot.text is None:
        raise Refusal(
            "binary",
            f"{snapshot.name} is not a text file: {snapshot.not_text}. Pass `force` to overwrite it.",
        )
    document = snapshot.text
    if has_seen_whole(call, snapshot.path, document):
        return
    advice = _how_to_see(document)
    if snapshot.editor:
        raise Refusal(
            "conflict",
            f"{snapshot.name} has unsaved changes in {snapshot.editor} that this session has not seen whole. "
            f"Nothing was changed. {advice}, or use edit.",
        )
    known = call.session.known_tag(snapshot.path)
    if known is None or known in _tags_of(call, snapshot):
        return
    lineage = trace(call, snapshot, known)
    if lineage.whole and all(record.session == call.session.name for record, _ in lineage.commits):
        return
    # No rows: those around the change could cover a short file, and the same write would then pass.
    kind, who = authorship(call, snapshot, lineage)
    raise Refusal(
        "stale",
        f"{snapshot.name} is stale: since this session saw it, it was changed by {who}. "
        f"Nothing was changed. {advice}, or pass `force` to discard that change.",
        path=snapshot.name,
        changedBy=kind,
    )


def _tags_of(call: Call, snapshot: Snapshot) -> set[str]:
    """A notebook has one for its cells, and one for its JSON."""
    document = snapshot.document
    if call.settings.codec_for(snapshot.path) != NOTEBOOK:
        return {document.tag}
    return {Document(document.data, NOTEBOOK).tag, document.stored.tag}


def _check_erases_nothing_unseen(call: Call, change: Change) -> None:
    snapshot = change.before
    erased = ((start + 1, start + removed) for start, removed, _ in change.splices)
    if unseen := irreplaceable_lines(call, snapshot, erased):
        is_json = call.settings.codec_for(snapshot.path) != snapshot.codec
        as_json = " with `raw`, or write its cells" if is_json else ""
        # No rows, as for a stale write.
        raise Refusal(
            "unseen",
            f"{snapshot.name} exists, and from line {unseen.spans[0][0]} on this would erase text that this session "
            "has not seen and git cannot give back. Nothing was changed. "
            f"{_how_to_see(snapshot.document)}{as_json}, or pass `force` to erase it.",
            path=snapshot.name,
        )


def _how_to_see(document: Document) -> str:
    can_be_read = max(map(len, document.lines), default=0) <= ROW_CHARACTERS
    return "Read the whole file first" if can_be_read else "It has a line too long to be read whole. Use `replace`"


def _from_content(snapshot: Snapshot, content: str, force: bool) -> Change:
    """Reads show neither a BOM nor line ends. So both stay, unless the content has CRs of its own or is forced."""
    old = None if force else snapshot.text
    with naming(snapshot.name):
        check_new_text(content, old)
        if old and old.has_bom:
            new = old.with_text(content.removeprefix(BOM))
        else:
            new = Document(b"", "utf-8" if snapshot.editor else snapshot.codec).with_text(content)
        change = Change.rewriting(snapshot, new)
        if old and "\r" in old.text and "\r" not in content:
            kept = old.spliced(change.splices, new.has_final_newline)
            return evolve(change, after=new.with_text(kept.text))
        return change


def _from_copied_read(call: Call, snapshot: Snapshot, copied: CopiedRead) -> Change:
    advice = "Nothing was changed. Send the content without the header and the row numbers."
    if call.paths.for_changing(copied.path) != snapshot.path or snapshot.text is None:
        raise Refusal(
            "malformed",
            f"The content is a copied read of {copied.path}, not of {snapshot.name} as it is. {advice}",
        )
    old = snapshot.text
    if copied.tag != old.tag:
        raise Refusal(
            "stale",
            f"The content is a copied read of {snapshot.name} under the outdated tag {copied.tag}. {advice}",
        )
    if len(copied.lines) < len(old.lines) and not has_seen_whole(call, snapshot.path, old):
        problem = (
            f"The content is a copied read of {len(copied.lines)} of the {len(old.lines)} lines of {snapshot.name}"
        )
        raise Refusal(
            "unseen", f"{problem}, and would drop lines that were never shown. Nothing was changed. Use edit."
        )
    # Comparing rows as they were shown keeps the undecodable bytes of those that are unchanged.
    splices = splices_between(list(map(printable, old.lines)), copied.lines)
    with naming(snapshot.name):
        check_new_text("".join(line for splice in splices for line in splice.lines), old)
        return evolve(Change.splicing(snapshot, old.spliced(splices), splices), exact=False)
