"""Branches, plans, worktrees, groups of lanes and their integration."""

from typing import Literal

from ..tool import Params, Tool, param, params
from .checks import has_failures, has_not_passed
from .jobs import PARENT, ParentParams

_GROUP = "Default: your active lane's, or your only open one."
_LANE = "Its id, or that of one of its items. Default: your active lane."


@params
class SwitchParams(Params):
    """The params of `branch_switch_guard`."""

    target_branch: str = param("The branch to be on.")
    create_if_missing: bool = param("Make it if there is none.", default=False)
    base_ref: str | None = param("What a new branch starts from. Default: HEAD.", default=None)
    dry_run: bool = param("Only say whether it would switch.", default=False)


@params
class ItemParams:
    """One piece of work in a plan."""

    id: str = param("A name of its own.")
    description: str = param("What is to be done. A child agent gets nothing else.", default="")
    files: list[str] | None = param("The paths and globs that it may change.", default=None)
    domains: list[str] | None = param("Anything else that only one item may touch at a time.", default=None)
    depends_on: list[str] | None = param("The ids of the items whose work it needs.", default=None)
    write: bool = param("Whether it changes files.", default=True)


@params
class PlanParams(Params):
    """The params of `parallel_work_plan`."""

    items: list[ItemParams] = param("The pieces of work.")
    max_lanes: int | None = param("Put them in no more lanes than this.", default=None, minimum=1)


@params
class WorktreeParams(Params):
    """The params of `worktree_manage`."""

    action: Literal["list", "plan", "create", "status", "handoff", "merge_ready", "remove"] = param(
        "`handoff` gives what someone needs to take over. `merge_ready` makes a trial merge.", default="list"
    )
    group: str | None = param(_GROUP, default=None)
    lane: str | None = param(f"{_LANE} Without one, plan and create take every lane that is ready.", default=None)
    branch: str | None = param("In place of a lane, for a worktree of no group.", default=None)
    base_ref: str | None = param("What a new `branch` starts from, or what merge_ready merges with.", default=None)
    force: bool = param("For remove: also delete files that git ignores. Never uncommitted work.", default=False)


@params
class OrchestratorParams(Params):
    """The params of `agent_orchestrator`."""

    action: Literal[
        "summarize", "start", "run", "land", "dispatch", "update", "activate_lane", "deactivate_lane", "close"
    ] = param(
        "`run` has child agents do the lanes, verifies each, and integrates them. `land` brings the work onto your "
        "branch, and tidies up. `dispatch` only starts children. `activate_lane` is for doing a lane yourself.",
        default="summarize",
    )
    group: str | None = param(f"For start, its name. {_GROUP}", default=None)
    lane: str | None = param(f"{_LANE} For run, one to try again.", default=None)
    objective: str | None = param("For start: what all the lanes are for.", default=None)
    items: list[ItemParams] | None = param("For start. Default: those of your last plan.", default=None)
    base_ref: str | None = param("For start: where the lanes begin. Default: HEAD.", default=None)
    status: Literal["verified", "running", "blocked", "failed"] | None = param(
        "For update. `verified` runs the checks on the lane's files, and commits them if they pass.", default=None
    )
    files: list[str] | None = param("For update: more paths for the lane.", default=None)
    note: str | None = param("For update, run, dispatch and close. A child reads it.", default=None)
    model: str | None = param("For run and dispatch, as provider/model.", default=None)
    wait: bool = param("For dispatch and summarize: answer once the children have ended.", default=False)
    force: bool = param("For land: also delete files that git ignores in the worktrees.", default=False)
    parent: ParentParams | None = param(PARENT, default=None, for_clients=True)


@params
class IntegrationParams(Params):
    """The params of `integration_verifier`."""

    group: str | None = param(_GROUP, default=None)


TOOLS = (
    Tool(
        "branch_switch_guard",
        SwitchParams,
        "Switch or create a git branch, unless that could lose or mix up work.",
        "workflow.lanes.branches:branch_switch_guard",
        example="pillion branch-switch-guard fix/dates --create-if-missing",
        group="lanes",
        changes_state=True,
        positional=("target_branch",),
    ),
    Tool(
        "parallel_work_plan",
        PlanParams,
        "Split work into lanes that can run side by side. Items that could touch the same file share a lane.",
        "workflow.lanes.lanes:parallel_work_plan",
        example="""pillion parallel-work-plan '[{"id": "api", "files": ["src/"]}, {"id": "md", "files": ["*.md"]}]'""",
        group="lanes",
        changes_state=True,
        positional=("items",),
        from_stdin="items",
    ),
    Tool(
        "worktree_manage",
        WorktreeParams,
        "Make, inspect and remove the git worktrees of lanes. Removing keeps the branch, and refuses a dirty tree.",
        "workflow.lanes.branches:worktree_manage",
        example="pillion worktree-manage list",
        group="lanes",
        changes_state=True,
        read_only_actions=("list", "plan", "status", "handoff", "merge_ready"),
        ordered=False,
        positional=("action",),
        takes={
            "list": "",
            **dict.fromkeys(("plan", "create", "merge_ready"), "LANE? group? branch? base_ref?"),
            **dict.fromkeys(("status", "handoff"), "LANE? group? branch?"),
            "remove": "LANE? group? branch? force?",
        },
        found_nothing=has_failures,
    ),
    Tool(
        "agent_orchestrator",
        OrchestratorParams,
        "Run a plan's lanes and land their work, with `start`, `run` and `land`. Every reply names the next call.",
        "workflow.lanes.lanes:agent_orchestrator",
        example="pillion agent-orchestrator start 'Add dates'",
        group="lanes",
        changes_state=True,
        read_only_actions=("summarize",),
        ordered=False,
        positional=("action",),
        takes={
            "summarize": "LANE? group? wait?",
            "start": "OBJECTIVE? group? items? base_ref?",
            "run": "LANE? group? note? model?",
            "land": "GROUP? force?",
            "dispatch": "LANE? group? note? model? wait?",
            "update": "LANE? STATUS? group? note? files?",
            "activate_lane": "LANE? group?",
            "deactivate_lane": "",
            "close": "GROUP? note?",
        },
        found_nothing=has_failures,
    ),
    Tool(
        "integration_verifier",
        IntegrationParams,
        "Merge the verified lanes on a branch of their own, and run the checks there. Your branch is untouched.",
        "workflow.lanes.lanes:integration_verifier",
        example="pillion integration-verifier",
        group="lanes",
        changes_state=True,
        ordered=False,
        positional=("group",),
        found_nothing=has_not_passed,
    ),
)
