"""The results of reading and changing files."""

from collections.abc import Sequence
from typing import Annotated, Literal, NotRequired, TypedDict

from .common import DiagnosticsFields, Result, RowsResult, SkippedFields

ChangeKind = Literal["changed", "created", "removed", "moved"]


class ReadResult(RowsResult):
    """Lines of one file."""

    path: Annotated[str, "The file."]
    tag: Annotated[str, "The tag of its whole content."]
    lineCount: Annotated[int, "Of the whole file."]
    unsaved: Annotated[bool, "Whether the text is an editor's unsaved buffer."]


class RestoreResult(RowsResult):
    """The session's record of seen lines, once replaced."""

    restored: Annotated[int, "How many entries were kept."]


class ChangedFileFields(TypedDict):
    """One file of a change."""

    path: Annotated[str, "Where it is afterwards."]
    tag: Annotated[str | None, "Its new tag. Null if it is removed, or is not text."]
    kind: Annotated[ChangeKind, "What happened to it."]
    movedFrom: Annotated[str | None, "Where it was before a move."]
    unsaved: Annotated[bool, "Whether the change went to an editor's buffer, and not to the disk."]


class ChangeResult(RowsResult):
    """A change to files, whichever tool made it."""

    files: Annotated[list[ChangedFileFields], "The files of the change."]
    commit: Annotated[int | None, "Its id. Null for a dry run, or if nothing changed."]
    diff: Annotated[str | None, "A unified diff. Null if a commit's is over 8 Mi characters."]
    warnings: Annotated[Sequence[str], "What looks like a mistake."]
    diagnostics: Annotated[DiagnosticsFields, "Those that the change introduced."]


class ReplaceResult(ChangeResult, SkippedFields):
    """A change made by replacing text."""

    replacements: Annotated[int, "How many places were replaced."]


class UndoResult(ChangeResult):
    """A change that takes back a commit."""

    undone: Annotated[int, "That commit's id."]


class CommitFileFields(TypedDict):
    """One file of a past commit."""

    path: Annotated[str, "Where it was afterwards."]
    kind: Annotated[ChangeKind, "What happened to it."]
    movedFrom: Annotated[str | None, "Where it was before a move."]


class CommitFields(TypedDict):
    """A past commit."""

    id: Annotated[int, "For `history` and `undo`."]
    session: Annotated[str, "Who made it."]
    tool: Annotated[str, "With which tool."]
    time: Annotated[str, "In ISO 8601, with the local offset."]
    undoes: Annotated[int | None, "The commit that it took back."]
    undoneBy: Annotated[int | None, "The commit that took it back."]
    files: Annotated[list[CommitFileFields], "What it changed."]


class HistoryResult(Result):
    """Past commits."""

    commits: Annotated[list[CommitFields], "Newest first."]
    diff: NotRequired[Annotated[str, "With `id` alone: the commit's unified diff."]]
    before: NotRequired[Annotated[str | None, "With `path`: the file's text before. Null if it was absent or binary."]]
    after: NotRequired[Annotated[str | None, "With `path`: its text afterwards, likewise."]]
