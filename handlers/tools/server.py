"""Asking about the server itself."""

from .tool import Params, Tool, param, params


@params
class StatusParams(Params):
    wait: bool = param("Answer only once the index is ready.", default=False)


TOOLS = (
    Tool(
        "status",
        StatusParams,
        "Show the server, its index, its clients and how full its bounded stores are.",
        "status:status",
        result="`pid`, `version`, `root`, `readFolders`, `index: {state, files}`, `gates` (whether they are on), "
        "`clients`, `unsaved` (paths from the root), `servers: [{name, pid}]`, "
        "`usage: {name: {used, limit}}`, `notices`",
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
        result="`tools: [{name, method, group, description, schema, readOnly, readOnlyActions, forModels}]`",
        example="pillion tools --json",
        group="client",
        for_models=False,
        is_logged=False,
    ),
)
