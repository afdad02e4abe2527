"""Choosing what to offer a session for a prompt, and telling where a prompt begins a new task."""

import time

from attrs import evolve

from ...base.vcs.head_log import head_log_length
from ...workspace.call import Call
from ..checks.activity import activity_of
from ..prompts.intent import Intent
from ..prompts.protocols import PROTOCOLS
from .gates import Gates
from .task import Mark, Task


def route(gates: Gates, call: Call, intent: Intent) -> bool:
    """Begins a turn. Returns whether a new task begins too, which a question or a word to go on does not cause."""
    is_first = gates.tasks.get(call.session.conversation) is None
    before = gates.task(call)
    intent = _as_answer(before, intent)
    gates.end_pause(call)
    before = gates.task(call)
    now = before.baseline if is_first else gates.mark(call.check_cancelled)
    is_settled_now = is_settled(gates, call, before)
    is_new = is_settled_now or _is_over(gates, call, before, intent, now)
    if is_new and not is_first:
        gates.begin(call.session.conversation, now)
    with gates.changing(call) as task:
        # Work that was only talked about may still be what a later "go on" means.
        task.work = task.work if is_settled_now else before.work
        # The work may have passed its gate while an action still waited for this yes.
        if intent.agrees and before.awaits_word:
            task.boundary, task.awaits_word, task.confirmed_earlier = before.boundary, True, before.confirmed_earlier
        _take(task, intent)
        # Not the baseline itself, which reaches back to commits from before the first prompt.
        task.prompted, task.head_log = evolve(now, time=time.time()), head_log_length(call.workspace.root)
        task.readable, task.cleared = [], []
    return is_new


def steer(gates: Gates, call: Call, intent: Intent | None) -> None:
    """A message that comes while the agent works. It adds to the turn, and takes nothing off the offer."""
    gates.end_pause(call)
    if intent and intent.kind != "none":
        with gates.changing(call) as task:
            _take(task, _as_answer(task, intent))


def take_up(gates: Gates, call: Call, kind: str) -> Task:
    """The model's own choice, which binds it no more than a guess does."""
    with gates.changing(call) as task:
        # That its prompts are routed is the client's to say.
        if task.kind:
            task.kind = task.work = kind
        return task


def required_tools(task: Task) -> list[str]:
    """Those of the protocol that the person named, and those that the task's deeds called for at its last verdict."""
    return list(dict.fromkeys([*PROTOCOLS[task.named or "none"].required, *task.owed]))


def missing_tools(gates: Gates, session: str, task: Task | None) -> list[str]:
    effects = activity_of(gates.workspace, session).effects
    return [tool for tool in required_tools(task) if tool not in effects] if task else []


def is_settled(gates: Gates, call: Call, task: Task) -> bool:
    """Whether the last verdict had nothing against the work, and the session has changed nothing since."""
    standing = task.standing
    if not standing or not standing.is_clear:
        return False
    return not gates.authorship(call, task, standing.mark).own


def _as_answer(task: Task, intent: Intent) -> Intent:
    """ "Yes, publish it" asks for nothing new."""
    return Intent(None, agrees=True) if intent.agrees and intent.boundary == task.boundary else intent


def _is_over(gates: Gates, call: Call, task: Task, intent: Intent, now: Mark) -> bool:
    asks_for_work = intent.kind not in (None, "none")
    if asks_for_work and task.standing and task.standing.may_stop:
        return True
    if task.spec or task.dropped or (task.work and intent.kind is None):
        return False
    if not asks_for_work and (task.named or task.awaits_word):
        return False
    is_idle = now == task.baseline or not activity_of(gates.workspace, call.session.conversation).effects
    return is_idle and not gates.authorship(call, task).own


def _take(task: Task, intent: Intent) -> None:
    if intent.kind is None:
        task.kind = task.work = task.work or "micro-coding"
        # A yes opens a boundary only if the agent has stopped to ask for it.
        task.is_confirmed |= intent.agrees and task.awaits_word
        task.awaits_word &= not task.is_confirmed
    elif intent.kind == "none":
        task.kind, task.is_confirmed, task.awaits_word = "none", False, False
    else:
        # A small addition does not take the tools away from unfinished work.
        is_aside = intent.kind == "micro-coding" and bool(task.spec or task.named) and not intent.is_named
        task.kind = task.work = (task.work if is_aside else None) or intent.kind
        task.boundary, task.is_confirmed, task.awaits_word = intent.boundary, False, False
    if intent.kind is not None:
        task.confirmed_earlier = []
    if intent.is_named:
        task.named = None if intent.kind == "none" else intent.kind
    if task.kind != "none":
        task.set_aside, task.standing = task.unresolved, None
    task.stops = []
