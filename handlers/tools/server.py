"""Asking about the server itself."""

from .tool import Params, Tool, param, params


@params
class StatusParams(Params):
    """The params of `status`."""

    wait: bool = param("Answer only once the index is ready.", default=False)


TOOLS = (
    Tool(
        "status",
        StatusParams,
        "Show the server, its index, its clients and how full its bounded stores are.",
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
