"""Choosing a session's protocol, and telling where a prompt begins a new task."""

from ...workspace.call import Call
from ..checks.activity import activity_of
from ..prompts.intent import Intent
from ..prompts.protocols import MAX_MICRO_FILES, MAX_MICRO_LINES, PROTOCOLS
from .authorship import Authorship
from .gates import Gates
from .task import Mark, Task


def route(gates: Gates, call: Call, intent: Intent) -> bool:
    """Whether a new task begins. A question in the middle of a task, or a word to go on, leaves the task as it is."""
    is_first = gates.tasks.get(call.session.conversation) is None
    task = gates.task(call)
    if intent.agrees and intent.boundary and intent.boundary == task.boundary:
        intent = Intent(None, agrees=True)  # As in "yes, publish it".
    gates.end_pause(call)
    task = gates.task(call)
    now = task.baseline if is_first else gates.mark(call.check_cancelled)
    is_new = _is_over(gates, call, task, intent, now)
    if is_new and not is_first:
        gates.begin(call.session.conversation, now)
    with gates.changing(call) as task:
        _take(task, intent)
        task.prompted = now
        if task.kind != "none":
            task.standing = None
    gates.workspace.events.add(call.session.conversation, "route", kind=task.kind)
    return is_new


def confirm(gates: Gates, call: Call) -> Task:
    with gates.changing(call) as task:
        task.is_confirmed = task.boundary is not None
        return task


def escalated(task: Task, authorship: Authorship) -> str | None:
    """The protocol that the work done calls for. A session whose prompts are not routed has none."""
    kind = task.work if task.kind == "none" and authorship.own else task.kind
    if task.kind and authorship.own and kind in (None, "micro-coding"):
        is_small = len(authorship.own) <= MAX_MICRO_FILES and authorship.changed_lines() <= MAX_MICRO_LINES
        return "micro-coding" if is_small else "coding"
    return kind


def missing_tools(gates: Gates, session: str, kind: str | None) -> list[str]:
    effects = activity_of(gates.workspace, session).effects
    return [tool for tool in PROTOCOLS[kind or "none"].required if tool not in effects]


def is_settled(gates: Gates, call: Call, task: Task) -> bool:
    """Whether the last verdict had nothing against the work, and the session has changed nothing since."""
    standing = task.standing
    if not standing or not standing.is_clear:
        return False
    return not gates.authorship(call, task, standing.mark).own


def _is_over(gates: Gates, call: Call, task: Task, intent: Intent, now: Mark) -> bool:
    if is_settled(gates, call, task):
        return True
    if intent.kind not in (None, "none") and task.standing and task.standing.may_stop:
        return True
    if task.spec or task.dropped or (task.work and intent.kind in (None, "none")):
        return False
    is_idle = now == task.baseline or not activity_of(gates.workspace, call.session.conversation).effects
    return is_idle and not gates.authorship(call, task).own


def _take(task: Task, intent: Intent) -> None:
    if intent.kind is None:
        task.kind = task.work = task.work or "micro-coding"
        task.is_confirmed |= intent.agrees and task.boundary is not None
    elif intent.kind == "none":
        task.kind = "none"
    else:
        # A small addition does not let unfinished work off its protocol.
        is_aside = (
            intent.kind == "micro-coding" and task.work not in (None, "approval-boundary") and not intent.is_order
        )
        task.kind = task.work = task.work if is_aside else intent.kind
        task.boundary, task.is_confirmed = intent.boundary, False
