"""branch_switch_guard and worktree_manage."""

from typing import NamedTuple

from ....base.errors import InvalidParams, Refusal
from ....base.file_names import escaped
from ....base.wording import listed
from ....workflow.checks.activity import note_effect
from ....workflow.git.git import Git, Worktree, worktrees_of
from ....workflow.lanes.dispatch import brief
from ....workflow.lanes.groups import create_worktree
from ....workflow.lanes.lanes import Lanes
from ....workflow.lanes.manifest import Lane, Manifest
from ....workflow.lanes.switch import switch
from ....workspace.call import Call
from ...results.workflow.lanes import (
    MergeReadyResult,
    SwitchResult,
    WorktreeFields,
    WorktreesResult,
    WorktreeStatusResult,
)
from ...services import Services
from ...tools.workflow.lanes import SwitchParams, WorktreeParams


class _Branch(NamedTuple):
    """The branch that an action is about: a lane's, or one of no group."""

    branch: str
    manifest: Manifest | None = None
    lane: Lane | None = None


def branch_switch_guard(services: Services, call: Call, params: SwitchParams) -> SwitchResult:
    target, is_real = params.target_branch, not params.dry_run
    with services.gates.excusing(call, "the branch switch"):
        done = switch(
            call,
            services.lanes.runs,
            target,
            create=params.create_if_missing,
            base=params.base_ref,
            dry_run=not is_real,
        )
    if is_real:
        note_effect(call, call.tool)
    moves = done.previous != target
    new = f", a new branch from {done.start or 'nothing'}" if done.creates else ""
    text = f"{'Switched' if is_real else 'Dry run: it would switch'} to {target}{new}."
    return {
        "text": text if moves else f"Already on {target}.",
        "branch": target if is_real else done.previous,
        "previous": done.previous,
        "switched": moves and is_real,
        "created": done.creates and is_real,
    }


def worktree_manage(
    services: Services, call: Call, params: WorktreeParams
) -> WorktreesResult | WorktreeStatusResult | MergeReadyResult:
    lanes, git = services.lanes, services.lanes.git(call)
    if params.action == "list":
        return _listing(worktrees_of(git))
    targets = _targets(lanes, call, git, params)
    if params.action == "plan":
        places = [Worktree(lanes.worktrees.place_for(each.branch), each.branch, None, False) for each in targets]
        if problem := lanes.worktrees.untrusted_setup(call):
            call.note(problem)
        return _listing(places, "Would make ")
    if params.action == "create":
        for each in targets:
            _create(lanes, call, git, each, params.base_ref)
        note_effect(call, call.tool)
        return _listing([_worktree(lanes, git, each) for each in targets], "Ready: ")
    (target,) = targets
    if params.action == "merge_ready":
        return _merge_ready(lanes, call, git, target, params.base_ref)
    worktree = _worktree(lanes, git, target)
    if params.action == "remove":
        _remove(lanes, call, git, target, worktree, force=params.force)
        return {"text": f"Removed {escaped(worktree.path)}. The branch {target.branch} is kept.", "worktrees": []}
    return _status(lanes, call, git, target, worktree, hands_off=params.action == "handoff")


def _targets(lanes: Lanes, call: Call, git: Git, params: WorktreeParams) -> list[_Branch]:
    if params.branch is not None:
        if params.lane is not None or params.group is not None:
            raise InvalidParams("give `branch`, or `group` and `lane`, not both")
        git.check_branch_name(params.branch)
        return [_Branch(params.branch)]
    manifest = lanes.group_for(call, params.group)
    if params.base_ref is not None and params.action != "merge_ready":
        raise InvalidParams("`baseRef` is for a `branch`. A lane starts from its group's base")
    held = lanes.runs.lane_of(call.session.conversation, call.workspace.root)
    if params.action in ("plan", "create") and params.lane is None and not held:
        chosen = manifest.ready()
        if not chosen:
            raise Refusal("blocked", f"No lane is ready: {manifest.headline}. Next: {lanes.next_step(manifest)}.")
    else:
        chosen = [lanes.lane_for(call, manifest, params.lane)]
    return [_Branch(manifest.branch_of(lane), manifest, lane) for lane in chosen]


