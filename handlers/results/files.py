"""The results of reading and changing files."""

from collections.abc import Sequence
from typing import Annotated, Literal, NotRequired, TypedDict

from .common import DiagnosticsFields, Result, RowsResult, SkippedFields

ChangeKind = Literal["changed", "created", "removed", "moved"]


class FileReadFields(TypedDict):
    """A file that was read."""

    path: Annotated[str, "The file."]
    tag: Annotated[str, "The tag of its whole content."]
    lineCount: Annotated[int, "Of the whole file."]
    unsaved: Annotated[bool, "Whether the text is an editor's unsaved buffer."]


class ReadResult(RowsResult, FileReadFields):
    """Lines of one file."""


class ReadFailureFields(TypedDict):
    """One of several paths that could not be read."""

    path: Annotated[str, "As it was given."]
    reason: Annotated[str, "As in a refusal."]
    message: Annotated[str, "The cause."]


class ReadManyResult(RowsResult):
    """For `paths`."""

    reads: Annotated[list[FileReadFields], "The text files among them."]
    failures: Annotated[list[ReadFailureFields], "If all fail, the call is refused."]


class EntryFields(TypedDict):
    """A file or folder in a folder."""

    name: Annotated[str, "A folder's ends in a slash."]
    files: NotRequired[Annotated[int, "For a folder: the files below it."]]
    lines: NotRequired[Annotated[int, "For a text file of up to 1 MiB."]]
    bytes: NotRequired[Annotated[int, "For a file on disk."]]


class FolderResult(Result):
    """For a folder."""

    path: Annotated[str, "The folder."]
    entries: Annotated[list[EntryFields], "One page, folders first."]
    fileCount: Annotated[int, "All files below it, ignored ones aside."]


class ImageFields(TypedDict):
    """An image's bytes."""

    mimeType: Annotated[str, "PNG, JPEG, GIF or WebP."]
    data: Annotated[str, "In base64."]


class ImageResult(Result):
    """For an image of up to 3.75 MB."""

    path: Annotated[str, "The file."]
    image: Annotated[ImageFields, "The image."]


ReadResults = ReadResult | ReadManyResult | FolderResult | ImageResult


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


class PlaceFields(TypedDict):
    """A line of a file, as the change leaves it."""

    path: Annotated[str, "The file."]
    line: Annotated[int, "Its number."]


class ReferencesFields(TypedDict):
    """What became of the references to moved files."""

    updated: Annotated[list[str], "The files whose imports, links or lists of sources were updated."]
    complete: Annotated[bool, "False if an import may have been left."]
    doubts: Annotated[list[str], "Why imports may have been left, such as a server that cannot update them."]
    leftovers: Annotated[list[PlaceFields], "The first 20,000 lines on which text search finds an outdated path."]


class PatchResult(ChangeResult):
    """A change that may have moved files."""

    references: NotRequired[Annotated[ReferencesFields, "If it did."]]


class MoveResult(ChangeResult):
    """A move."""

    references: Annotated[ReferencesFields, "The imports, links and other mentions of the old path."]


class ReplaceResult(ChangeResult, SkippedFields):
    """A change made by replacing text."""

    replacements: Annotated[int, "How many places were replaced."]


class UndoResult(ChangeResult):
    """A change that takes back a commit, or a session's changes to a file."""

    undone: Annotated[int, "That commit's id. For `path`, that of the session's last commit to the file."]


class NetFileFields(TypedDict):
    """One file of a session's net change."""

    path: Annotated[str, "Where it is now."]
    kind: Annotated[ChangeKind, "What happened to it."]
    movedFrom: Annotated[str | None, "Where it was before a move."]
    added: Annotated[int, "Lines."]
    removed: Annotated[int, "Lines."]
    readableDiff: Annotated[str, "Of its text as rows show it."]
    revertible: Annotated[bool, "False if somebody else has since changed the same lines."]


class DiffResult(Result):
    """A session's net change."""

    session: Annotated[str, "Whose it is."]
    files: Annotated[list[NetFileFields], "In path order."]
    diff: Annotated[str, "A unified diff, from the files without the session's changes to the files as they are."]
    before: NotRequired[
        Annotated[str | None, "If `path` is one file: its text without them. Null if absent or binary."]
    ]
    after: NotRequired[Annotated[str | None, "Its text with them, likewise."]]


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
