"""The results of the tools for branches, plans, worktrees and lanes."""

from collections.abc import Sequence
from typing import Annotated, Literal, NotRequired, TypedDict

from ..common import Result
from .checks import ReceiptFields
from .jobs import JobFields

LaneStatus = Literal["planned", "created", "running", "verified", "integrated", "blocked", "failed"]
GroupStatus = Literal["open", "closed", "abandoned", "landed"]
IntegrationStatus = Literal["passed", "partial", "failed", "conflict"]


class SwitchResult(Result):
    """A switch of branch."""

    branch: Annotated[str | None, "The branch afterwards. Null for a detached HEAD."]
    previous: Annotated[str | None, "The branch before, likewise."]
    switched: Annotated[bool, "Whether it has changed."]
    created: Annotated[bool, "Whether the branch was made."]


class PlannedLaneFields(TypedDict):
    """A lane of a plan."""

    id: Annotated[str, "Its name."]
    items: Annotated[list[str], "The ids of its items, in order."]
    serial: Annotated[bool, "Whether it has more than one."]
    dependsOn: Annotated[list[str], "The lanes whose work it needs."]


class ItemConflictFields(TypedDict):
    """Two items that cannot run side by side."""

    items: Annotated[tuple[str, str], "Their ids."]
    kind: Annotated[Literal["files", "domain", "no_scope"], "Why not."]
    over: Annotated[list[str], "The two globs, or the domain."]


class PlanResult(Result):
    """Work, split into lanes."""

    lanes: Annotated[list[PlannedLaneFields], "The lanes."]
    waves: Annotated[list[list[str]], "Lane ids. Those of one wave depend only on earlier waves."]
    conflicts: Annotated[list[ItemConflictFields], "The first conflicts."]
    conflictCount: Annotated[int, "How many there are in all."]


class WorktreeFields(TypedDict):
    """A git worktree."""

    path: Annotated[str, "Its folder."]
    branch: Annotated[str | None, "Null if it is detached."]
    head: Annotated[str | None, "Its commit, if it has one."]


class WorktreesResult(Result):
    """For list, plan, create and remove."""

    worktrees: Annotated[list[WorktreeFields], "Those that there are, would be made or are ready. Empty for remove."]


class WorktreeStatusResult(Result):
    """For status and handoff."""

    worktrees: Annotated[list[WorktreeFields], "The one worktree."]
    uncommitted: Annotated[list[str], "Its files that are not committed."]
    changed: Annotated[list[str], "Those that differ from its base."]


class MergeReadyResult(Result):
    """For merge_ready."""

    ready: Annotated[bool, "Whether the branch can be merged."]
    failed: Annotated[bool, "The opposite."]
    conflicts: Annotated[list[str], "The paths in which a merge would conflict."]


class LaneFields(TypedDict):
    """A lane of a group."""

    id: Annotated[str, "Its name."]
    items: Annotated[list[str], "The ids of its items."]
    status: Annotated[LaneStatus, "How far it has come."]
    progress: Annotated[str, "What is happening to it just now, for a person."]
    reason: Annotated[str | None, "Why it is blocked or has failed."]
    files: Annotated[Sequence[str], "The paths and globs that it may change."]
    dependsOn: Annotated[list[str], "The lanes whose work it needs."]
    branch: Annotated[str, "Its branch."]
    worktree: Annotated[str | None, "Its folder."]
    commit: Annotated[str | None, "What was last verified."]
    changed: Annotated[list[str], "The files that it has changed."]
    job: Annotated[JobFields | None, "Its latest child agent."]


class GroupResult(Result):
    """A group of lanes, for every action but deactivate_lane."""

    group: Annotated[str, "Its name."]
    status: Annotated[GroupStatus, "Whether work on it goes on."]
    manifest: Annotated[str, "The path of its manifest."]
    integration: Annotated[IntegrationStatus | None, "How the last integration went."]
    next: Annotated[str | None, "The next call, while it is open."]
    lanes: Annotated[list[LaneFields], "All its lanes."]
    failed: NotRequired[Annotated[bool, "For run and land: whether it stopped short of its end."]]
    kept: NotRequired[Annotated[list[str], "Once landed: each worktree or branch that was not removed, and why."]]


class MergeConflictFields(TypedDict):
    """A branch that does not merge."""

    source: Annotated[str, "A lane's id, or the base branch."]
    branch: Annotated[str, "The branch."]
    paths: Annotated[list[str], "Where it conflicts."]
    against: Annotated[list[str], "Who else changed those paths."]


class IntegrationResult(Result):
    """The verified lanes, merged and checked."""

    passed: Annotated[bool, "Whether `status` is `passed`."]
    status: Annotated[IntegrationStatus, "How it went."]
    branch: Annotated[str, "The branch that they are merged on."]
    commit: Annotated[str, "Its tip."]
    worktree: Annotated[str, "Its folder."]
    merged: Annotated[list[str], "The lanes that are in it."]
    pending: Annotated[list[str], "Those still to come."]
    conflicts: Annotated[list[MergeConflictFields], "What does not merge."]
    receipts: Annotated[list[ReceiptFields], "Of the checks that ran there."]
