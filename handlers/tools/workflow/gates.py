"""Routing a prompt, stating what done means, and being judged."""

from typing import Any, Literal

from ..tool import Params, Tool, param, params
from .checks import CHECK, Check, has_not_passed

Kind = Literal[
    "none",
    "micro-coding",
    "single-branch",
    "coding",
    "ulw",
    "report-research",
    "parallel-work",
    "worktree-lane",
    "integration",
    "approval-boundary",
]
Boundary = Literal["deploy", "publish", "payment", "secrets", "destroy", "upload"]
Handling = Literal["in-scope", "deferred", "new-steering", "new-loop", "approval-boundary"]
_ADDITIONS = "scope? acceptance_criteria? test_strategy? risks?"


@params
class RouteParams(Params):
    """The params of `route`."""

    prompt: str | None = param("The person's prompt. It is not stored.", default=None)
    kind: Kind | None = param(
        "A protocol that the person has named, in place of a prompt. Its tools are required.", default=None
    )
    confirmed: bool = param("The person has agreed to cross the task's approval boundary.", default=False)
    steering: bool = param("The prompt came while the agent works, so the turn goes on.", default=False)


@params
class ProtocolParams(Params):
    """The params of `protocol`."""

    kind: Literal[
        "coding", "single-branch", "ulw", "report-research", "parallel-work", "worktree-lane", "integration"
    ] = param("ulw is for a long task, and integration for merging lanes.")


@params
class BoundaryParams(Params):
    """The params of `boundary`."""

    command: str | None = param("A shell command that is about to run.", default=None)
    tool: str | None = param("In its place, the name of another tool that is about to run.", default=None)
    arguments: dict[str, Any] | None = param("That tool's arguments, which may name secret files.", default=None)


@params
class ApprovalParams(Params):
    """The params of `approval`."""

    boundary: Boundary = param("The boundary that an action would cross.")
    answer: Literal["yes", "no", "left", "unasked"] = param(
        "The person's. With `left` the agent's own dialog asks, and it counts as `no` until a `yes` follows. "
        "With `unasked` the action waits for a yes in a prompt."
    )
    files: list[str] | None = param("The secret files, as `boundary` has named them.", default=None)
    tool: str | None = param(
        "The tool that was asked about. A yes to one that only reads allows no change.", default=None
    )


@params
class CriterionParams:
    """An acceptance criterion, with the check that proves it."""

    text: str = param("What must hold.")
    check: Check | None = param(CHECK, default=None)


@params
class SpecParams(Params):
    """The params of `spec_gate`."""

    action: Literal["start", "delta", "snapshot", "list", "clear"] = param(
        "`delta` records a change to the spec. `snapshot` records how its criteria stand.", default="start"
    )
    objective: str | None = param("What the task is for. `start` needs it.", default=None)
    scope: list[str] | None = param("Globs of the files that may change. Default: all.", default=None)
    acceptance_criteria: list[str | CriterionParams] | None = param(
        "Give each a check where you can: one without is only asserted.", default=None
    )
    test_strategy: list[str] | str | None = param("How the work will be tested.", default=None)
    risks: list[str] | str | None = param("What could go wrong.", default=None)
    delta: str | None = param("For `delta`: what has changed, and why.", default=None)
    delta_handling: Handling | None = param("For `delta`. Only in-scope adds the scope and criteria.", default=None)
    drop: list[str] | None = param("For `delta`: criteria to drop, by text or number.", default=None)


@params
class GateParams(Params):
    """The params of `structural_gate`."""

    outcome: Literal["complete", "blocked", "deferred"] = param("The last two are always allowed.", default="complete")
    reason: str | None = param("Why it is blocked or deferred.", default=None)
    acceptance_fit: str | None = param("A review text. These are recorded, and prove nothing.", default=None)
    runtime_fit: str | None = param("A review text.", default=None)
    failure_modes: str | None = param("A review text.", default=None)
    verification_evidence: str | None = param("A review text.", default=None)
    reuse: bool = param(
        "For stop hooks: keep a verdict that allows the stop, and skip idle turns.", default=False, for_clients=True
    )


@params
class TransitionParams(Params):
    """The params of `loop_transition`."""

    current_step: str = param("The step that has just ended.")
    next_step: str = param("The step that begins.")
    decision: str | None = param("Why that one.", default=None)
    new_work: str | None = param("Work that was found on the way.", default=None)
    new_work_handling: Handling | None = param("What becomes of it.", default=None)


