"""Asking where something happens."""

from typing import Any

from .tool import Params, Tool, param, params


@params
class ExploreParams(Params):
    """The params of `explore`."""

    query: str = param("A question, a bug report or a symbol. None: a map.", default="")
    constraints: str | list[str] = param("As in grep.", default="")
    limit: int | None = param("Most results.", default=None, minimum=1)
    budget: int = param("Most characters.", default=6000, minimum=500)


def _found_nothing(result: dict[str, Any]) -> bool:
    return not (result["results"] or result.get("parts") or result["pending"])


TOOLS = (
    Tool(
        "explore",
        ExploreParams,
        "Start here: find the code behind a question or a bug, or a symbol's callers, callees and tests.",
        "code.explore.tool:explore",
        example="pillion explore 'where are uploads retried'",
        ordered=False,
        serves_clients=True,
        positional=("query", "constraints"),
        found_nothing=_found_nothing,
    ),
)
