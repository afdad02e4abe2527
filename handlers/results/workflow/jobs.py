"""The results of rlm_query, subagent and jobs."""

from collections.abc import Sequence
from typing import Annotated, Literal, NotRequired, TypedDict

from ..common import Result
from ..files import ChangeResult

JobText = Literal["report", "transcript"]


class JobFields(TypedDict):
    """A child agent's run."""

    id: Annotated[str, "For `jobs`."]
    kind: Annotated[Literal["rlm_query", "subagent", "lane"], "What started it."]
    state: Annotated[Literal["running", "done", "failed", "cancelled", "timed_out", "over_budget"], "How it stands."]
    cause: Annotated[str | None, "Why it did not end well."]
    exitCode: Annotated[int | None, "Null while it runs."]
    tree: Annotated[str, "The tree of jobs whose limits it shares."]
    parent: Annotated[str | None, "The job that started it."]
    depth: Annotated[int, "How deep in the tree it is."]
    model: Annotated[str | None, "The child's model."]
    access: Annotated[
        Literal["read", "jj", "git", "direct"], "It only reads, has a worktree of its own, or writes in another's."
    ]
    pid: Annotated[int | None, "Its process."]
    seconds: Annotated[float, "How long it has run."]
    cost: Annotated[float, "In dollars."]
    inputTokens: Annotated[int, "So far."]
    outputTokens: Annotated[int, "So far."]
    toolCalls: Annotated[int, "So far."]
    activity: Annotated[str | None, "What it is doing, while it runs."]
    worktree: Annotated[str | None, "Its worktree, while there is one."]
    output: Annotated[str, "The file for its report."]
    sentinel: Annotated[str, "A file that appears when it has ended."]
    transcript: Annotated[str | None, "The file of its conversation."]


class RunningJobResult(Result):
    """A job that still runs."""

    job: Annotated[JobFields, "The job."]
    failed: NotRequired[Annotated[bool, "False, for cancel."]]


class JobFileFields(TypedDict):
    """A file that a child changed."""

    path: Annotated[str, "The file."]
    kind: Annotated[Literal["created", "changed", "removed"], "What happened to it."]
    added: Annotated[int | None, "Lines. Null for what is not text."]
    removed: Annotated[int | None, "Likewise."]


class JobCheckFields(TypedDict):
    """A configured check, for the content that a child left."""

    name: Annotated[str, "The check."]
    passed: Annotated[bool | None, "Null if it has no receipt for that content."]
    text: Annotated[str, "The same in words."]


class EndedJobResult(Result):
    """A job that has ended."""

    job: Annotated[JobFields, "The job."]
    report: Annotated[str, "The child's own word."]
    measured: Annotated[list[str], "What Pillion saw for itself, as rows of text."]
    files: Annotated[list[JobFileFields], "What it changed."]
    diff: Annotated[str | None, "The path of its diff."]
    checks: Annotated[list[JobCheckFields], "How the checks stand."]
    failed: Annotated[bool, "Whether its state is other than `done`. False for cancel."]


JobResult = RunningJobResult | EndedJobResult


class JobListResult(Result):
    """For list."""

    jobs: Annotated[list[JobFields], "The newest first."]


class TreeCostFields(TypedDict):
    """What one tree of jobs has spent."""

    name: Annotated[str, "The tree."]
    cost: Annotated[float, "In dollars."]
    calls: Annotated[int, "How many children it started."]


class CostResult(Result):
    """For cost."""

    cost: Annotated[float, "In dollars."]
    tokens: Annotated[int, "Of the jobs that are kept."]
    calls: Annotated[int, "How many children were started."]
    trees: Annotated[list[TreeCostFields], "The same for each tree."]


class JobMatchFields(TypedDict):
    """A line of a job's files that has the text."""

    job: Annotated[str, "The job's id."]
    file: Annotated[JobText, "Which file."]
    line: Annotated[int, "Its number."]
    text: Annotated[str, "The match and what surrounds it."]


class JobMatchesResult(Result):
    """For grep."""

    matches: Annotated[list[JobMatchFields], "The newest job's first."]
    failed: Annotated[bool, "Whether there are none."]


class AbsorbResult(ChangeResult):
    """For absorb."""

    left: Annotated[Sequence[str], "The files that git ignores, which stay in the child's worktree."]


class CleanResult(Result):
    """For clean."""

    removed: Annotated[list[str], "The ids of the jobs that were deleted."]
    kept: Annotated[list[str], "Those of the others. The text says why."]
    failed: Annotated[bool, "Whether the job that `id` names was kept."]


JobsResult = JobListResult | CostResult | JobResult | JobMatchesResult | AbsorbResult | CleanResult
