"""Hashline patches. Each check runs over every file before the next starts, so refusals come in one order."""

import os
from collections.abc import Sequence

from attrs import Factory, define, evolve

from ...base.errors import Refusal
from ...base.limits import FILE_BYTES, ROW_CHARACTERS
from ...hashline.comments import comment_above
from ...hashline.document import check_new_text
from ...hashline.patch import Copy, Hunk, Section, malformed, parse_patch
from ...hashline.plan import Placed, check_overlap, unseen_lines
from ...hashline.ranges import Ranges
from ...hashline.suspicious import suspicions
from ..call import Call
from ..commit.change import Change
from ..commit.pending import Pending
from ..commit.transaction import naming
from ..view.view import Snapshot
from .change_rows import padded
from .lineage import removal_of
from .notebooks import as_tagged, check_still_valid
from .stale import examine, place_hunks, stale_refusal
from .unseen import irreplaceable_lines
from .writing import change_to_content

# Each under an old tag takes a comparison of its whole file.
_MAX_COPIES = 2000


@define
class _Target:
    """All that a patch says about one file, in however many sections and under whichever names."""

    snapshot: Snapshot
    hunks: list[Hunk] = Factory(list[Hunk])
    remove: bool = False
    moved_to: str | None = None
    placed: list[Placed] = Factory(list[Placed])


def plan_patch(call: Call, pending: Pending, patch: str, *, rebase: bool = False, check_seen: bool = True) -> None:
    joined = _joined(parse_patch(patch))
    _fill_in_copies(call, pending, joined, check_seen)
    sections, created = [each for each in joined if each.tag], [each for each in joined if not each.tag]
    snapshots: list[Snapshot] = []
    for section in sections:
        snapshots.append(_load(call, pending, section))
        call.progress("Reading", len(snapshots), len(sections))
    sections, vouched = _made_current(call, sections, snapshots, rebase, created)
    targets = _targets(call, sections, snapshots)
    for target in targets:
        with naming(target.snapshot.name):
            target.placed = place_hunks(call, target.snapshot.path, target.snapshot.document, target.hunks)
    for target in targets:
        with naming(target.snapshot.name):
            check_overlap(target.placed)
    if check_seen:
        # No reply can have shown what an earlier part of the same commit has made.
        _check_seen(call, [each for each in targets if pending.original(each.snapshot) is each.snapshot], vouched)
    pending.add([_change(call, target) for target in targets])
    for target in targets:
        _remark_on(call, pending, target)
    # Last, so that a new file may take the place of one that has moved.
    for section in created:
        pending.add([_creation(call, pending.load(section.path), section)])


def _fill_in_copies(call: Call, pending: Pending, sections: Sequence[Section], check_seen: bool) -> None:
    hunks = [hunk for section in sections for hunk in section.hunks if hunk.copies]
    too_large = f"A patch has at most {_MAX_COPIES:,} copies, of {FILE_BYTES >> 20} MiB in all. Nothing was changed."
    if sum(len(hunk.copies) for hunk in hunks) > _MAX_COPIES:
        raise Refusal("too_large", too_large)
    size = 0
    for hunk in hunks:
        body: list[str] = []
        taken = 0
        for copy in hunk.copies:
            call.check_cancelled()
            lines = _copied_lines(call, pending, copy, check_seen)
            if (size := size + sum(map(len, lines)) + len(lines)) > FILE_BYTES:
                raise Refusal("too_large", too_large)
            body += [*hunk.body[taken : copy.at], *lines]
            taken = copy.at
        hunk.body[:taken] = body
        hunk.copies.clear()


