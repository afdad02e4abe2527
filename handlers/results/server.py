"""The results of status, rescan, tools and own_tool."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from .common import Result, ServerFields


class DefinitionIndexFields(TypedDict):
    """The state of the index behind `explore` and symbol search."""

    files: Annotated[int, "How many it has."]
    pending: Annotated[int, "How many wait to be read."]
    bytes: Annotated[int, "Its size."]


class IndexFields(TypedDict):
    """The state of the file list and the content index."""

    state: Annotated[Literal["listing", "building", "ready", "off"], "How far it has come."]
    files: Annotated[int, "How many are listed."]
    pending: Annotated[int, "How many wait to be indexed."]
    bytes: Annotated[int, "The index's size."]
    freshness: Annotated[Literal["inotify", "watchfiles+stat", "stat", "none"], "How changes are noticed."]
    problem: Annotated[str | None, "Why it is off, or slower than it could be."]
    definitions: NotRequired[Annotated[DefinitionIndexFields, "Once a request has wanted that index."]]


class RunningServerFields(ServerFields):
    """A language server that has been started."""

    pid: Annotated[int, "Its process."]
    state: Annotated[str, "Such as `starting`, `indexing`, `ready` or `failed`."]
    openFiles: Annotated[int, "How many documents it has open."]


class UsageFields(TypedDict):
    """How full a bounded store is."""

    used: Annotated[int, "What it holds."]
    limit: Annotated[int, "What it may hold."]


class StatusResult(Result):
    """The state of the daemon."""

    pid: Annotated[int, "Its process."]
    version: Annotated[str, "Pillion's version."]
    root: Annotated[str, "The workspace."]
    readFolders: Annotated[list[str], "The folders outside it that `read` may enter."]
    index: Annotated[IndexFields, "The index."]
    gates: Annotated[bool, "Whether gates are on."]
    clients: Annotated[int, "How many are connected."]
    unsaved: Annotated[list[str], "The files with unsaved text, as paths from the root."]
    servers: Annotated[list[RunningServerFields], "The language servers."]
    usage: Annotated[dict[str, UsageFields], "By the store's name."]
    notices: Annotated[list[str], "What the person should know."]


class RescanResult(Result):
    """What a check of every file found."""

    changed: Annotated[int, "How many files had changed unnoticed."]
    index: Annotated[IndexFields, "The index afterwards."]


class ToolFields(TypedDict):
    """A tool's declaration."""

    name: Annotated[str, "As a model calls it."]
    method: Annotated[str, "Its LSP method."]
    group: Annotated[str, "The set of tools that it is offered with."]
    description: Annotated[str, "For a model."]
    schema: Annotated[dict[str, Any], "The JSON Schema of its params."]
    readOnly: Annotated[bool, "Whether it never changes anything."]
    readOnlyActions: Annotated[Sequence[str], "Otherwise, the actions that change nothing."]
    forModels: Annotated[bool, "Whether it may be offered to a model."]


class ToolsResult(Result):
    """Every tool."""

    tools: Annotated[list[ToolFields], "In the order of this page."]


class OwnToolResult(Result):
    """What an agent must hear about its own tool's use. The text is empty if there is nothing."""

    hold: Annotated[bool, "Whether the edit, or the stop, must not go ahead. For `task`, whether it has changes."]
