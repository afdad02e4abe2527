"""The results of check and ulw_harness."""

from typing import Annotated, Any, TypedDict

from ..common import Result

WrittenCheck = str | dict[str, Any]


class ReceiptFields(TypedDict):
    """The record of one run of a check."""

    id: Annotated[int, "Its number."]
    name: Annotated[str, "The check."]
    passed: Annotated[bool, "Whether it passed."]
    exitCode: Annotated[int | None, "Null if the command gave none."]


class ReceiptResult(Result):
    """A check that has just run."""

    receipt: Annotated[ReceiptFields, "How it went."]
    output: Annotated[str, "The end of what it printed."]


class ConfiguredCheckFields(TypedDict):
    """One of the settings' `[checks]`."""

    name: Annotated[str, "Its name."]
    command: Annotated[list[str], "What it runs."]
    trusted: Annotated[bool, "Whether it may run."]
    receipt: Annotated[ReceiptFields | None, "The one that counts for the files as they are."]


class ChecksResult(Result):
    """The configured checks, when no `name` is given."""

    checks: Annotated[list[ConfiguredCheckFields], "All of them."]


class UlwFilesFields(TypedDict):
    """The files of a long task."""

    started: Annotated[bool, "Whether it has been started."]
    folder: Annotated[str, "Where its files are."]
    evidence: Annotated[list[str], "The paths of its evidence."]
    path: Annotated[str | None, "The evidence that this call has added."]


class UlwResult(Result, UlwFilesFields):
    """For status, start and record."""


class TmuxTestResult(ReceiptResult, UlwFilesFields):
    """For tmux-test."""
