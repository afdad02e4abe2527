"""Listing and finding definitions."""

from typing import Any

from .tool import Params, Tool, param, params


@params
class OutlineParams(Params):
    """The params of `outline`."""

    path: str | None = param("The file.", default=None)
    query: str | None = param("A fuzzy name.", default=None)
    constraints: str | list[str] = param("As in grep.", default="")
    limit: int | None = param("Most symbols.", default=None, minimum=1)


def _has_no_symbols(result: dict[str, Any]) -> bool:
    return not result["symbols"]


TOOLS = (
    Tool(
        "outline",
        OutlineParams,
        "List a file's definitions and their lines, or find them across the workspace by `query`. "
        "Then `read` one by `symbol`.",
        "code.outline:outline",
        example="pillion outline src/app.py",
        ordered=False,
        positional=("path",),
        found_nothing=_has_no_symbols,
    ),
)