def _copied_lines(call: Call, pending: Pending, copy: Copy, check_seen: bool) -> Sequence[str]:
    """Lines may be copied if they might be cut. An old tag will do while the lines themselves are untouched."""
    section = Section(copy.path, copy.tag, [Hunk("CUT", copy.first, copy.last)])
    snapshot = _load(call, pending, section)
    lines = snapshot.document.lines
    if copy.tag != snapshot.document.tag:
        stale = examine(call, section, snapshot)
        if stale.renumbered is None:
            raise stale_refusal(call, [stale], None)
        first, last = stale.relies_on[0]
        return lines[first - 1 : last]
    if not 1 <= copy.first <= copy.last <= len(lines):
        problem = f"{snapshot.name} has {len(lines)} lines, so lines {copy.first}-{copy.last} cannot be copied"
        raise Refusal("bad_range", f"{problem}. Nothing was changed.")
    if check_seen and pending.original(snapshot) is snapshot:
        placed = place_hunks(call, snapshot.path, snapshot.document, section.hunks)
        _check_seen(call, [_Target(snapshot, placed=placed)], {})
    return lines[copy.first - 1 : copy.last]


def _remark_on(call: Call, pending: Pending, target: _Target) -> None:
    path, name, lines = target.snapshot.path, target.snapshot.name, target.snapshot.document.lines
    pending.warnings += (f"{name}: {suspicion}" for suspicion in suspicions(lines, target.placed))
    changed = Ranges(each.relies_on for each in target.placed if each.splice.removed)
    for hunk, _, (first, _) in target.placed:
        if hunk.operation == "CUT.BLOCK" and (
            left := Ranges([(comment_above(path, lines, first), first - 1)]) - changed
        ):
            call.note(f"{name}: `{hunk.header}` leaves the comment above the block, at what were lines {left}.")


def _creation(call: Call, snapshot: Snapshot, section: Section) -> Change:
    if snapshot.exists:
        advice = "Edit it under its tag, or use write"
        raise Refusal(
            "conflict", f"{snapshot.name} already exists, so it cannot be created. Nothing was changed. {advice}."
        )
    if section.path.endswith("/"):
        raise malformed(f"`[{section.path}]` names a folder, and CREATE makes a file")
    return change_to_content(call, snapshot, "".join(f"{line}\n" for line in section.hunks[0].body))


def _joined(sections: Sequence[Section]) -> list[Section]:
    """Hunks under a repeated header go together, so that a stale file is examined once."""
    joined: dict[object, Section] = {}
    for index, section in enumerate(sections):
        key = index if section.remove or section.move_to or not section.tag else (section.path, section.tag)
        if key in joined:
            joined[key].hunks += section.hunks
        else:
            joined[key] = section
    return list(joined.values())


def _load(call: Call, pending: Pending, section: Section) -> Snapshot:
    # Hunks have their own line numbers, so any in the header add nothing. To REMOVE or MOVE they might.
    plain = call.paths.plain(section.path)
    has_idle_lines = plain.lines and not (section.remove or section.move_to)
    snapshot = pending.load(plain.name if has_idle_lines else section.path)
    if not snapshot.exists and (gone := removal_of(call, snapshot.path)):
        call.note(gone[1])
    snapshot = as_tagged(call, snapshot, section.tag)
    if (section.remove or section.move_to) and os.path.islink(call.paths.absolute(section.path)):
        raise Refusal(
            "blocked",
            f"{section.path} is a symlink to {snapshot.name}, and REMOVE and MOVE act on files. "
            "Nothing was changed. Name that file, or handle the link in a shell.",
        )
    return snapshot


def _made_current(
    call: Call, sections: Sequence[Section], snapshots: Sequence[Snapshot], rebase: bool, created: Sequence[Section]
) -> tuple[list[Section], dict[str, Ranges]]:
    """The sections under their files' current tags, and the lines that were seen under the old ones."""
    stale = {
        index: examine(call, section, snapshot)
        for index, (section, snapshot) in enumerate(zip(sections, snapshots, strict=True))
        if section.tag != snapshot.document.tag
    }
    current = [stale[index].renumbered if index in stale else section for index, section in enumerate(sections)]
    retry = [section for section in current if section]
    if len(retry) < len(sections):
        raise stale_refusal(call, list(stale.values()), None)
    if stale and not rebase:
        raise stale_refusal(call, list(stale.values()), [*retry, *created])
    vouched: dict[str, Ranges] = {}
    for each in stale.values():
        path = each.snapshot.path
        vouched[path] = vouched.get(path, Ranges()) | Ranges(each.relies_on)
        call.note(f"The patch for {each.snapshot.name} was rebased over changes since tag {each.section.tag}.")
    return retry, vouched


