"""The results of todo, ledger, memory and source_registry."""

from typing import Annotated, Literal, NotRequired, TypedDict

from ..common import Result
from .checks import ReceiptFields, WrittenCheck

TodoStatus = Literal["pending", "in_progress", "done", "blocked"]


class TodoFields(TypedDict):
    """A todo, as its file has it."""

    id: Annotated[int, "Its number."]
    text: Annotated[str, "What is to be done."]
    status: Annotated[TodoStatus, "How far it has come."]
    createdAt: NotRequired[Annotated[str, "In ISO 8601."]]
    updatedAt: NotRequired[Annotated[str, "In ISO 8601."]]
    check: NotRequired[Annotated[WrittenCheck | None, "What must pass before it is done."]]
    checkFolder: NotRequired[
        Annotated[str, "The folder that the check's paths are relative to, unless that is the root."]
    ]


class SessionTodosFields(TypedDict):
    """A session's todos, or why they are not known."""

    todos: Annotated[list[TodoFields] | None, "The session's todos. Null if their file cannot be read."]
    todosProblem: NotRequired[Annotated[str, "Why it cannot be read."]]


class TodoResult(Result):
    """A list of todos."""

    todos: Annotated[list[TodoFields], "All, or for list those with `status`."]
    counts: Annotated[dict[str, int], "Of all, by status."]
    path: Annotated[str, "The list's file."]
    todo: NotRequired[Annotated[TodoFields, "The one that was added, changed or removed."]]


class LedgerEntryFields(TypedDict):
    """A note in the ledger."""

    id: Annotated[int | None, "Null for one that Pillion supplies, such as the spec's objective."]
    kind: Annotated[str, "As the param `kind` names it."]
    text: Annotated[str, "The note."]


class VerificationFields(ReceiptFields):
    """A run of a check by the session."""

    current: Annotated[bool, "Whether its receipt still counts."]


class LedgerResult(Result):
    """For list."""

    objective: Annotated[str | None, "The text of the objective."]
    entries: Annotated[list[LedgerEntryFields], "The notes."]
    changedFiles: Annotated[list[str], "What the session changed through Pillion, the latest first."]
    verifications: Annotated[list[VerificationFields], "The checks that it ran."]


class LedgerEntryResult(Result):
    """For add and remove."""

    entry: Annotated[LedgerEntryFields, "The note."]


class FactFields(TypedDict):
    """A lasting fact about the project."""

    id: Annotated[int, "Its number."]
    text: Annotated[str, "The fact."]
    savedAt: Annotated[str, "In ISO 8601."]


class FactsResult(Result):
    """For list."""

    memories: Annotated[list[FactFields], "The newest first."]
    total: Annotated[int, "How many match, whatever `limit` is."]


class FactResult(Result):
    """For save and forget."""

    memory: Annotated[FactFields, "The fact."]


class SourceFields(TypedDict):
    """An outside repository or page."""

    id: Annotated[int, "Its number."]
    url: Annotated[str, "Where it is."]
    kind: Annotated[str, "`git` or `page`."]
    ref: Annotated[str | None, "What is followed in a repository."]
    status: Annotated[str, "What was decided about it, such as `watching`, `adopted` or `rejected`."]
    note: Annotated[str | None, "Why."]
    addedAt: Annotated[str, "In ISO 8601."]
    checkedAt: Annotated[str | None, "When it was last checked."]
    baseline: Annotated[str | None, "The revision that it is compared with."]
    revision: Annotated[str | None, "The revision that was last seen."]
    due: Annotated[bool, "Whether it is time to check it."]
    changed: Annotated[bool, "Whether `revision` has left `baseline`, unless it is rejected."]
    problem: Annotated[str | None, "Why the last check failed."]


class SourcesResult(Result):
    """The sources that were listed or acted on."""

    sources: Annotated[list[SourceFields], "Those sources."]
    unreached: Annotated[list[int], "The ids of those that a check could not reach."]
    failed: Annotated[bool, "Whether there are any such."]
