"""Merging a group's verified lanes on a branch of its own, and running the checks on the result."""

from collections.abc import Sequence
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.file_names import escaped
from ...base.wording import listed
from ...workspace.call import Call
from ..checks.receipts import Receipt
from ..git.git import Git
from .lanes import Lanes
from .manifest import Integration, Lane, Manifest
from .verifying import receipts_at, require_checks, require_current, run_checks


class MergeConflict(NamedTuple):
    """A branch that could not be merged into the integration branch."""

    # A lane's id, or the base branch.
    source: str
    branch: str
    paths: list[str]
    # Who else changed those paths.
    against: list[str]

    @property
    def described(self) -> str:
        return f"{self.source} conflicts with {listed(self.against)} in {listed(self.paths) or 'a renamed folder'}"


class Integrated(NamedTuple):
    """What came of one attempt to integrate a group."""

    manifest: Manifest
    outcome: Integration
    worktree: str
    merged: list[str]
    pending: list[str]
    conflicts: list[MergeConflict]
    receipts: list[Receipt]


def integrate(lanes: Lanes, call: Call, group: str, onto: str | None = None) -> Integrated:
    """The caller has the integration's turn. The branch only moves forward, so what was mended on it stays.

    `onto` is a commit to merge in place of the base branch's tip.
    """
    manifest, _ = lanes.refreshed(call, group)
    manifest.require_open()
    if not (done := [lane for lane in manifest.lanes if lane.is_done]):
        raise Refusal("blocked", f"No lane is verified: {manifest.headline}. Next: {lanes.next_step(manifest)}.")
    require_checks(lanes, call)
    git = lanes.git(call)
    base = onto or (manifest.base_branch and git.tip(manifest.base_branch)) or manifest.base_commit
    git = git.at(lanes.worktrees.ensure(call, git, manifest.integration_branch, base))
    _require_settled(lanes, call, git)
    head, conflicts = _merge_all(git, manifest, base, done)
    git.run("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-verify-signatures", head)
    found: list[Receipt] = []
    if not conflicts:
        # Only now, so that it sees the lanes' lock files. What lanes change later may need it again.
        lanes.worktrees.set_up(call, git, again=manifest.integration is None or manifest.integration.commit != head)
        with receipts_at(lanes, call, git.folder) as receipts:
            found = run_checks(call, receipts)
            if all(each.passed for each in found):
                _require_settled(lanes, call, git)
                require_current(call, receipts, found)
    merged = {lane.id: lane.commit for lane in done if lane.id not in {each.source for each in conflicts}}
    holds = not conflicts and all(each.passed for each in found)
    has_base = git.contains(head, base)
    lanes.refreshed(call, group)
    with lanes.runs.editing(group) as manifest:
        for lane in manifest.lanes:
            if lane.is_done:
                lane.become("integrated" if holds and merged.get(lane.id) == lane.commit else "verified")
        pending = [lane.id for lane in manifest.lanes if not lane.is_done or (holds and lane.status == "verified")]
        if conflicts:
            status = "conflict"
        elif not holds:
            status = "failed"
        else:
            status = "partial" if pending else "passed"
        summary = "; ".join([each.described for each in conflicts] or [each.summary for each in found])
        if has_base and base not in (manifest.base_commit, *manifest.merged_bases):
            manifest.merged_bases.append(base)
        manifest.integration = outcome = Integration(status, head, summary)
    call.workspace.events.add(call.session.conversation, "lane", action="integrated", group=group, success=holds)
    return Integrated(manifest, outcome, git.folder, list(merged), pending, conflicts, found)


def _require_settled(lanes: Lanes, call: Call, git: Git) -> None:
    if problem := lanes.worktrees.unsettled(call, git):
        raise Refusal("blocked", f"The integration worktree {escaped(git.folder)} {problem}.")


def _merge_all(git: Git, manifest: Manifest, base: str, done: Sequence[Lane]) -> tuple[str, list[MergeConflict]]:
    """What conflicts is left out, so that one run names every conflict."""
    head, base_name = git.base_of("HEAD"), manifest.base_branch or "the base"
    sources = [(base_name, manifest.base_branch or base, manifest.base_commit, base)]
    sources += [(lane.id, manifest.branch_of(lane), lane.base or base, lane.commit or base) for lane in done]
    conflicts: list[MergeConflict] = []
    for name, branch, _, commit in sources:
        joined = git.joined(head, commit, f"Merge {branch} into {manifest.integration_branch}")
        if isinstance(joined, str):
            head = joined
            continue
        against = [
            other
            for other, _, start, end in sources
            if other != name and git.contains(head, end) and not set(joined).isdisjoint(git.differing(start, end))
        ]
        conflicts.append(MergeConflict(name, branch, joined, against or [manifest.integration_branch]))
    return head, conflicts
