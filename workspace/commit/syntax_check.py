"""Warnings about the syntax that a change breaks."""

import time
from collections.abc import Sequence

from ..call import Call
from .change import Change

# Unless `strict` asks for all of it, a large commit's check stops after this long, and says so.
_MAX_SECONDS = 5.0
_MAX_FAULTS_EACH = 3


def broken_syntax(call: Call, changes: Sequence[Change], *, strict: bool) -> list[str]:
    """Only a `strict` check may be cancelled, since any other follows its commit."""
    warnings: list[str] = []
    deadline = time.monotonic() + _MAX_SECONDS
    for count, change in enumerate(changes):
        if strict:
            call.check_cancelled()
        elif time.monotonic() > deadline:
            call.note(f"The syntax of the last {len(changes) - count} files was not checked, for time.")
            break
        if count:
            call.step_aside()
        if change.document and change.splices:
            faults = call.workspace.syntax.new_faults(
                change.path, change.before.text, change.document, change.splices, call.step_aside
            )
            warnings += (f"{call.paths.name(change.path)}: {fault}" for fault in faults[:_MAX_FAULTS_EACH])
        call.progress("Checking", count + 1, len(changes))
    return warnings
