"""Starting and closing a group, and moving its lanes along."""

import itertools
import os
from collections.abc import Sequence

from attrs import evolve

from ...base.errors import InvalidParams, Refusal
from ...base.kernel.lists import positions_in
from ...base.wording import listed
from ...workspace.call import Call
from ..git.git import Git
from .lanes import Lanes
from .manifest import NAME_RULE, InPlace, Lane, Manifest, Status, is_name
from .planning.items import Plan, owned
from .planning.overlap import Overlaps
from .runs import HeldLane, now


def start(lanes: Lanes, call: Call, plan: Plan, group: str | None, objective: str, base: str | None) -> Manifest:
    if group is not None and not is_name(group):
        raise InvalidParams(f"`group` names a folder and branches, so it must be {NAME_RULE}, not {group!r}")
    git = lanes.git(call)
    commit = git.base_of(base or "HEAD")
    branch = git.branch() if base in (None, "HEAD") else base if base in git.branches() else None
    with lanes.runs.turn(".groups", call.check_cancelled):
        used = {name.split("/")[1] for name in git.branches() if name.startswith(("lane/", "integration/"))}
        used |= set(lanes.runs.groups())
        if group in used:
            raise Refusal("conflict", f"The group {group} or its branches exist already. Choose another `group`.")
        group = group or next(name for n in itertools.count(1) if (name := f"run-{n}") not in used)
        planned = [Lane(each.id, each.items, each.depends_on) for each in plan.lanes]
        manifest = Manifest(1, group, objective, call.session.conversation, now(), now(), branch, commit, planned)
        git.check_room_for(manifest.branch_of(planned[0]))
        git.check_room_for(manifest.integration_branch)
        lanes.runs.release_all(group)
        lanes.runs.save(manifest)
    call.workspace.events.add(call.session.conversation, "lane", action="started", group=group)
    if left_out := {*git.dirty(), *lanes.worktrees.unsaved(call, git.folder)}:
        call.note(f"Lanes start from {commit[:10]}, without what is uncommitted here: {listed(sorted(left_out))}.")
    return manifest


def create_worktree(lanes: Lanes, call: Call, group: str, name: str) -> Lane:
    """The caller has the lane's turn."""
    manifest, git = lanes.runs.load(group), lanes.git(call)
    lane = manifest.lane(name)
    manifest, _ = lanes.refreshed(call, group, [lane.id, *lane.depends_on])
    lane = manifest.lane(name)
    manifest.require_ready(lane)
    if lane.in_place and not lane.is_done:
        raise Refusal("blocked", f"{lane.id} is being done in {lane.in_place.root}. Verify it there first.")
    branch = manifest.branch_of(lane)
    base = lane.base or _base(git, manifest, lane)
    if not lane.base and (tip := git.tip(branch)) and not git.differing(base, tip):
        base = tip  # An earlier try was cut off after it had made the branch.
    path = lanes.worktrees.ensure(call, git, branch, lane.commit or base)
    lanes.runs.hold(path, HeldLane(group, lane.id, is_by_worktree=True))
    with lanes.runs.editing(group) as manifest:
        lane = manifest.lane(name)
        lane.base, lane.worktree, lane.in_place = base, path, None
    lanes.worktrees.set_up(call, git.at(path))
    with lanes.runs.editing(group) as manifest:
        lane = manifest.lane(name)
        if lane.status == "planned":
            lane.become("created")
    return lane


def activate(lanes: Lanes, call: Call, group: str, name: str) -> Manifest:
    root, git = call.workspace.root, lanes.git(call)
    manifest, _ = lanes.refreshed(call, group)
    lane = manifest.lane(name)
    manifest.require_ready(lane)
    held = lanes.runs.lane_of(call.session.conversation, root)
    if held and held.is_by_worktree and (held.group, held.lane) != (group, lane.id):
        raise Refusal("blocked", f"This is the worktree of {held.lane} of {held.group}, and of no other lane.")
    if lane.base and not (lane.in_place or (lane.worktree and os.path.isdir(lane.worktree))):
        # Its work is what is on its branch, so changes made here would be left out of it.
        with lanes.turn_of(call, manifest, lane):
            lane = create_worktree(lanes, call, group, lane.id)
    in_place = lane.in_place
    if lane.base is None:
        _require_startable_here(git, manifest, lane, root)
        in_place = InPlace(root, lanes.receipts.contents.look(call.check_cancelled), call.workspace.events.last_id())
    base = lane.base or _base(git, manifest, lane)
    with lanes.runs.editing(group) as manifest:
        lane = manifest.lane(name)
        if lane.base is None:
            lane.base, lane.in_place = base, in_place
        if not lane.violations and (lane.in_place or not lane.is_done):
            lane.become("running")
    lanes.runs.hold(call.session.conversation, HeldLane(group, lane.id, is_by_worktree=False))
    return manifest


def deactivate(lanes: Lanes, call: Call) -> HeldLane | None:
    """What the lane did outside its files stays on its record."""
    if held := lanes.runs.lane_of(call.session.conversation, call.workspace.root):
        _refresh_if_possible(lanes, call, held.group, [held.lane])
    lanes.runs.release(call.session.conversation, is_worktree=False)
    return held


