"""The result of explore."""

from typing import Annotated, Literal, NotRequired, TypedDict

from .common import RowsResult, SkippedFields


class AnswerFields(TypedDict):
    """A definition, or a run of lines outside any."""

    path: Annotated[str, "The file."]
    line: Annotated[int, "The line of its name, or the run's first."]
    endLine: Annotated[int, "Where it ends."]
    name: Annotated[str, "Its qualified name, or the file's."]
    score: Annotated[float, "Higher is better. It compares only within one reply."]


class EdgeFields(TypedDict):
    """A call or a use."""

    path: Annotated[str, "The file."]
    line: Annotated[int, "Where the call is made or, for a callee or an override, where that is defined."]
    name: Annotated[str | None, "The definition at that place, if there is one."]
    by: Annotated[Literal["server", "scope", "import", "type", "name"], "What it rests on."]
    certain: Annotated[bool, "Never true for `type` or `name`."]
    through: NotRequired[Annotated[str, "What is called there instead: a caller, or a method of a related type."]]


class PartFields(TypedDict):
    """A folder, without the folders that are parts of their own."""

    path: Annotated[str, "It ends in a slash."]
    files: Annotated[int, "How many it has."]
    lines: Annotated[int, "How many they have."]


class ExploreModeFields(TypedDict):
    """What depends on the kind of query."""

    mode: Annotated[Literal["question", "symbol", "map"], "What the query was taken for."]
    results: Annotated[list[AnswerFields], "The best first."]
    callers: NotRequired[Annotated[list[EdgeFields], "For a symbol: the calls of the first result."]]
    uses: NotRequired[Annotated[list[EdgeFields], "Where it is named as a type."]]
    callees: NotRequired[Annotated[list[EdgeFields], "What it calls in the workspace."]]
    overrides: NotRequired[Annotated[list[EdgeFields], "For a method: those that override or implement it."]]
    tests: NotRequired[
        Annotated[list[EdgeFields], "Tests that call it, and if those are few, some that call a caller."]
    ]
    untraced: NotRequired[Annotated[int, "How many other calls have its name, and could not be traced."]]
    unexamined: NotRequired[Annotated[int, "How many further files have its name."]]
    parts: NotRequired[Annotated[list[PartFields], "For a map: those with most code first."]]
    withoutVectors: NotRequired[
        Annotated[int, "If a model took part in the ranking: how many files still lack vectors."]
    ]


class ExploreResult(RowsResult, ExploreModeFields, SkippedFields):
    """The definitions that answer a query."""

    pending: Annotated[int, "How many files are not indexed yet, and so were left out."]
    complete: Annotated[bool, "False if files are pending, unexamined or among `skippedPaths`."]
