"""What clients ask for themselves: about the server, and about their agent's own tools."""

from typing import Literal

from .tool import Params, Tool, param, params


@params
class StatusParams(Params):
    """The params of `status`."""

    wait: bool = param("Answer only once the index is ready.", default=False)
    verbose: bool = param("Also put the counters in the text: how full each bounded store is.", default=False)


@params
class OwnToolParams(Params):
    """The params of `own_tool`."""

    action: Literal["read", "before_edit", "after_edit", "shell", "stop", "task"] = param(
        "What the agent does. `task` asks whether its task has changes for a gate to judge.", default="read"
    )
    paths: list[str] | None = param("The files that it reads or edits.", default=None)
    text: str | None = param("Its shell command or search, with the output.", default=None)


TOOLS = (
    Tool(
        "own_tool",
        OwnToolParams,
        "Report an agent's use of its own tools, and get what its model must hear: unsaved text, and new diagnostics.",
        "code.own_tool:own_tool",
        example="pillion own-tool read --paths src/app.py",
        group="client",
        ordered=False,
        for_models=False,
        is_logged=False,
        positional=("action",),
    ),
    Tool(
        "status",
        StatusParams,
        "Show the server, who is connected to it, and its index.",
        "status:status",
        example="pillion status --wait",
        group="client",
        ordered=False,
        for_models=False,
        is_logged=False,
    ),
    Tool(
        "tools",
        Params,
        "List the tools, with their JSON schemas.",
        "status:tools",
        example="pillion tools --json",
        group="client",
        for_models=False,
        is_logged=False,
    ),
)
