"""Verifying a lane: passing receipts for exactly the content that is then committed."""

import os
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from pathlib import PurePath

from ...base.errors import Refusal
from ...base.wording import listed
from ...workspace.call import Call
from ..checks.configured import advice_for_no_checks
from ..checks.receipts import Receipt, Receipts
from ..git.git import Git
from .changes import LaneChanges
from .groups import create_worktree
from .lanes import Lanes
from .manifest import Lane, Manifest
from .worktrees import require_branch


@contextmanager
def receipts_at(lanes: Lanes, call: Call, root: str) -> Generator[Receipts]:
    if root == call.workspace.root:
        yield lanes.receipts
    else:
        with lanes.receipts.at(root) as receipts:
            yield receipts


def require_checks(lanes: Lanes, call: Call) -> None:
    if not (checks := lanes.receipts.checks()):
        raise Refusal("blocked", f"Verifying needs a receipt. {advice_for_no_checks(call.workspace.root)}")
    for check in checks.values():
        check.require_trust()


def run_checks(call: Call, receipts: Receipts) -> list[Receipt]:
    """Those that failed on this content run once more, as the cause may lie outside it."""
    receipts.contents.look(call.check_cancelled)
    found: list[Receipt] = []
    for check in receipts.checks().values():
        current = receipts.current(call, check)
        found.append(
            current if current and current.passed else (receipts.run if current else receipts.ensure)(call, check)
        )
    return found


def require_current(call: Call, receipts: Receipts, found: Sequence[Receipt]) -> None:
    receipts.contents.look(call.check_cancelled)
    for receipt in found:
        if lapse := receipts.lapse(call, receipt, receipts.check_named(receipt.name)):
            raise Refusal("stale", f"Receipt {receipt.id} has lapsed, as {lapse}. Call again once the work is still.")


def verify(lanes: Lanes, call: Call, group: str, name: str) -> None:
    """The caller has the lane's turn."""
    manifest, work = _require_verifiable(lanes, call, group, name)
    lane = manifest.lane(name)
    if lane.is_done:
        return
    if not lane.in_place and not (lane.worktree and os.path.isdir(lane.worktree)):
        create_worktree(lanes, call, group, name)
        manifest, work = _require_verifiable(lanes, call, group, name)
        lane = manifest.lane(name)
    git, branch = lanes.git(call).at(lane.worktree or call.workspace.root), manifest.branch_of(lane)
    _require_settled(lanes, call, git, lane, branch)
    found: list[Receipt] = []
    with receipts_at(lanes, call, git.folder) as receipts:
        if lane.writes:
            require_checks(lanes, call)
            found = run_checks(call, receipts)
        if receipt := next((each for each in found if not each.passed), None):
            with lanes.runs.editing(group) as manifest:
                manifest.lane(name).become("failed", receipt.summary)
            call.workspace.events.add(call.session.conversation, "lane", action="failed", group=group, id=lane.id)
            message = f"{lane.id} is not verified: {receipt.summary}. Mend the cause, and verify it again."
            raise Refusal("blocked", f"{message}\n{receipt.tail}".rstrip(), receipt=receipt.fields)
        _, work = _require_verifiable(lanes, call, group, name)
        tip = git.tip(branch)
        commit = _commit(git, manifest, lane, work, tip)
        require_current(call, receipts, found)
    git.run("update-ref", "-m", "Pillion verified the lane", f"refs/heads/{branch}", commit, tip or "")
    if lane.worktree:
        git.run("reset", "--quiet", "--mixed")
    with lanes.runs.editing(group) as manifest:
        lane = manifest.lane(name)
        lane.commit, lane.receipts = commit, [each.summary for each in found]
        lane.become("verified")
    call.workspace.events.add(call.session.conversation, "lane", action="verified", group=group, id=lane.id)
    _note_gaps(lanes, call, git, lane, work, has_receipts=bool(found))


def _require_settled(lanes: Lanes, call: Call, git: Git, lane: Lane, branch: str) -> None:
    if lane.worktree:
        require_branch(git, branch)
        if unfinished := git.unfinished():
            raise Refusal("blocked", f"{lane.id} has {unfinished} under way. Finish or abort that first.")
    if unsaved := lanes.worktrees.unsaved(call, git.folder):
        raise Refusal(
            "blocked", f"{listed(unsaved)} has unsaved text, which no check can read. Ask for it to be saved."
        )


def _note_gaps(lanes: Lanes, call: Call, git: Git, lane: Lane, work: LaneChanges, *, has_receipts: bool) -> None:
    """Where the receipts and the commit cover more or less than the lane's work."""
    if lane.writes and not work.changed:
        call.note(f"{lane.id} has changed nothing, so its receipts say only that its base passes.")
    if lane.worktree and (ignored := lanes.worktrees.unseen_by_git(git)):
        call.note(
            f"Git ignores {listed(ignored)}, so that is not in {lane.id}'s commit. `git add --force` takes it in."
        )
    if lane.in_place and has_receipts and (others := sorted(git.dirty().keys() - set(work.changed))):
        call.note(f"The checks also saw {listed(others)}, which is uncommitted here and no part of {lane.id}.")


def _is_another_repositorys(git: Git, path: str) -> bool:
    """But for a submodule that only stands at another commit."""
    if any(os.path.lexists(f"{git.folder}/{folder}/.git") for folder in PurePath(path).parents[:-1]):
        return True
    absolute = f"{git.folder}/{path}"
    is_repository = not os.path.islink(absolute) and os.path.lexists(f"{absolute}/.git")
    return path.endswith("/") or (is_repository and bool(git.at(absolute).dirty()))


def _require_verifiable(lanes: Lanes, call: Call, group: str, name: str) -> tuple[Manifest, LaneChanges]:
    manifest, changes = lanes.refreshed(call, group, [name])
    manifest.require_open()
    lane = manifest.lane(name)
    lanes.require_idle(lane)
    if lane.violations:
        message = f"{lane.id} is blocked: {lane.reason}. Put that back as it was, or add it to the lane's `files`."
        raise Refusal("out_of_scope", message, paths=lane.violations, lane=lane.id)
    if lane.id in changes:
        return manifest, changes[lane.id]
    if lane.in_place:
        raise Refusal("blocked", f"{lane.id} is being done in {lane.in_place.root}, so verify it from there.")
    raise Refusal("blocked", f"{lane.id} has no work to verify. Begin it with `dispatch` or `activate_lane`.")


def _commit(git: Git, manifest: Manifest, lane: Lane, work: LaneChanges, tip: str | None) -> str:
    assert lane.base
    if nested := [path for path in work.changed if _is_another_repositorys(git, path)]:
        problem = f"{listed(nested)} belongs to a repository of its own, so {lane.id}'s commit would leave it out"
        raise Refusal("blocked", f"{problem}. Commit it there as a submodule, or remove that `.git`.", paths=nested)
    tree = git.tree_with(lane.base, work.changed)
    parents = [tip or lane.base]
    # Where history was rewritten, what was verified before stays an ancestor, so that a merge takes it back too.
    if (earlier := lane.commit or lane.base) and not git.contains(parents[0], earlier):
        parents.append(earlier)
    if len(parents) == 1 and git.run("rev-parse", f"{parents[0]}^{{tree}}") == tree:
        return parents[0]
    subject = " ".join((lane.items[0].description if len(lane.items) == 1 else "").split())
    subject = subject or f"Finish {listed(item.id for item in lane.items)}"
    return git.commit(tree, parents, f"{subject[:72]}\n\nVerified as {lane.id} of {manifest.group}.")
