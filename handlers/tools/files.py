"""Reading and changing files."""

from .tool import Params, Tool, param, params

DRY_RUN = "Return the diff and change nothing."


@params
class ReadParams(Params):
    """The params of `read`."""

    path: str = param("The file.")
    offset: int | None = param("First line, from 1.", default=None, minimum=1)
    limit: int | None = param("Most lines to show.", default=None, minimum=1)
    symbol: str | None = param("Only this definition, like `Class.method`.", default=None)


@params
class ApplyParams(Params):
    """The params of `apply`."""

    input: str = param("The patch.")
    dry_run: bool = param(DRY_RUN, default=False)


@params
class EditParams(ApplyParams):
    """The params of `edit`."""

    rebase: bool = param("If stale but the lines are untouched, renumber and apply.", default=False)
    strict: bool = param("Refuse on warnings.", default=False)


@params
class WriteParams(Params):
    """The params of `write`."""

    path: str = param("The file. Missing folders are created.")
    content: str = param("The whole text.")
    force: bool = param("Erase unseen text; write bytes as given.", default=False)


@params
class ReplaceParams(Params):
    """The params of `replace`."""

    old: str = param("Exact text; may span lines.")
    new: str = param("What takes its place.")
    path: str | None = param("The file.", default=None)
    constraints: str | list[str] | None = param("Or these files, as in grep.", default=None)
    regex: bool = param("`old` is RE2; `new` may use \\1.", default=False)
    all: bool = param("Every match, not just the only one.", default=False)
    dry_run: bool = param(DRY_RUN, default=False)


@params
class ShownEntry:
    """Lines of one file that a reply showed, as a client hands them back."""

    path: str = param("The file.")
    tag: str = param("The tag under which the lines were shown.")
    ranges: list[tuple[int, int]] = param("First and last line of each run.")


@params
class RestoreParams(Params):
    """The params of `restore`."""

    shown: list[ShownEntry] = param("The `shown` entries of the replies that are still in the model's context.")


@params
class UndoParams(Params):
    """The params of `undo`."""

    id: int | None = param("Or this commit.", default=None, minimum=1)
    dry_run: bool = param(DRY_RUN, default=False)


@params
class HistoryParams(Params):
    """The params of `history`."""

    id: int | None = param("Show this one commit, with its diff.", default=None, minimum=1)
    path: str | None = param("With `id`: show only this file's change.", default=None)
    limit: int = param("Most commits to list.", default=20, minimum=1)


TOOLS = (
    Tool(
        "read",
        ReadParams,
        "Read a file as `N:line` rows under a `[path#TAG]` header. Rows that any tool showed can be edited.",
        "code.files:read",
        example="pillion read src/app.py --offset 40 --limit 20",
        positional=("path",),
    ),
    Tool(
        "edit",
        EditParams,
        "Edit files with a patch, all or nothing. Under each `[path#TAG]` header put hunks: `SWAP N:` or "
        "`SWAP N.=M:` replaces lines, `CUT N` or `CUT N.=M` deletes, `INS.PRE N:`, `INS.POST N:`, `INS.HEAD:` "
        "and `INS.TAIL:` insert. `SWAP.BLOCK N:`, `CUT.BLOCK N` and `INS.AFTER.BLOCK N:` take the syntax block "
        "opening on line N. `REMOVE` deletes the file, `MOVE path` renames it. Each body row starts with `+`. "
        "Numbers are those shown under that tag; use only rows you were shown. The reply has the new tag and rows.",
        "code.files:edit",
        example="printf '[src/app.py#7A31C9E2D84F106B]\\nSWAP 1:\\n+value = 2\\n' | pillion edit",
        changes_files=True,
        positional=("input",),
        from_stdin="input",
    ),
    Tool(
        "write",
        WriteParams,
        "Create or overwrite a file. Refuses to erase unseen work.",
        "code.files:write",
        example="echo 'value = 1' | pillion write src/new.py",
        changes_files=True,
        positional=("path", "content"),
        from_stdin="content",
    ),
    Tool(
        "replace",
        ReplaceParams,
        "Replace text in one file or many. Needs no tag or read.",
        "code.replace:replace",
        example="pillion replace 'retries = 3' 'retries = 5' src/app.py",
        changes_files=True,
        positional=("old", "new", "path"),
    ),
    Tool(
        "apply",
        ApplyParams,
        "Commit patches as one transaction, checking tags but not seen lines.",
        "code.files:apply",
        example="pillion apply --dry-run rename.patch cleanup.patch",
        group="client",
        changes_files=True,
        for_models=False,
    ),
    Tool(
        "undo",
        UndoParams,
        "Take back your last change; repeat to go further. Never discards later work.",
        "code.history:undo",
        example="pillion undo 12",
        changes_files=True,
        positional=("id",),
    ),
    Tool(
        "history",
        HistoryParams,
        "List every session's commits, newest first.",
        "code.history:history",
        example="pillion history --limit 5",
        group="history",
        positional=("id",),
    ),
    Tool(
        "restore",
        RestoreParams,
        "Replace the session's record of seen lines, keeping the entries whose tag is still current.",
        "code.files:restore",
        example="""pillion restore '[{"path": "a.py", "tag": "7A31C9E2D84F106B", "ranges": [[1, 2]]}]'""",
        group="client",
        for_models=False,
        is_logged=False,
        positional=("shown",),
        from_stdin="shown",
    ),
)