def update(
    lanes: Lanes, call: Call, group: str, name: str, status: Status | None, note: str | None, files: Sequence[str]
) -> None:
    added = list(owned(files, call.paths).values())
    manifest = lanes.runs.load(group)
    own = _lane_of_child(lanes, call, manifest)
    if own and (added or own.id != name):
        raise _not_for_a_child(own)
    # A child that gives up must live to have that recorded, and to report.
    if status in ("blocked", "failed") and not own:
        _stop_child(lanes, call, manifest.lane(name))
    with lanes.runs.editing(group) as manifest:
        manifest.require_open()
        lane = manifest.lane(name)
        if added:
            _widen(manifest, lane, added, call.workspace.root)
        if status == "running":
            manifest.require_ready(lane)
            if lane.base is None:
                raise Refusal("blocked", f"{lane.id} has not begun. Use `dispatch` or `activate_lane`.")
        if status:
            lane.become(status, None if status == "running" else note or "it was marked so")
        if note is not None:
            lane.note = note


def close(lanes: Lanes, call: Call, group: str, note: str | None) -> Manifest:
    """Children are stopped. Worktrees and branches stay."""
    manifest = lanes.runs.load(group)
    require_leader(lanes, call, manifest)
    for lane in manifest.lanes:
        _stop_child(lanes, call, lane)
    _refresh_if_possible(lanes, call, group)
    with lanes.runs.editing(group) as manifest:
        if manifest.status == "open":
            manifest.status, manifest.note = "closed" if manifest.is_integrated else "abandoned", note
    lanes.runs.release_all(group)
    call.workspace.events.add(call.session.conversation, "lane", action="closed", group=group)
    return manifest


def require_leader(lanes: Lanes, call: Call, manifest: Manifest) -> None:
    if own := _lane_of_child(lanes, call, manifest):
        raise _not_for_a_child(own)


def _refresh_if_possible(lanes: Lanes, call: Call, group: str, only: Sequence[str] | None = None) -> None:
    """Leaving is the way out of a lane that cannot be examined."""
    try:
        lanes.refreshed(call, group, only)
    except Refusal as refusal:
        call.note(refusal.message)


def _lane_of_child(lanes: Lanes, call: Call, manifest: Manifest) -> Lane | None:
    job = lanes.jobs.caller(call)
    return next((lane for lane in manifest.lanes if job and job.id in lane.jobs), None)


def _not_for_a_child(lane: Lane) -> Refusal:
    return Refusal("blocked", f"You do {lane.id}, and that is for whoever leads the group. Ask for it in your report.")


def _stop_child(lanes: Lanes, call: Call, lane: Lane) -> None:
    if (job := lanes.job_of(lane)) and job.is_running:
        lanes.jobs.cancel(call, job.id)
        call.note(f"The child of {lane.id} was stopped. What it wrote is kept.")


def _widen(manifest: Manifest, lane: Lane, added: list[str], root: str) -> None:
    claims = [(other.id, glob) for other in manifest.lanes if other is not lane for glob in other.files]
    overlaps = Overlaps([*(glob for _, glob in claims), *added], root)
    for number, glob in enumerate(added, len(claims)):
        taken = [claims[met] for met in positions_in(overlaps.of([number])) if met < len(claims)]
        if taken:
            other, theirs = taken[0]
            raise Refusal("conflict", f"{glob} overlaps {theirs}, which {other} owns. Nothing was changed.")
    for position, item in enumerate(lane.items):
        if item.write and item.files:
            lane.items[position] = evolve(item, files=list(dict.fromkeys(item.files + added)))
            return
    if not lane.writes:
        lane.items[0] = evolve(lane.items[0], files=added, write=True)


def _require_startable_here(git: Git, manifest: Manifest, lane: Lane, root: str) -> None:
    advice = "Make its worktree with `worktree_manage`, and work there"
    # Its files are committed whole, which would take back what the base has and this workspace lacks.
    if not git.contains("HEAD", manifest.base_commit):
        problem = f"{lane.id} starts from {manifest.base_commit[:10]}, which this workspace's HEAD does not have"
        raise Refusal("blocked", f"{problem}. {advice}.")
    for other in map(manifest.lane, lane.depends_on):
        if other.writes and not (other.in_place and other.in_place.root == root):
            raise Refusal("blocked", f"{lane.id} needs the work of {other.id}, which is not here. {advice}.")


def _base(git: Git, manifest: Manifest, lane: Lane) -> str:
    """The group's base, with the verified work of the lanes that this one needs."""
    base = manifest.base_commit
    for other in map(manifest.lane, lane.depends_on):
        joined = git.joined(base, other.commit or base, f"Merge {manifest.branch_of(other)} for {lane.id}")
        if isinstance(joined, list):
            problem = f"the work of {other.id} conflicts with that of the others it needs, in {listed(joined)}"
            raise Refusal("conflict", f"{lane.id} cannot start: {problem}. Mend one, and verify it.", paths=joined)
        base = joined
    return base
