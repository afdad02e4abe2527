"""The results of find, grep and outline."""

from typing import Annotated, NotRequired, TypedDict

from .common import Result, RowsResult, SkipCounts, SkippedFields, SkippedPaths

Cursor = Annotated[str | None, "For the next page. Null on the last."]


class FoundFileFields(TypedDict):
    """A file whose name matches."""

    path: Annotated[str, "The file."]
    positions: Annotated[list[int], "The characters of `path` that matched, from 0."]
    line: NotRequired[Annotated[int, "The line that the query names."]]


class FindResult(Result):
    """One page of files, the best first."""

    files: Annotated[list[FoundFileFields], "The page."]
    line: Annotated[int | None, "The line that the query names, as in `app.py:12`."]
    cursor: Cursor


class MatchFields(TypedDict):
    """A line that matches."""

    path: Annotated[str, "The file."]
    line: Annotated[int, "Its number."]
    text: Annotated[str, "The line, or a part of a long one."]
    ranges: Annotated[list[tuple[int, int]], "Start and end of each match, in characters of the whole line, from 0."]
    definition: Annotated[bool, "Whether the line seems to define what matched."]
    within: NotRequired[Annotated[str, "The definition that it lies in, by indentation. For a page's first hits."]]
    endLine: NotRequired[Annotated[int, "With `multiline` or mode `ast`: the last line of its matches."]]
    storedLine: NotRequired[Annotated[int, "In a notebook: the line of the JSON, where `line` is that of the cells."]]
    offset: NotRequired[Annotated[int, "If clipped: where `text` starts in the line, in characters."]]
    clipped: NotRequired[Annotated[bool, "True if `text` is only a part."]]
    byteOffset: NotRequired[Annotated[int, "`offset` in UTF-8 bytes."]]


class MatchingFileFields(TypedDict):
    """A file with a line that matches."""

    path: Annotated[str, "The file."]
    count: NotRequired[Annotated[int, "For the output `count`: its matching lines."]]


class NearMatchFields(TypedDict):
    """A word that is like the pattern."""

    name: Annotated[str, "The word."]
    path: Annotated[str, "A file that has it."]
    line: Annotated[int, "Where."]


class HitsFields(TypedDict):
    """What a search of contents found."""

    matches: Annotated[list[MatchFields], "Empty unless the output is `lines`."]
    files: NotRequired[Annotated[list[MatchingFileFields], "For the outputs `files` and `count`."]]
    total: NotRequired[Annotated[int | None, "For the output `count`: all matching lines. Null after the first page."]]
    near: NotRequired[Annotated[list[NearMatchFields], "If a literal search found nothing, and there are such words."]]
    asRegex: NotRequired[Annotated[list[MatchFields], "If it found nothing: its hits when it is taken as a regex."]]


class GrepResult(RowsResult, HitsFields, SkippedFields):
    """One page of hits."""

    cursor: Cursor
    remaining: Annotated[
        int | None, "On a full page: about how many more hits there are, or files if those are listed."
    ]
    partial: Annotated[bool, "Whether the search stopped at its time limit."]
    searched: Annotated[int, "How many files it covers."]


class SymbolFields(TypedDict):
    """A definition."""

    path: Annotated[str, "The file."]
    name: Annotated[str, "Its own name."]
    qualifiedName: Annotated[str, "With the names of those that hold it."]
    kind: Annotated[str, "Such as `function` or `class`."]
    line: Annotated[int, "The line of its name."]
    firstLine: Annotated[int, "Where it begins."]
    endLine: Annotated[int, "Where it ends."]
    depth: Annotated[int, "How many definitions hold it."]


class OutlineResult(RowsResult):
    """A file's definitions, or those that match a query."""

    symbols: Annotated[list[SymbolFields], "In the file's order, or the best first."]
    complete: Annotated[bool, "False if any may be missing."]
    skipped: NotRequired[SkipCounts]
    skippedPaths: NotRequired[SkippedPaths]
    query: NotRequired[Annotated[str, "The name that was sought, if one was."]]
