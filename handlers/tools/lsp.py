"""Asking the language servers."""

from typing import Literal, cast, get_args

from .files import DRY_RUN
from .tool import Params, Tool, param, params

Action = Literal[
    "diagnostics",
    "definition",
    "typeDefinition",
    "implementation",
    "references",
    "hover",
    "incomingCalls",
    "outgoingCalls",
    "rename",
    "codeAction",
    "format",
]
# Where a person can approve only whole tools, the actions that write are offered under this name.
REFACTOR = "refactor"
_ABOUT_A_NAME = [each for each in get_args(Action) if each not in ("diagnostics", "rename", "codeAction", "format")]


@params
class LspParams(Params):
    """The params of `lsp`."""

    action: Action = param("What to ask.", default="diagnostics")
    path: str | None = param("The file; for diagnostics, also a folder.", default=None)
    line: int | None = param("The symbol's line.", default=None, minimum=1)
    symbol: str | None = param("The name as written.", default=None)
    new_name: str | None = param("For rename.", default=None)
    title: str | None = param("The codeAction to apply; omit to list.", default=None)
    dry_run: bool = param(DRY_RUN, default=False)
    limit: int = param("Most rows.", default=100, minimum=1)


def _found_nothing(result: dict[str, object]) -> bool:
    if "servers" in result:
        return cast(dict[str, object], result["diagnostics"])["state"] in ("failed", "no_server", "pending")
    return [] in (result.get("locations"), result.get("actions")) or result.get("hover") == ""


TOOLS = (
    Tool(
        "lsp",
        LspParams,
        "Ask the language server. Give `path`, `line` and `symbol`, or a unique `symbol` alone. "
        "`diagnostics` without `path` lists all that you broke. `rename` is project-wide.",
        "code.lsp:lsp",
        example="pillion lsp rename parse_row read_row",
        changes_files=True,
        read_only_actions=("diagnostics", *_ABOUT_A_NAME),
        # A server may be slow, and the connection's reads and edits must not wait for it.
        ordered=False,
        positional=("action",),
        in_shell="To rename one of several methods, qualify it: `pillion lsp rename Reader.next advance`.",
        takes={
            "diagnostics": "PATH?",
            **dict.fromkeys(_ABOUT_A_NAME, "SYMBOL PATH? line?"),
            "rename": "SYMBOL NEW_NAME PATH? line? dry_run?",
            "codeAction": "PATH? line? symbol? title? dry_run?",
            "format": "PATH dry_run?",
        },
        found_nothing=_found_nothing,
    ),
)
