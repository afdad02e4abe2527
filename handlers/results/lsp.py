"""The results of lsp."""

from typing import Annotated, NotRequired, TypedDict

from .common import DiagnosticsFields, Result, RowsResult, ServerFields, SkipCounts, SkippedFields, SkippedPaths
from .files import ChangeResult


class LocationFields(TypedDict):
    """A line of a file."""

    path: Annotated[str, "The file, or a URI for what is no file."]
    line: Annotated[int, "Its number."]


class DiagnosticsResult(RowsResult):
    """For diagnostics."""

    diagnostics: Annotated[DiagnosticsFields, "Those of `path`, or of what the session changed."]
    servers: Annotated[list[ServerFields], "Who was asked."]


class NavigationFields(TypedDict):
    """Who answered a question about a name, and how fully."""

    server: Annotated[ServerFields, "Who answered."]
    complete: Annotated[bool, "False if something may be missing. The text says why."]
    skipped: NotRequired[SkipCounts]
    skippedPaths: NotRequired[SkippedPaths]


class LocationsResult(RowsResult, NavigationFields):
    """For definitions, implementations, references and calls."""

    locations: Annotated[list[LocationFields], "At most 20,000, whatever `limit` is."]


class HoverResult(Result, NavigationFields):
    """For hover."""

    hover: Annotated[str, "Empty if the server has none."]


class RenameResult(ChangeResult, SkippedFields):
    """For rename."""

    leftovers: Annotated[list[LocationFields], "Where a text search still finds the old name."]
    inDoubt: Annotated[list[LocationFields], "Those in code that the server does not trace to another definition."]
    server: Annotated[ServerFields, "Who renamed it."]


class CodeActionFields(TypedDict):
    """A change that a server offers."""

    title: Annotated[str, "Pass it as `title` to apply the action."]
    kind: Annotated[str, "Such as `quickfix`. It may be empty."]


class CodeActionsResult(Result):
    """For codeAction without `title`."""

    actions: Annotated[list[CodeActionFields], "All, whatever `limit` is."]


LspResult = DiagnosticsResult | LocationsResult | HoverResult | RenameResult | CodeActionsResult | ChangeResult