def worktree_fields(worktree: Worktree) -> WorktreeFields:
    return {
        "path": escaped(worktree.path),
        "branch": worktree.branch and escaped(worktree.branch),
        "head": worktree.head,
    }


def _listing(worktrees: list[Worktree], lead: str = "") -> WorktreesResult:
    rows = (f"{lead}{escaped(each.path)} ({each.branch or 'detached'})" for each in worktrees)
    return {"text": "\n".join(rows), "worktrees": [worktree_fields(each) for each in worktrees]}


def _worktree(lanes: Lanes, git: Git, target: _Branch) -> Worktree:
    if found := lanes.worktrees.of(git, target.branch):
        return found
    raise Refusal(
        "not_found", f"{target.branch} has no worktree. `create` makes one, and `list` shows those there are."
    )


def _create(lanes: Lanes, call: Call, git: Git, target: _Branch, base: str | None) -> None:
    if target.manifest and target.lane:
        with lanes.turn_of(call, target.manifest, target.lane):
            create_worktree(lanes, call, target.manifest.group, target.lane.id)
    else:
        path = lanes.worktrees.ensure(call, git, target.branch, git.base_of(base or "HEAD"))
        lanes.worktrees.set_up(call, git.at(path))


def _remove(lanes: Lanes, call: Call, git: Git, target: _Branch, worktree: Worktree, *, force: bool) -> None:
    if any(job.is_running and job.root == worktree.path for job in lanes.jobs.all()):
        raise Refusal("blocked", f"A child agent is at work in {escaped(worktree.path)}. `jobs` can cancel it.")
    lanes.worktrees.remove(call, git, worktree, force=force)
    if target.manifest and target.lane:
        with lanes.runs.editing(target.manifest.group) as manifest:
            manifest.lane(target.lane.id).worktree = None


def _status(
    lanes: Lanes, call: Call, git: Git, target: _Branch, worktree: Worktree, *, hands_off: bool
) -> WorktreeStatusResult:
    there = git.at(worktree.path)
    uncommitted, rows = lanes.worktrees.uncommitted(there), [f"{escaped(worktree.path)} ({target.branch})"]
    if target.manifest and target.lane:
        manifest, works = lanes.refreshed(call, target.manifest.group, [target.lane.id])
        lane = manifest.lane(target.lane.id)
        changed = works[lane.id].changed + works[lane.id].violations if lane.id in works else []
        rows.append(f"{lane.id} is {lane.status}{f', as {lane.reason}' if lane.reason else ''}.")
        if hands_off:
            rows.append(brief(manifest, lane, list(lanes.receipts.checks()), None))
    else:
        changed = sorted({*there.differing(f"{git.base_of('HEAD')}...HEAD"), *uncommitted})
    rows += f"Changed: {listed(changed) or 'nothing'}.", f"Uncommitted: {listed(uncommitted) or 'nothing'}."
    return {
        "text": "\n".join(rows),
        "worktrees": [worktree_fields(worktree)],
        "uncommitted": uncommitted,
        "changed": changed,
    }


def _merge_ready(lanes: Lanes, call: Call, git: Git, target: _Branch, base: str | None) -> MergeReadyResult:
    if (tip := git.tip(target.branch)) is None:
        raise Refusal("not_found", f"There is no branch {target.branch} yet, so there is nothing to merge.")
    base = base or (target.manifest and (target.manifest.base_branch or target.manifest.base_commit)) or "HEAD"
    conflicts = git.merge(git.base_of(base), tip).conflicts
    obstacles = [] if conflicts is None else [f"it conflicts in {listed(conflicts) or 'a renamed folder'}"]
    worktree = lanes.worktrees.of(git, target.branch)
    if problem := worktree and lanes.worktrees.unsettled(call, git.at(worktree.path)):
        obstacles.append(f"its worktree {problem}")
    if target.manifest and target.lane:
        lane = lanes.refreshed(call, target.manifest.group, [target.lane.id])[0].lane(target.lane.id)
        if not lane.is_done:
            obstacles.append(f"{lane.id} is {lane.status}, and not verified")
    readiness = f"is not ready to merge into {base}: {'; '.join(obstacles)}" if obstacles else f"merges into {base}"
    return {
        "text": f"{target.branch} {readiness}.",
        "ready": not obstacles,
        "failed": bool(obstacles),
        "conflicts": conflicts or [],
    }