def _targets(call: Call, sections: Sequence[Section], snapshots: Sequence[Snapshot]) -> list[_Target]:
    targets: dict[str, _Target] = {}
    for section, snapshot in zip(sections, snapshots, strict=True):
        target = targets.setdefault(snapshot.path, _Target(snapshot))
        if target.snapshot.codec != snapshot.codec:
            raise malformed(f"it edits {snapshot.name} both as cells and as JSON")
        target.hunks += section.hunks
        target.remove |= section.remove
        if section.move_to is not None:
            if target.moved_to is not None:
                raise malformed(f"it moves {snapshot.name} twice")
            if section.move_to.endswith("/"):
                raise malformed(f"`MOVE {section.move_to}` names a folder, and needs the file's whole new path")
            target.moved_to = call.paths.for_changing(section.move_to)
        if target.remove and (target.hunks or target.moved_to is not None):
            raise malformed(f"it removes {snapshot.name} and also changes it")
    return list(targets.values())


def _check_seen(call: Call, targets: Sequence[_Target], vouched: dict[str, Ranges]) -> None:
    printed: list[str] = []
    for target in targets:
        snapshot = target.snapshot
        seen = call.session.seen(snapshot.path, snapshot.document.tag) or Ranges()
        if unseen := unseen_lines(target.placed, seen | vouched.get(snapshot.path, Ranges())):
            printed += _explain_unseen(call, snapshot, unseen)
        is_erased = target.remove and not snapshot.editor
        if is_erased and (unseen := irreplaceable_lines(call, snapshot, [(1, len(snapshot.document.lines))])):
            printed.append(
                f"{snapshot.name}: from line {unseen.spans[0][0]} on, REMOVE would erase text that this session has "
                "not seen and git cannot give back. Nothing was changed. Read it first, or delete the file in a shell."
            )
    if printed:
        raise Refusal("unseen", "\n".join(printed))


def _explain_unseen(call: Call, snapshot: Snapshot, unseen: Ranges) -> list[str]:
    document = snapshot.document
    if long_line := next((n for n in unseen.lines() if len(document.lines[n - 1]) > ROW_CHARACTERS), None):
        return [
            f"{snapshot.name}: line {long_line} is too long to show, so hunks cannot use it. "
            "Nothing was changed. Use `replace` to edit within it."
        ]
    story = f"{snapshot.name}: this session was not shown lines {unseen} under tag {document.tag}."
    wanted = list(unseen)
    moves = call.session.last_move(snapshot.path, document.tag)
    line = unseen.spans[0][0]
    if moves and (now := moves.follow((line, line))) and now[0] != line:
        story += f" Your last edit moved lines by {now[0] - line:+}: what was line {line} is now line {now[0]}."
        wanted.append(now)
    advice = "Nothing was changed. Check the numbers against these rows, then send the patch again."
    return [f"{story} {advice}", *call.rows.around(snapshot, Ranges(map(padded, wanted)))]


def _change(call: Call, target: _Target) -> Change:
    snapshot = target.snapshot
    if target.remove:
        return Change(snapshot, None)
    before = snapshot.document
    splices = [each.splice for each in target.placed]
    with naming(snapshot.name):
        check_new_text("".join(line for splice in splices for line in splice.lines), before)
        after = before.spliced(splices) if splices else before
        if (after.data == before.data if before.notebook else after.tag == before.tag) and target.moved_to is None:
            marks = " A notebook's outputs cannot be edited as cells" if before.notebook else ""
            raise Refusal(
                "no_op", f"the patch would leave the file as it is, so it may already have been applied.{marks}"
            )
    change = evolve(Change.splicing(snapshot, after, splices), moved_to=target.moved_to)
    check_still_valid(call, change)
    return change
