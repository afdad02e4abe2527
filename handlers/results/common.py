"""What the results of many tools share."""

from collections.abc import Sequence
from typing import Annotated, Literal, NotRequired, TypedDict

Skip = Literal[
    "unparsed",
    "undecodable",
    "nul_bytes",
    "too_large",
    "unreadable",
    "nested_repository",
    "ignored",
    "sparse",
    "binary",
    "symlink",
    "secret",
]
Severity = Literal["error", "warning", "information"]


class Result(TypedDict):
    """A result that has only its text."""

    text: Annotated[str, "For a model or a person."]


class ShownFields(TypedDict):
    """Lines of one file that a reply has made seen."""

    path: Annotated[str, "The file."]
    tag: Annotated[str, "The tag under which they were shown."]
    ranges: Annotated[Sequence[tuple[int, int]], "First and last line of each run."]


ShownList = Annotated[list[ShownFields], "What the reply has made seen, if anything."]


class RowsResult(Result):
    """A result whose text may hold rows of files."""

    shown: NotRequired[ShownList]


class DiagnosticFields(TypedDict):
    """One error, warning or remark of a language server."""

    path: Annotated[str, "The file."]
    line: Annotated[int, "Where it starts."]
    severity: Annotated[Severity, "Hints are left out."]
    message: Annotated[str, "The server's words."]
    code: Annotated[str | None, "The server's code for it."]
    new: NotRequired[
        Annotated[
            bool | None, "For `lsp` `diagnostics` without `path`: whether the session caused it. Null if unknown."
        ]
    ]


class DiagnosticsFields(TypedDict):
    """What the language servers reported, and how far it can be relied on."""

    state: Annotated[
        Literal["fresh", "pending", "unconfirmed", "failed", "no_server"], "Only `fresh` shows that the list is whole."
    ]
    items: Annotated[list[DiagnosticFields], "At most 2,000."]
    omitted: NotRequired[Annotated[int, "How many more there are."]]
    reason: NotRequired[Annotated[str, "Why the state is not `fresh`."]]


class CommonFields(TypedDict):
    """What any result may have beside its own fields."""

    shown: NotRequired[ShownList]
    diagnostics: NotRequired[
        Annotated[DiagnosticsFields, "Those of earlier changes, which came too late for their replies."]
    ]
    lateDiagnostics: NotRequired[
        Annotated[DiagnosticsFields, "The same, in a result that has `diagnostics` of its own."]
    ]


class SkippedPathFields(TypedDict):
    """A file or folder that was not searched, and may hold a hit."""

    path: Annotated[str, "A folder ends in a slash."]
    reason: Annotated[Skip, "Why."]


SkipCounts = Annotated[dict[Skip, int], "How many paths were not searched, by reason."]
SkippedPaths = Annotated[list[SkippedPathFields], "The first 100 of those that may hold a hit."]


class SkippedFields(TypedDict):
    """What a search did not cover."""

    skipped: SkipCounts
    skippedPaths: SkippedPaths


class ServerFields(TypedDict):
    """A language server, as it is launched."""

    name: Annotated[str, "Its name in the settings."]
    root: Annotated[str, "Its project's folder."]
    executable: Annotated[str, "Its program."]
    interpreter: Annotated[str | None, "The Python that it is told of."]
