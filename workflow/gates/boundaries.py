"""The person's word on approval boundaries, and the guard that keeps changes off secret files without it."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Literal

from ...base.errors import Refusal
from ...base.wording import listed
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ..prompts.secret_files import is_secret
from .gates import Gates
from .task import Stop, Task

# With `left`, the agent's own dialog asks. The action then happens only on a yes.
Answer = Literal["yes", "no", "left", "unasked"]
_MAX_CLEARED = 200


def is_open(call: Call, task: Task | None, boundary: str) -> bool:
    """Whether it may be crossed with no question."""
    return boundary in call.settings.gates.allow or (task is not None and boundary in task.open_boundaries)


def confirm(gates: Gates, call: Call) -> Task:
    with gates.changing(call) as task:
        task.is_confirmed = task.boundary is not None or task.named == "approval-boundary"
        return task


def note_answer(gates: Gates, call: Call, boundary: str, answer: Answer, files: Sequence[str]) -> None:
    """`files` are the real paths of the secret files that the question was about."""
    may_cross = answer in ("yes", "left")
    now = None if may_cross else gates.mark(call.check_cancelled)
    with gates.changing(call) as task:
        task.stopped = now and Stop(boundary, now, was_declined=answer == "no")
        if may_cross:
            task.cleared = [*task.cleared, *files][-_MAX_CLEARED:]
        else:
            _wait_at(task, boundary, awaits_word=answer == "unasked")
    if answer in ("yes", "no"):
        call.workspace.events.add(call.session.conversation, "boundary", boundary=boundary, allowed=may_cross)


def guard_secrets(gates: Gates, call: Call, changes: Sequence[Change]) -> None:
    """A client asks about the files that a call names. This is for the rest, as in a replacement across files."""
    paths = [path for change in changes for path in dict.fromkeys((change.before.path, change.path)) if is_secret(path)]
    if not paths or call.tool == "undo" or not call.settings.has_gates:
        return
    task = gates.tasks.get(call.session.conversation)
    if not (task and task.kind) or is_open(call, task, "secrets"):
        return
    if unasked := [path for path in paths if not _is_cleared(task, os.path.join(call.workspace.root, path))]:
        with gates.changing(call) as task:
            _wait_at(task, "secrets", awaits_word=True)
        raise Refusal(
            "blocked",
            f"{listed(map(call.paths.name, unasked))} holds secrets, so a change needs the person's word. Nothing was "
            'changed. Leave it out, or stop and ask them to answer "yes". Try no other way.',
            boundary="secrets",
        )


def _wait_at(task: Task, boundary: str, *, awaits_word: bool) -> None:
    """Those that are open stay so, or a command that crosses two could never run."""
    task.confirmed_earlier = [each for each in task.open_boundaries if each != boundary]
    task.boundary, task.is_confirmed, task.awaits_word = boundary, False, awaits_word


def _is_cleared(task: Task, absolute: str) -> bool:
    """The person may have been asked about a glob, such as `*.env`."""
    real = os.path.realpath(absolute)
    return any(real == each or fnmatchcase(real, each) for each in task.cleared)
