"""What a lane has changed, and what that means for its status."""

from typing import NamedTuple

from ...base.errors import Refusal
from ...base.vcs.git import is_repository
from ...base.wording import listed
from ...workspace.call import Call
from ...workspace.state.events import Event, Fold, State
from ..checks.globs import Globs
from ..checks.receipts import Receipts
from ..git.git import Git
from .manifest import InPlace, Lane, Manifest
from .scope import LaneScope
from .worktrees import Worktrees

_MAX_PATHS = 50_000


def _step(state: State, event: Event) -> None:
    paths: dict[str, bool] = state.setdefault("paths", {})
    paths |= dict.fromkeys(event.data["paths"][: _MAX_PATHS - len(paths)], True)


# The guard keeps a lane's own commits in its files, so a commit or a save elsewhere is someone else's.
WRITTEN_OPENLY = Fold("written_openly", ("commit", "save"), _step, "question")


class LaneChanges(NamedTuple):
    """The files that a lane has changed."""

    # Since the lane's base, in its files and outside them.
    changed: list[str]
    violations: list[str]
    # Whether it is still what was verified.
    is_as_verified: bool


def changes_of(
    call: Call, git: Git, worktrees: Worktrees, receipts: Receipts, manifest: Manifest, lane: Lane
) -> LaneChanges | None:
    """None if it has not begun, or is done in a workspace other than the caller's with no worktree of its own."""
    if lane.base is None:
        return None
    if lane.in_place:
        is_here = lane.in_place.root == call.workspace.root
        return _in_place(call, git, receipts, manifest, lane, lane.in_place) if is_here else None
    scope, tip = LaneScope(manifest, lane), git.tip(manifest.branch_of(lane))
    if lane.worktree and is_repository(lane.worktree):
        there = git.at(lane.worktree)
        is_by_product, dirty = worktrees.by_products(there), there.dirty()
        # A tracked file of its own is the lane's work, whatever wrote it.
        no_work = {path for path in dirty if is_by_product(path) and (dirty[path] == "??" or path not in scope)}
        committed = set(there.differing(lane.base, "HEAD")) & no_work
        paths = {*there.differing(lane.base), *(path for path in dirty if dirty[path] == "??")} - no_work | committed
        is_same = tip == lane.commit == there.commit_of("HEAD") and no_work == dirty.keys()
    elif tip:
        paths, is_same = set(git.differing(lane.base, tip)), tip == lane.commit
    else:
        return None
    ordered = sorted(paths)
    return LaneChanges(
        [each for each in ordered if each in scope], [each for each in ordered if each not in scope], is_same
    )


def take_in(lane: Lane, work: LaneChanges) -> None:
    was_violating, lane.violations = bool(lane.violations), work.violations[:_MAX_PATHS]
    if work.violations:
        lane.become("blocked", f"it changed {listed(work.violations)}, outside its files")
    elif (was_violating and lane.status == "blocked") or (lane.is_done and not work.is_as_verified):
        lane.become("running")


def _in_place(call: Call, git: Git, receipts: Receipts, manifest: Manifest, lane: Lane, start: InPlace) -> LaneChanges:
    receipts.contents.look(call.check_cancelled)
    if (touched := receipts.contents.changed_since(start.version)) is None:
        raise Refusal("blocked", f"Too much has changed since {lane.id} was activated to tell what it did. Close it.")
    scope, outputs = LaneScope(manifest, lane), Globs(receipts.outputs())
    changed = [path for path in touched if path in scope]
    if lane.is_done and lane.commit:
        # The rest of a shared tree is others' business by now. So is a file that was put back, as before a merge.
        committed = git.differing(lane.base or "", lane.commit)
        later = git.dirty().keys() & (committed if lane.is_open_ended else changed)
        if not later or not git.differing(lane.commit, git.tree_with(lane.commit, sorted(later))):
            return LaneChanges(committed, [], is_as_verified=True)
    neighbours = [LaneScope(manifest, other) for other in manifest.lanes if other is not lane and other.in_place]
    openly = call.workspace.events.ask(WRITTEN_OPENLY, {}, start.event).get("paths", {})
    violations = [
        path
        for path in touched
        if not any(path in each for each in (scope, outputs, *neighbours))
        and (path not in openly or path in lane.violations)
    ]
    return LaneChanges(changed, violations, is_as_verified=False)
