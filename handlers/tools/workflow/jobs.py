"""Child agents."""

from typing import Literal

from ..tool import Params, Tool, param, params
from .checks import has_failures

PARENT = "The Pi that asks, as `{provider, model, thinking, history}`. Default: what Pi's shell variables say."


@params
class ParentParams:
    """The Pi that starts a child agent."""

    provider: str | None = param("Its provider.", default=None)
    model: str | None = param("Its model.", default=None)
    thinking: str | None = param("Its thinking level.", default=None)
    history: str | None = param("Its session file.", default=None)


@params
class _ChildParams(Params):
    """The params that `rlm_query` and `subagent` share."""

    fork: bool = param("Give the child your conversation so far.", default=False)
    async_: bool = param("Answer at once with the job's id. `jobs` waits for it.", default=False)
    parent: ParentParams | None = param(PARENT, default=None, for_clients=True)
    waiter: int | None = param("The id of a process with which the job is to end.", default=None, for_clients=True)


@params
class QueryParams(_ChildParams):
    """The params of `rlm_query`."""

    prompt: str = param("The whole task. The child sees nothing else.")
    context: str | None = param("Text that the child finds in the file $CONTEXT.", default=None)
    context_file: str | None = param("A file to copy to $CONTEXT.", default=None, for_clients=True)


@params
class SubagentParams(_ChildParams):
    """The params of `subagent`."""

    task: str = param("The whole task, and what to report. The child sees nothing else.")
    tier: Literal["peer", "advisor"] = param("`advisor` is another model, for a second opinion.", default="peer")
    write: bool = param("Let it change a copy of the files. `jobs` absorbs its changes.", default=False)
    model: str | None = param("The tier's model, as provider/model.", default=None, for_clients=True)


@params
class JobsParams(Params):
    """The params of `jobs`."""

    action: Literal["list", "cost", "show", "wait", "grep", "cancel", "absorb", "clean"] = param(
        "`absorb` commits a child's changes here. `clean` deletes ended jobs.", default="list"
    )
    id: str | None = param("A job's id.", default=None)
    text: str | None = param("For grep: what to look for in reports and transcripts.", default=None)
    seconds: float | None = param("For wait: answer after this long at the latest.", default=None, minimum=0)
    limit: int = param("For list and grep: most rows.", default=30, minimum=1)
    dry_run: bool = param("For absorb and clean: only say what would happen.", default=False)
    force: bool = param("For clean: also delete work that was not absorbed.", default=False)


TOOLS = (
    Tool(
        "rlm_query",
        QueryParams,
        "Hand part of the task to a child agent, which may delegate too. It changes only a copy of the files.",
        "workflow.lanes.jobs:rlm_query",
        example="pillion rlm-query 'List the callers of parse_row that ignore its error'",
        group="delegation",
        changes_state=True,
        ordered=False,
        positional=("prompt",),
        found_nothing=has_failures,
    ),
    Tool(
        "subagent",
        SubagentParams,
        "Have a child agent do one task, read-only unless `write` is set. Only its report comes back.",
        "workflow.lanes.jobs:subagent",
        example="pillion subagent 'Review src/dates.py for time zone bugs'",
        group="delegation",
        changes_state=True,
        ordered=False,
        positional=("task",),
        found_nothing=has_failures,
    ),
    Tool(
        "jobs",
        JobsParams,
        "List, cost, read, wait for, cancel and clean up child agents, and absorb their changes.",
        "workflow.lanes.jobs:jobs",
        example="pillion jobs list",
        group="delegation",
        changes_files=True,
        read_only_actions=("list", "cost", "show", "wait", "grep"),
        ordered=False,
        positional=("action",),
        takes={
            "list": "limit?",
            "cost": "ID?",
            "show": "ID",
            "wait": "ID seconds?",
            "grep": "TEXT limit?",
            "cancel": "ID",
            "absorb": "ID dry_run?",
            "clean": "ID? dry_run? force?",
        },
        found_nothing=has_failures,
    ),
)
