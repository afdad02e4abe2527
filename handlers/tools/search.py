"""Finding files and text."""

from typing import Any, Literal

from .tool import Params, Tool, param, params

_CURSOR = "Next page."
_IGNORED = "Also ignored files."
_AS_GREP = (
    "`matches: [{path, line, text, ranges, definition}]`, or `files: [{path, count}]` and `total`; `cursor`, "
    "`partial`, `searched`, `skipped: {reason: count}`, `skippedPaths: [{path, reason}]`, "
    "`near: [{name, path, line}]`, `shown`"
)


@params
class FindParams(Params):
    query: str = param("Part of a name or path; may hold grep's constraints.")
    limit: int = param("Most files.", default=20, minimum=1)
    cursor: str | None = param(_CURSOR, default=None)
    include_ignored: bool = param(_IGNORED, default=False)


@params
class GrepOptions(Params):
    mode: Literal["literal", "regex", "fuzzy"] = param("Regex is RE2.", default="literal")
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
    pattern: str = param("Text in one line.")


@params
class MultiGrepParams(GrepOptions):
    patterns: list[str] = param("Any may match.")


def _found_nothing(result: dict[str, Any]) -> bool:
    return not (result.get("matches") or result.get("files") or result.get("partial"))


TOOLS = (
    Tool(
        "find",
        FindParams,
        "Find files by name, typos allowed.",
        "code.find:find",
        result="`files: [{path, positions}]`, `line`, `cursor`",
        example="pillion find 'usr servce *.ts !test/'",
        ordered=False,
        positional=("query",),
        found_nothing=_found_nothing,
    ),
    Tool(
        "grep",
        GrepParams,
        "Search file contents. Hits can be edited without a read.",
        "code.grep:grep",
        result=_AS_GREP,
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
        result=_AS_GREP,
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
        result="`changed`, the number of files that had changed unnoticed; `index`, as in `status`",
        example="pillion rescan",
        group="client",
        ordered=False,
        for_models=False,
    ),
)
