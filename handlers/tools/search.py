"""Finding files and text."""

from typing import Any, Literal

from .tool import Params, Tool, param, params

_CURSOR = "Next page."
_IGNORED = "Also ignored files."


@params
class FindParams(Params):
    """The params of `find`."""

    query: str = param("Part of a name or path; may hold grep's constraints.")
    limit: int = param("Most files.", default=20, minimum=1)
    cursor: str | None = param(_CURSOR, default=None)
    include_ignored: bool = param(_IGNORED, default=False)


@params
class GrepOptions(Params):
    """The params that `grep` and `multi_grep` share."""

    mode: Literal["literal", "regex", "fuzzy", "ast"] = param(
        "Regex is RE2; ast is code like `f($A, $$$REST)`.", default="literal"
    )
    multiline: bool = param("Match across lines.", default=False)
    case: Literal["smart", "sensitive", "insensitive"] = param("Smart: capitals count.", default="smart")
    word: bool = param("Whole words.", default=False)
    constraints: str | list[str] = param("Like `*.py src/ !test/ git:modified`.", default="")
    context: int = param("Lines around hits.", default=0, minimum=0)
    output: Literal["lines", "files", "count"] = param("What to list.", default="lines")
    limit: int = param("Most hits.", default=50, minimum=1)
    cursor: str | None = param(_CURSOR, default=None)
    include_ignored: bool = param(_IGNORED, default=False)


@params
class GrepParams(GrepOptions):
    """The params of `grep`."""

    pattern: str = param("What to find.")


@params
class MultiGrepParams(GrepOptions):
    """The params of `multi_grep`."""

    patterns: list[str] = param("Any may match.")


def _found_nothing(result: dict[str, Any]) -> bool:
    return not (result.get("matches") or result.get("files") or result.get("partial"))


TOOLS = (
    Tool(
        "find",
        FindParams,
        "Find files by name, typos allowed.",
        "code.find:find",
        example="pillion find 'usr servce *.ts !test/'",
        ordered=False,
        serves_clients=True,
        positional=("query",),
        found_nothing=_found_nothing,
    ),
    Tool(
        "grep",
        GrepParams,
        "Search file contents. Hits can be edited without a read.",
        "code.grep:grep",
        example="pillion grep 'def \\w+_init' '*.py src/' --mode regex --context 2",
        ordered=False,
        positional=("pattern", "constraints"),
        found_nothing=_found_nothing,
    ),
    Tool(
        "multi_grep",
        MultiGrepParams,
        "Grep for several patterns at once.",
        "code.grep:multi_grep",
        example="pillion multi-grep UserId user_id USER_ID --constraints 'src/'",
        ordered=False,
        positional=("patterns",),
        found_nothing=_found_nothing,
    ),
    Tool(
        "rescan",
        Params,
        "Check every file against the index, and try again for a watcher that needs no such checks.",
        "index_status:rescan",
        example="pillion rescan",
        group="client",
        ordered=False,
        for_models=False,
    ),
)
