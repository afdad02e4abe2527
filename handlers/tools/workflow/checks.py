"""Running checks, and reporting events."""

from typing import Any, Literal

from ..tool import Params, Tool, param, params

# For any param that takes a check.
Check = str | dict[str, Any]
CHECK = (
    "A configured check's name, or an object with `type`: grep {pattern, regex, constraints, present}, "
    "symbol {name, present}, file_exists {path}, json_path {path, query, expect, value}, diagnostics {path}, "
    "git {clean, changed, restored, branch, commits}, event {tool, path, success, count}, command {command}."
)


@params
class CheckParams(Params):
    """The params of `check`."""

    name: str | None = param("One of the settings' `[checks]`. Omit to list them.", default=None)


@params
class EventParams(Params):
    """The params of `event`."""

    name: Literal["session_start", "session_end", "turn_start", "turn_end", "agent_end", "tool_result"] = param(
        "What happened."
    )
    tool: str | None = param("One of the client's own tools. Pillion logs its own.", default=None)
    path: str | None = param("The file that the tool worked on.", default=None)
    success: bool | None = param("Whether the tool succeeded.", default=None)
    exit_code: int | None = param("A shell command's.", default=None)
    duration_ms: int | None = param(
        "How long the tool ran, or how long ago the session started.", default=None, minimum=0
    )
    error: str | None = param("The error's text. Only a hash of it is kept.", default=None)


def has_failed_receipt(result: dict[str, Any]) -> bool:
    return bool(result.get("receipt")) and not result["receipt"]["passed"]


def has_not_passed(result: dict[str, Any]) -> bool:
    return not result["passed"]


def has_failures(result: dict[str, Any]) -> bool:
    return bool(result.get("failed"))


TOOLS = (
    Tool(
        "check",
        CheckParams,
        "Run a configured check, such as the tests. Its receipt holds until any file changes.",
        "workflow.gates.check:check",
        example="pillion check test",
        group="gates",
        changes_state=True,
        ordered=False,
        positional=("name",),
        found_nothing=has_failed_receipt,
    ),
    Tool(
        "event",
        EventParams,
        "Log what happened in the client.",
        "workflow.learning.events:event",
        example="pillion event tool_result --tool bash --exit-code 1",
        group="client",
        changes_state=True,
        for_models=False,
        is_logged=False,
        positional=("name",),
    ),
)
