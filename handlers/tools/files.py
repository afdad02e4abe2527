"""Reading and changing files."""

from typing import Any

from .tool import Params, Tool, param, params

DRY_RUN = "Return the diff and change nothing."
_STRICT = "Refuse on warnings."


@params
class ReadParams(Params):
    """The params of `read`."""

    path: str | None = param("A file, `file:line`, `file:first-last` or a folder.", default=None)
    paths: list[str] | None = param("Or several.", default=None)
    offset: int | None = param("First line; -N for the last N.", default=None)
    limit: int | None = param("Most lines to show.", default=None, minimum=1)
    symbol: str | None = param("Only this definition, like `Class.method`.", default=None)
    raw: bool = param("A notebook's JSON, not its cells.", default=False)


@params
class ApplyParams(Params):
    """The params of `apply`."""

    input: str = param("The patch, or a unified diff.")
    dry_run: bool = param(DRY_RUN, default=False)


@params
class EditParams(Params):
    """The params of `edit`."""

    input: str | None = param("The patch.", default=None)
    retry: bool = param("Send the last refused patch again.", default=False)
    dry_run: bool = param(DRY_RUN, default=False)
    rebase: bool = param("If stale but the lines are untouched, renumber and apply.", default=False)
    strict: bool = param(_STRICT, default=False)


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
    ast: bool = param("`old` and `new` are code like `f($A, $$$REST)`.", default=False)
    all: bool = param("Every match, not just the only one.", default=False)
    strict: bool = param(_STRICT, default=False)
    dry_run: bool = param(DRY_RUN, default=False)


@params
class MoveParams(Params):
    """The params of `move`."""

    source: str | None = param("A file or folder; a unique name will do.", default=None)
    sources: list[str] | None = param("Or several.", default=None)
    target: str = param("The new path, or `folder/` to move into.")
    symbols: list[str] | None = param("Python: move only these functions or classes.", default=None)
    dry_run: bool = param(DRY_RUN, default=False)


@params
class BatchRequest:
    """One request of a batch."""

    method: str = param("edit, apply, write, replace or move.")
    params: dict[str, Any] = param("Its params.")


@params
class BatchParams(Params):
    """The params of `batch`."""

    requests: list[BatchRequest] = param("In order. Each sees the files as those before it leave them.")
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
    path: str | None = param("Or all your changes to this file.", default=None)
    of: str | None = param("With `path`: the session whose changes these are.", default=None, for_clients=True)
    dry_run: bool = param(DRY_RUN, default=False)


@params
class HistoryParams(Params):
    """The params of `history`."""

    id: int | None = param("Show this one commit, with its diff.", default=None, minimum=1)
    path: str | None = param("With `id`: show only this file's change.", default=None)
    limit: int = param("Most commits to list.", default=20, minimum=1)


@params
class DiffParams(Params):
    """The params of `diff`."""

    path: str | None = param("Only this file or folder.", default=None)
    of: str | None = param("Another session than your own.", default=None)


TOOLS = (
    Tool(
        "read",
        ReadParams,
        "Read a file as `N:line` rows under a `[path#TAG]` header. Rows that any tool showed can be edited. "
        "In a notebook, a `# %%` row starts each cell.",
        "code.read:read",
        example="pillion read src/app.py --offset 40 --limit 20",
        positional=("path",),
    ),
    Tool(
        "edit",
        EditParams,
        "Edit files with a patch, all or nothing. Under each `[path#TAG]` header put hunks: `SWAP N:` or "
        "`SWAP N.=M:` replaces lines, `CUT N` or `CUT N.=M` deletes, `INS.PRE N:`, `INS.POST N:`, `INS.HEAD:` "
        "and `INS.TAIL:` insert. `SWAP.BLOCK N:`, `CUT.BLOCK N` and `INS.AFTER.BLOCK N:` take the syntax block "
        "opening on line N. `REMOVE` deletes the file, `MOVE path` renames it. For a new file put `CREATE:` "
        "under `[path]`. A body row is `+text`, or `<[path#TAG] N.=M` to copy lines. "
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
        "move",
        MoveParams,
        "Move or rename files, folders or Python definitions. Imports follow.",
        "code.move:move",
        example="pillion move src/diff.h src/diff.c src/text/",
        changes_files=True,
        positional=("source", "target"),
        repeated="sources",
        in_shell="To move a function: `pillion move util.py text.py --symbols wrap`.",
    ),
    Tool(
        "batch",
        BatchParams,
        "Commit several changes as one: all of them, or none.",
        "code.files:batch",
        example="pillion batch --atomic requests.jsonl",
        group="client",
        changes_files=True,
        for_models=False,
    ),
    Tool(
        "apply",
        ApplyParams,
        "Commit patches or unified diffs as one transaction, checking tags but not seen lines.",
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
        in_shell="Shells share one session, so give the ID that `pillion history` shows. "
        "It can be left out only with --session or PILLION_SESSION.",
    ),
    Tool(
        "diff",
        DiffParams,
        "Show the net change of all your commits, as one diff.",
        "code.diff:diff",
        example="pillion diff --of claude",
        group="history",
        positional=("path",),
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
