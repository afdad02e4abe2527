"""The results of routing a prompt, stating a spec and being judged."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from ..common import Result
from .checks import ReceiptFields, WrittenCheck
from .lanes import GroupStatus, LaneStatus, WorktreeFields
from .memory import SessionTodosFields

Boundary = Literal["deploy", "publish", "payment", "secrets", "destroy", "upload"]
Verdict = Literal["passed", "unverified", "failed", "blocked", "deferred"]
TaskRecord = dict[str, Any]
MissingTools = Annotated[Sequence[str], "The tools that the task owes, and that are still to be called."]


class RouteResult(Result):
    """The session's protocol."""

    kind: Annotated[str, "The protocol on offer, as the param `kind` names it."]
    named: Annotated[str | None, "The protocol that the person has named for the task."]
    newTask: Annotated[bool, "Whether the prompt began a task."]
    boundary: Annotated[Boundary | None, "The approval boundary that the task crosses."]
    confirmed: Annotated[bool, "Whether the person has agreed to that."]
    required: Annotated[Sequence[str], "The tools that a named protocol or the last verdict requires."]
    missing: MissingTools
    tools: Annotated[list[str], "The tools to offer a model, beside the core ones."]
    untrusted: Annotated[list[str], "The checks that cannot run until the person trusts them."]


class BoundaryResult(Result):
    """Whether a command needs the person's approval."""

    boundary: Annotated[Boundary | None, "The approval boundary that it crosses."]
    files: Annotated[list[str], "The secret files that a tool's arguments name."]
    confirmed: Annotated[bool, "Whether the person has agreed to that, and to any other that it crosses."]
    unconfirmed: Annotated[list[Boundary], "Each that it crosses and that they have not agreed to, the gravest first."]


class CriterionFields(TypedDict):
    """An acceptance criterion."""

    text: Annotated[str, "What must hold."]
    check: Annotated[WrittenCheck | None, "What proves it."]


class SpecFields(TypedDict):
    """What done means for a task."""

    objective: Annotated[str, "What the task is for."]
    scope: Annotated[list[str], "Globs of the files that may change. Empty for all."]
    acceptanceCriteria: Annotated[list[CriterionFields], "What must hold."]
    testStrategy: Annotated[list[str], "How the work will be tested."]
    risks: Annotated[list[str], "What could go wrong."]


class DroppedFields(TypedDict):
    """A criterion that was given up."""

    text: Annotated[str, "The criterion."]
    why: Annotated[str, "The reason."]


class SpecResult(Result):
    """The task's spec and its history."""

    spec: Annotated[SpecFields | None, "Null if there is none."]
    dropped: Annotated[list[DroppedFields], "The criteria that were given up."]
    records: Annotated[
        list[TaskRecord], "Deltas, snapshots, transitions, research and reviews. Each has `kind` and `time`."
    ]


class TransitionResult(Result):
    """A recorded move from one step to the next."""

    record: Annotated[TaskRecord, "`kind`, `time` and the params that were given."]


class UnmetFields(TypedDict):
    """Something that stands in the way of a pass."""

    what: Annotated[str, "What it is."]
    next: Annotated[str, "The call that would clear it."]


class ResearchResult(Result):
    """Whether a report's sources are enough."""

    passed: Annotated[bool, "Whether they are."]
    unmet: Annotated[list[UnmetFields], "What is lacking."]


class OthersChangeFields(TypedDict):
    """A change that is not the session's."""

    path: Annotated[str, "The file."]
    by: Annotated[str, "Who or what changed it."]


class WorkFields(TypedDict):
    """Where the integrated work of a group of lanes is."""

    group: Annotated[str, "The group."]
    branch: Annotated[str, "The branch that has it."]
    landed: Annotated[bool, "Whether that is the workspace's own."]