@params
class CitedSourceParams:
    """A source that a report cites."""

    url: str = param("Where it is.")
    retrieved_at: str = param("When it was read, as an ISO date or time.")
    claims_used: list[str] = param("What the report takes from it.")
    confidence: Literal["high", "medium", "low"] = param("How far it can be trusted.")
    title: str | None = param("Its title.", default=None)


@params
class ResearchParams(Params):
    """The params of `report_research_gate`."""

    objective: str = param("What the report must answer.")
    user_materials: list[str] | None = param("What the person supplied.", default=None)
    sources: list[CitedSourceParams] | None = param("At least two, not all low in confidence.", default=None)
    conflicts: list[str] | None = param("Where the sources disagree.", default=None)
    gaps: list[str] | None = param("What could not be found out.", default=None)
    no_external_research_reason: str | None = param("Why no outside source is needed.", default=None)


@params
class SessionsParams(Params):
    """The params of `sessions`."""

    limit: int = param("How many: the live ones, then those that were active last.", default=20, minimum=1)
    verbose: bool = param("Put every one in the text, with its protocol, and the worktrees.", default=False)


def _is_no_pass(result: dict[str, Any]) -> bool:
    return result["verdict"] != "passed"


TOOLS = (
    Tool(
        "spec_gate",
        SpecParams,
        "State the task's objective, scope and acceptance criteria before working. structural_gate judges by them.",
        "workflow.gates.spec:spec_gate",
        example="pillion spec-gate start 'Parse dates' --scope src/ "
        """--acceptance-criteria '[{"text": "The tests pass", "check": "test"}]'""",
        group="gates",
        changes_state=True,
        read_only_actions=("list",),
        positional=("action",),
        takes={
            "start": f"OBJECTIVE {_ADDITIONS}",
            "delta": f"DELTA delta_handling drop? {_ADDITIONS}",
            **dict.fromkeys(("snapshot", "list", "clear"), ""),
        },
    ),
    Tool(
        "structural_gate",
        GateParams,
        "Call before finishing. It runs the checks that are due, and says whether you may stop and what is unmet.",
        "workflow.gates.verdict:structural_gate",
        example="pillion structural-gate",
        group="gates",
        changes_state=True,
        ordered=False,
        positional=("outcome",),
        found_nothing=_is_no_pass,
    ),
    Tool(
        "loop_transition",
        TransitionParams,
        "Record the move from one step of the task to the next, and what becomes of newly found work.",
        "workflow.gates.spec:loop_transition",
        example="pillion loop-transition --current-step parser --next-step tests",
        group="gates",
        changes_state=True,
    ),
    Tool(
        "report_research_gate",
        ResearchParams,
        "Record the sources of a report before writing it.",
        "workflow.gates.spec:report_research_gate",
        example="pillion report-research-gate --objective Summary --no-external-research-reason 'Only our notes'",
        group="gates",
        changes_state=True,
        found_nothing=has_not_passed,
    ),
    Tool(
        "sessions",
        SessionsParams,
        "Show who is at work here: each session's task, verdict and todos, and the open lanes.",
        "workflow.gates.sessions:sessions",
        example="pillion sessions",
        group="gates",
        ordered=False,
        is_logged=False,
    ),
    Tool(
        "protocol",
        ProtocolParams,
        "Get the tools and guidance that you lack for a kind of work: checks, a branch, research or parallel agents.",
        "workflow.gates.routing:protocol",
        example="pillion protocol parallel-work",
        group="gates",
        changes_state=True,
        positional=("kind",),
    ),
    Tool(
        "route",
        RouteParams,
        "Pick the tools and guidance to offer for a prompt. With no params, show them.",
        "workflow.gates.routing:route",
        example="pillion route 'Fix the tokenizer'",
        group="client",
        changes_state=True,
        for_models=False,
        is_logged=False,
        positional=("prompt",),
    ),
    Tool(
        "boundary",
        BoundaryParams,
        "Tell whether a shell command or a tool's call crosses an approval boundary.",
        "workflow.gates.routing:boundary",
        example="pillion boundary 'npm publish'",
        group="client",
        for_models=False,
        is_logged=False,
        positional=("command",),
    ),
    Tool(
        "approval",
        ApprovalParams,
        "Record what the person said to an action at an approval boundary.",
        "workflow.gates.routing:approval",
        example="pillion approval deploy no",
        group="client",
        changes_state=True,
        for_models=False,
        is_logged=False,
        positional=("boundary", "answer"),
    ),
)
