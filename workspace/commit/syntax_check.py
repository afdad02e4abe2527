"""Warnings about the syntax that a change breaks."""

import time
from collections.abc import Sequence

from ...base.wording import counted, listed
from ...hashline.splice import splices_between
from ..call import Call
from ..syntax import SyntaxFault
from .change import Change

# Unless `strict` asks for all of it, a large commit's check stops after this long, and says so.
_MAX_SECONDS = 5.0
_MAX_FAULTS_EACH = 3


def broken_syntax(call: Call, changes: Sequence[Change], *, strict: bool) -> list[str]:
    """Only a `strict` check may be cancelled, since any other follows its commit."""
    warnings: list[str] = []
    # The names of the files that cannot be checked, by the reason.
    passed_over: dict[str, list[str]] = {}
    deadline = time.monotonic() + _MAX_SECONDS
    changes = [change for change in changes if change.splices]
    for count, change in enumerate(changes):
        if strict:
            call.check_cancelled()
        elif time.monotonic() > deadline:
            unchecked = counted(len(changes) - count, "file")
            warnings.insert(0, f"the syntax of the last {unchecked} was not checked, for time. `strict` checks all")
            break
        if count:
            call.step_aside()
        name = call.paths.name(change.path)
        for fault in _faults(call, change)[:_MAX_FAULTS_EACH]:
            if fault.weight == "warning":
                warnings.append(f"{name}: {fault}")
            elif strict or fault.weight == "note":
                passed_over.setdefault(fault.message, []).append(name)
        call.progress("Checking", count + 1, len(changes))
    for reason, names in passed_over.items():
        call.note(f"The syntax of {listed(names)} was not checked: {reason}.")
    return warnings


def _faults(call: Call, change: Change) -> Sequence[SyntaxFault]:
    if change.document is None:
        return ()
    (path, after), before, splices = change.document.as_code(change.path), change.before.text, change.splices
    if change.document.notebook:
        before = before.as_code(path)[1] if before and before.notebook else None
        splices = splices_between(before.lines if before else [], after.lines)
    faults = call.workspace.syntax.new_faults(path, before, after, splices, call.step_aside)
    line = faults[0].line if faults and path == change.path else 0
    return () if line and call.workspace.server_accepts(call, path, after, line) else faults
