"""Bringing a group's work onto the person's branch, and removing the worktrees and branches that then add nothing."""

from typing import NamedTuple

from ...base.errors import Cancelled, Refusal
from ...base.wording import listed
from ...workspace.call import Call
from ..checks.receipts import Receipt
from ..git.fast_forward import fast_forward
from ..git.git import Git, worktrees_of
from .groups import require_leader
from .integration import Integrated, integrate
from .lanes import Lanes
from .manifest import Manifest
from .verifying import run_checks

_MAX_TRIES = 3


class Landed(NamedTuple):
    """A group whose work is on the workspace's branch."""

    # None for a detached HEAD.
    branch: str | None
    commit: str
    # Empty if the branch had the work already.
    paths: list[str]
    # Of the checks in the workspace, which run only if it holds uncommitted changes too.
    receipts: list[Receipt]
    removed_worktrees: int
    removed_branches: int
    # What could not be removed, and why.
    kept: list[str]


def land(lanes: Lanes, call: Call, group: str, *, force: bool) -> Landed | Integrated:
    """An integration is given back if it did not pass. Each step can be repeated, so a call finishes an earlier one."""
    git = lanes.git(call)
    manifest = lanes.runs.load(group)
    require_leader(lanes, call, manifest)
    with lanes.integrating(call, group):
        paths = [] if lanes.runs.load(group).status == "landed" else _bring(lanes, call, git, group)
        if isinstance(paths, Integrated):
            return paths
        with lanes.runs.editing(group) as manifest:
            if manifest.status != "landed":
                manifest.status, manifest.base_branch = "landed", git.branch()
        lanes.runs.release_all(group)
        call.workspace.events.add(call.session.conversation, "lane", action="landed", group=group)
        tidied = _tidy(lanes, call, git, manifest, force=force)
    assert manifest.integration
    receipts: list[Receipt] = []
    try:
        receipts = run_checks(call, lanes.receipts) if paths and git.dirty() else []
    except Cancelled:  # The work has landed, and the reply must say so.
        call.note("The checks were cancelled, so they have not seen the work together with what is uncommitted here.")
    return Landed(manifest.base_branch, manifest.integration.commit, paths, receipts, *tidied)


def _bring(lanes: Lanes, call: Call, git: Git, group: str) -> list[str] | Integrated:
    with lanes.runs.editing(group) as manifest:
        if manifest.status == "closed":
            manifest.status = "open"
    for _ in range(_MAX_TRIES):
        manifest, _ = lanes.refreshed(call, group)
        branch, head = git.branch(), git.base_of("HEAD")
        _require_landable(lanes, git, manifest, branch)
        if lanes.is_in_head(git, manifest):
            return []
        done = integrate(lanes, call, group, onto=head)
        if done.outcome.status != "passed":
            return done
        # Its active lane would keep the session from writing the other lanes' files.
        if (held := lanes.runs.lane_of(call.session.conversation, git.folder)) and held.group == group:
            lanes.runs.release(call.session.conversation, is_worktree=False)
        paths = fast_forward(call, git, branch, head, done.outcome.commit, f"Pillion landed {group}")
        if paths is not None:
            return paths
    raise Refusal("stale", "HEAD kept moving while the work was checked. Nothing was changed. Call this again.")


def _require_landable(lanes: Lanes, git: Git, manifest: Manifest, branch: str | None) -> None:
    manifest.require_open()
    wanted = manifest.base_branch
    if pending := [lane.id for lane in manifest.lanes if not lane.is_done]:
        problem = f"not every lane is verified ({listed(pending)}). Next: {lanes.next_step(manifest)}"
    elif (wanted and wanted != branch and git.tip(wanted)) or (branch and branch in manifest.branches):
        here = f"this workspace is on {branch or 'no branch'}"
        problem = f"it is for {wanted or 'another branch'}, and {here}. Switch, or call this where that is checked out"
    elif lost := [each for each in (manifest.base_commit, *manifest.merged_bases) if not git.contains("HEAD", each)]:
        # It may have been amended or reset away on purpose.
        problem = (
            f"it is built on {lost[0][:10]}, which HEAD does not have, and landing would bring that back. "
            f"Cherry-pick the lanes' commits, or if that is wanted, merge {manifest.integration_branch} yourself"
        )
    elif unfinished := git.unfinished():
        problem = f"{unfinished} is under way here. Finish or abort that first"
    else:
        return
    raise Refusal("blocked", f"{manifest.group} was not landed, as {problem}.")


def _tidy(lanes: Lanes, call: Call, git: Git, manifest: Manifest, *, force: bool) -> tuple[int, int, list[str]]:
    """Only a branch can keep commits safe, so without one the integration's stays."""
    worktrees = branches = 0
    kept: list[str] = []
    home = manifest.base_branch or manifest.integration_branch
    for branch in manifest.branches:
        try:
            worktrees += lanes.worktrees.remove_own(call, git, branch, force=force)
            if branch != home and (tip := git.tip(branch)):
                _delete_branch(git, branch, tip, home)
                branches += 1
        except Refusal as refusal:
            kept.append(refusal.message)
    left = {each.path for each in worktrees_of(git)}
    with lanes.runs.editing(manifest.group) as stored:
        for lane in stored.lanes:
            lane.worktree = lane.worktree if lane.worktree in left else None
    return worktrees, branches, kept


def _delete_branch(git: Git, branch: str, tip: str, home: str) -> None:
    if any(each.branch == branch for each in worktrees_of(git)):
        raise Refusal("blocked", f"The branch {branch} was not removed, as it is checked out.")
    if not git.contains(f"refs/heads/{home}", tip):
        raise Refusal("blocked", f"The branch {branch} was not removed, as it has commits that {home} lacks.")
    git.run("update-ref", "-d", f"refs/heads/{branch}", tip)
