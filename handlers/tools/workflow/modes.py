"""Modes, the briefing that clients add to a prompt, and the harness for long tasks."""

from typing import Literal

from ..files import DRY_RUN
from ..tool import Params, Tool, param, params
from .checks import has_failed_receipt


@params
class ModeParams(Params):
    """The params of `mode`."""

    action: Literal["status", "list", "set", "overlay", "remove"] = param(
        "An overlay lies on `default` until the task ends. `remove` deletes a custom mode.", default="status"
    )
    name: str | None = param(
        "default, coding, report, design, web-analysis, adoption-analysis, or a custom mode.", default=None
    )
    intensity: Literal["micro", "standard", "deep"] | None = param("For set: how thorough to be.", default=None)
    scope: Literal["session", "project"] = param(
        "For set. The project's choice holds for sessions that have made none.", default="session"
    )


@params
class ModeScaffoldParams(Params):
    """The params of `mode_scaffold`."""

    name: str = param("Lower-case letters, digits and dashes.")
    description: str = param("One line on what it is for.")
    policy: str = param("What an agent in this mode should do.")
    dry_run: bool = param(DRY_RUN, default=False)


@params
class BriefingParams(Params):
    """The params of `briefing`."""

    prompt: str | None = param("A prompt that is not routed, to choose its mode. It is not stored.", default=None)


@params
class AnswerParams(Params):
    """The params of `answer`."""

    text: str = param("The agent's final answer. It is not stored.")
    prompt: str | None = param("The prompt that it answers. Default: the last that `briefing` was given.", default=None)


@params
class UlwParams(Params):
    """The params of `ulw_harness`."""

    action: Literal["status", "start", "record", "tmux-test"] = param("What to do.", default="status")
    objective: str | None = param("For start.", default=None)
    success_criteria: list[str] | None = param("For start.", default=None)
    plan: list[str] | None = param("For start: the steps.", default=None)
    text: str | None = param("For record: what was done, found or decided.", default=None)
    evidence: str | None = param("For record: output to keep in a file.", default=None)
    name: str | None = param("For tmux-test: one of the settings' `[checks]`.", default=None)


TOOLS = (
    Tool(
        "mode",
        ModeParams,
        "Show or choose the working mode and intensity, and get their policy.",
        "workflow.gates.modes:mode",
        example="pillion mode set report --intensity deep --scope project",
        group="gates",
        changes_state=True,
        positional=("action",),
        takes={"status": "", "list": "", "set": "NAME? intensity? scope?", "overlay": "NAME", "remove": "NAME"},
        read_only_actions=("status", "list"),
    ),
    Tool(
        "mode_scaffold",
        ModeScaffoldParams,
        "Add a custom mode to the repository, as a text file.",
        "workflow.gates.modes:mode_scaffold",
        example="pillion mode-scaffold review 'Reviewing a change' 'Rank what you find by harm. Change nothing.'",
        group="gates",
        changes_files=True,
        positional=("name", "description", "policy"),
        from_stdin="policy",
    ),
    Tool(
        "briefing",
        BriefingParams,
        "Get the short texts that a client adds to a prompt: mode policy, unfinished todos, ledger and memories.",
        "workflow.gates.modes:briefing",
        example="pillion briefing",
        group="client",
        for_models=False,
        is_logged=False,
    ),
    Tool(
        "answer",
        AnswerParams,
        "Check a final answer against the sections of the mode that the person chose.",
        "workflow.gates.modes:answer",
        example="pillion answer 'Result: the parser takes dates.'",
        group="client",
        changes_state=True,
        for_models=False,
        is_logged=False,
        positional=("text",),
        from_stdin="text",
    ),
    Tool(
        "ulw_harness",
        UlwParams,
        "Keep a long task's context, progress and evidence in files. tmux-test runs a check in a real terminal.",
        "workflow.lanes.ulw:ulw_harness",
        example="pillion ulw-harness tmux-test test",
        group="gates",
        changes_state=True,
        ordered=False,
        positional=("action",),
        takes={
            "status": "",
            "start": "OBJECTIVE success_criteria? plan?",
            "record": "TEXT evidence?",
            "tmux-test": "NAME",
        },
        read_only_actions=("status",),
        found_nothing=has_failed_receipt,
    ),
)
