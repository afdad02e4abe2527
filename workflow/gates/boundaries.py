"""The person's word on approval boundaries, and the guards that keep secret files unread and unchanged without it."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Literal

from ...base.errors import Refusal
from ...base.wording import listed
from ...workspace.call import Call, is_child_agent
from ...workspace.commit.change import Change
from ...workspace.requests import Request
from ..prompts.secret_files import holds_secret, holds_secret_on_disk, is_secret
from .gates import Gates
from .task import Stop, Task

# With `left`, the agent's own dialog asks. A no there is never reported, so it counts as one until a `yes` follows.
Answer = Literal["yes", "no", "left", "unasked"]
_MAX_KEPT = 200


def is_open(call: Call, task: Task | None, boundary: str) -> bool:
    """Whether it may be crossed with no question."""
    return boundary in call.settings.gates.allow or (task is not None and boundary in task.open_boundaries)


def confirm(gates: Gates, call: Call) -> Task:
    with gates.changing(call) as task:
        task.is_confirmed = task.boundary is not None or task.named == "approval-boundary"
        return task


def note_answer(
    gates: Gates, call: Call, boundary: str, answer: Answer, files: list[str], *, may_change: bool = True
) -> None:
    """`files` are the real paths of the secret files that the question was about. A yes to a read allows no change."""
    now = None if answer == "yes" else gates.mark(call.check_cancelled)
    with gates.changing(call) as task:
        task.stops = [each for each in task.stops if (each.boundary, each.files) != (boundary, files)]
        if now:
            task.stops = [*task.stops, Stop(boundary, files, now, was_declined=answer != "unasked")][-_MAX_KEPT:]
            task.cleared = [each for each in task.cleared if each not in files]
            task.readable = [each for each in task.readable if each not in files]
        else:
            task.readable = [*task.readable, *files][-_MAX_KEPT:]
            task.cleared = [*task.cleared, *files][-_MAX_KEPT:] if may_change else task.cleared
        if answer in ("no", "unasked"):
            _wait_at(task, boundary, awaits_word=answer == "unasked")
        # Once no action waits at it, a later "yes" is about something else.
        task.awaits_word &= any(each.boundary == task.boundary for each in task.stops) or boundary != task.boundary
    if answer in ("yes", "no"):
        call.workspace.events.add(call.session.conversation, "boundary", boundary=boundary, allowed=answer == "yes")


def withhold_secrets(gates: Gates, request: Request) -> None:
    """A client asks about the files that a call names. No other secret file's lines may be in the reply."""
    call = request.call
    if not call.settings.has_gates:
        return

    def is_withheld(path: str, data: bytes | None) -> bool:
        absolute = os.path.join(call.workspace.root, path)
        if not (is_secret(path) or (holds_secret_on_disk(absolute) if data is None else holds_secret(path, data))):
            return False
        task = gates.tasks.get(call.session.conversation)
        # A child has no prompts of the person's, but its report reaches an agent that has.
        if not ((task and task.kind) or is_child_agent(call.environment)) or is_open(call, task, "secrets"):
            return False
        return not (task and _is_among(_real(call, path), task.readable))

    call.withhold(is_withheld)


def guard_secrets(gates: Gates, call: Call, changes: Sequence[Change]) -> None:
    """A client asks about the files that a call names. This is for the rest, as in a replacement across files."""
    if not call.settings.has_gates:
        return
    paths = list(dict.fromkeys(path for change in changes for path in _secret_paths(call, change)))
    task = gates.tasks.get(call.session.conversation) if paths else None
    if not (task and task.kind) or is_open(call, task, "secrets"):
        return
    real = {path: _real(call, path) for path in paths}
    if unasked := [path for path in paths if not _is_among(real[path], task.cleared)]:
        note_answer(gates, call, "secrets", "unasked", [real[path] for path in unasked])
        raise Refusal(
            "blocked",
            f"{listed(map(call.paths.name, unasked))} holds secrets, so a change needs the person's word. Nothing was "
            'changed. Leave it out, or stop and ask them to answer "yes". Try no other way.',
            boundary="secrets",
            paths=[call.paths.name(path) for path in unasked],
        )


def _real(call: Call, path: str) -> str:
    return os.path.realpath(os.path.join(call.workspace.root, path))


def _secret_paths(call: Call, change: Change) -> list[str]:
    before, is_undo = change.before, call.tool == "undo"
    versions = (before.data, change.data) if is_undo else (before.data,)
    has_secret = any(holds_secret(before.path, data or b"") for data in versions)
    paths = [before.path] if has_secret else list(filter(is_secret, (before.path, change.path)))
    return [] if paths and is_undo and _is_own(call, change) else paths


def _is_own(call: Call, change: Change) -> bool:
    """Whether the file is as this session has left it. It has been shown the change that it takes back."""
    text = change.before.text
    for record, file in call.workspace.journal.touching(change.before.path):
        return record.session == call.session.name and file.new_tag == (text.tag if text else None)
    return False


def _wait_at(task: Task, boundary: str, *, awaits_word: bool) -> None:
    """Those that are open stay so, or a command that crosses two could never run."""
    task.confirmed_earlier = [each for each in task.open_boundaries if each != boundary]
    task.boundary, task.is_confirmed, task.awaits_word = boundary, False, awaits_word


def _is_among(real: str, allowed: list[str]) -> bool:
    """The person may have been asked about a glob, such as `*.env`."""
    return any(real == each or fnmatchcase(real, each) for each in allowed)