class VerdictResult(Result):
    """The gate's judgement of a task."""

    verdict: Annotated[Verdict, "The judgement."]
    mayStop: Annotated[bool, "Whether the agent may stop."]
    kind: Annotated[str | None, "The protocol that it was judged by."]
    unmet: Annotated[list[UnmetFields], "What fails it."]
    doubts: Annotated[list[str], "What is not proved."]
    proved: Annotated[list[str], "What is."]
    asserted: Annotated[list[str], "The criteria that have no check."]
    dropped: Annotated[list[str], "What was given up on the way."]
    warnings: Annotated[list[str], "What the person should know all the same."]
    unexamined: Annotated[list[str], "Where no language server looked for new errors, so the checks decide alone."]
    receipts: Annotated[list[ReceiptFields], "Of the checks that it rests on."]
    reused: Annotated[list[str], "The checks that passed earlier, and were not run again."]
    changed: Annotated[list[str], "The first 100 files that the session changed."]
    changedByOthers: Annotated[list[OthersChangeFields], "The first 100 that others changed."]
    output: NotRequired[Annotated[str, "The end of what a failing check printed."]]
    reason: NotRequired[Annotated[str, "The `reason` that was given, or the boundary that the agent stopped at."]]
    work: Annotated[list[WorkFields], "Where the work of the task's lanes is."]
    idle: NotRequired[Annotated[bool, "With `reuse`: the turn did nothing to judge, and any earlier verdict stands."]]
    earlier: NotRequired[Annotated[Verdict, "With `idle`: that verdict, if it was against the files as they are."]]


class ActiveLaneFields(TypedDict):
    """The lane that a session works in."""

    group: Annotated[str, "Its group."]
    id: Annotated[str, "The lane."]


class LedgerSummaryFields(TypedDict):
    """A ledger in figures."""

    objective: Annotated[str | None, "On one line."]
    entries: Annotated[int, "How many entries it has."]
    blockers: Annotated[int, "How many of them are blockers."]
    changedFiles: Annotated[int, "How many files were changed."]
    verifications: Annotated[int, "How many runs of checks it lists."]


class SessionFields(SessionTodosFields):
    """Where a session stands."""

    name: Annotated[str, "The session."]
    title: Annotated[str, "What it is working on, for a person."]
    live: Annotated[bool, "Whether its agent is connected, or its commands are recent."]
    lastActive: Annotated[str, "When it last did something."]
    mode: Annotated[str, "The mode in effect."]
    protocol: Annotated[str | None, "Null until a prompt is routed."]
    missing: MissingTools
    verdict: Annotated[Verdict | None, "The last one."]
    outdated: Annotated[bool, "Whether that was given on other content than there is now."]
    revoked: Annotated[list[str], "The first 20 files whose change has undone a pass."]
    unmet: Annotated[list[UnmetFields], "Of the last verdict."]
    doubts: Annotated[list[str], "Of the last verdict."]
    lane: Annotated[ActiveLaneFields | None, "Its active lane."]
    ledger: Annotated[LedgerSummaryFields, "Its ledger."]
    branch: Annotated[str | None, "The workspace's branch."]


class LaneSummaryFields(TypedDict):
    """A lane in brief."""

    id: Annotated[str, "The lane."]
    title: Annotated[str, "The ids of its items."]
    status: Annotated[LaneStatus, "How far it has come."]
    progress: Annotated[str, "What is happening to it just now, for a person."]


class ManifestFields(TypedDict):
    """A group of lanes in brief."""

    group: Annotated[str, "Its name."]
    status: Annotated[GroupStatus, "Whether work on it goes on."]
    title: Annotated[str, "Its objective, or else its name."]
    progress: Annotated[str, "How far it has come, for a person."]
    owner: Annotated[str, "The session that started it."]
    lanes: Annotated[list[LaneSummaryFields], "Its lanes."]


class SessionsResult(Result):
    """Who is at work in the workspace."""

    sessions: Annotated[list[SessionFields], "The one that was active last comes first."]
    manifests: Annotated[list[ManifestFields], "The groups of lanes."]
    worktrees: Annotated[list[WorktreeFields], "The repository's worktrees."]
