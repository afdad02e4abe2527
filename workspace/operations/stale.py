"""Sections whose tag is no longer current: renumbering them where that is safe, and saying what happened."""

from collections.abc import Sequence

from attrs import evolve, frozen

from ...base.errors import Refusal
from ...base.spelling import RESEND_ADVICE, RETRY_ADVICE, SHARED_SESSION
from ...hashline.document import Document
from ...hashline.patch import Hunk, Section, format_patch
from ...hashline.plan import Block, Placed, check_overlap, place, unseen_lines
from ...hashline.ranges import Ranges, Span
from ...hashline.rebase import by_unique_text, renumber, through_commits
from ...hashline.splice import LineMap, splices_between
from ..call import Call
from ..view.view import Snapshot
from .change_rows import change_rows, nearest_regions, padded
from .lineage import Lineage, authorship, trace

_MAX_FILES_EXPLAINED = 10


@frozen
class Stale:
    """A section whose tag is no longer the file's.

    `renumbered` is the section for the current revision, and `relies_on` the lines that it uses there.
    """

    section: Section
    snapshot: Snapshot
    lineage: Lineage
    renumbered: Section | None
    relies_on: Sequence[Span]


def place_hunks(call: Call, path: str, document: Document, hunks: Sequence[Hunk]) -> list[Placed]:
    count = len(document.lines)
    anchors = {hunk.first for hunk in hunks if hunk.operation.endswith(".BLOCK") and 1 <= hunk.first <= count}
    blocks: dict[int, Block | None] = {}
    if anchors:
        path, document = document.as_code(path)
    for line in anchors:
        call.step_aside()
        blocks[line] = call.workspace.syntax.block_at(path, document, line, call.step_aside)
    return place(hunks, count, blocks)


def examine(call: Call, section: Section, snapshot: Snapshot) -> Stale:
    lineage = trace(call, snapshot, section.tag)
    try:
        placed = _renumbered(call, section, snapshot, lineage)
    except Refusal:
        placed = None  # The patch was not valid for its own revision either.
    if placed is None:
        return Stale(section, snapshot, lineage, None, [(hunk.first, hunk.last) for hunk in section.hunks])
    renumbered = evolve(section, tag=snapshot.document.tag, hunks=[each.hunk for each in placed])
    return Stale(section, snapshot, lineage, renumbered, [each.relies_on for each in placed])


def _renumbered(call: Call, section: Section, snapshot: Snapshot, lineage: Lineage) -> list[Placed] | None:
    old, new = lineage.old, snapshot.document
    seen = call.session.seen(snapshot.path, section.tag)
    if old is None or seen is None or not section.hunks:
        return None
    placed = place_hunks(call, snapshot.path, old, section.hunks)
    check_overlap(placed)
    if unseen_lines(placed, seen) or _is_resent(call, old, placed, lineage):
        return None
    maps = lineage.line_maps
    follow = by_unique_text(old.lines, new.lines) if maps is None else through_commits(maps)
    hunks = renumber(placed, follow)
    if hunks is None:
        return None
    now = place_hunks(call, snapshot.path, new, hunks)
    check_overlap(now)
    # A block may have grown although none of its old lines changed.
    unchanged = {follow(each.relies_on) for each in placed}
    return now if all(each.relies_on in unchanged for each in now if each.hunk.first) else None


def _is_resent(call: Call, old: Document, placed: Sequence[Placed], lineage: Lineage) -> bool:
    """Whether this session already committed this very patch. Renumbered, it would insert its lines twice."""
    if not lineage.whole:
        return False
    record, file = lineage.commits[0]
    if record.session != call.session.name or record.undone_by:
        return False
    if old.spliced([each.splice for each in placed]).tag != file.new_tag:
        return False
    call.note(f"This patch was already applied, in commit {record.id}.")
    return True


def stale_refusal(call: Call, stale: Sequence[Stale], retry: Sequence[Section] | None) -> Refusal:
    printed: list[str] = []
    for each in stale[:_MAX_FILES_EXPLAINED]:
        printed += _explain(call, each.snapshot, each.section.tag, each.lineage, each.relies_on)
    if others := stale[_MAX_FILES_EXPLAINED:]:
        printed.append(f"Also stale: {', '.join(each.snapshot.name for each in others)}.")
    first = stale[0]
    data: dict[str, object] = {
        "path": first.snapshot.name,
        "tag": first.snapshot.document.tag,
        "changedBy": authorship(call, first.snapshot, first.lineage)[0],
    }
    if retry is None:
        printed.append("Nothing was changed. Check these rows, then write the patch again for the current tag.")
        return Refusal("stale", "\n".join(printed), **data)
    for each in stale:
        call.rows.mark_seen(each.snapshot.path, each.snapshot.document.tag, Ranges(each.relies_on))
    how = RETRY_ADVICE if call.tool == "edit" and call.session.name != SHARED_SESSION else RESEND_ADVICE
    printed.append(
        f"Nothing was changed. The lines that you edit are untouched: if the patch still makes sense, {how}."
    )
    return Refusal("stale", "\n".join(printed), retry=format_patch(retry), **data)


def _explain(call: Call, snapshot: Snapshot, old_tag: str, lineage: Lineage, also: Sequence[Span] = ()) -> list[str]:
    """Who changed the file since `old_tag`, then the change itself and the rows in `also`."""
    old, new = lineage.old, snapshot.document
    who = authorship(call, snapshot, lineage)[1]
    if old is None and call.session.seen(snapshot.path, old_tag) is None:
        story = f"{snapshot.name} does not have the tag {old_tag}, and this session was never shown it under that tag."
        story += f" If the tag is right, the file was changed by {who}."
    else:
        story = f"{snapshot.name} is stale: since tag {old_tag} it was changed by {who}."
    old_lines, maps = (old or new).lines, lineage.line_maps
    line_map = maps[0] if maps and len(maps) == 1 else LineMap.of(splices_between(old_lines, new.lines))
    nearest = nearest_regions(line_map, also)
    rows = change_rows(call.rows, snapshot.path, old_lines, new, nearest, list(map(padded, also)))
    if farther := len(line_map.regions) - len(nearest.regions):
        rows.append(f"[{farther} more changes, farther from your lines, are not shown.]")
    return [story, *rows]
