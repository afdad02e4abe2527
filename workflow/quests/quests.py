"""Judging the active quests behind the requests, and logging what follows."""

import logging
import math
import os
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager, suppress
from typing import Literal, NamedTuple, TypeVar

from ...base.errors import Cancelled, Refusal
from ...base.system.locks import locked
from ...workspace.call import Call, no_progress
from ...workspace.requests import Request, Subscriptions
from ...workspace.state.events import Event
from ...workspace.state.sessions import Session
from ...workspace.view.paths import Paths
from ...workspace.workspace import Workspace
from ..background import Background
from ..checks.activity import activity_of
from ..checks.check import Check, CommandCheck, DiagnosticsCheck, EventCheck, Finding
from ..checks.engine import CheckContext, CheckEngine
from .pack import Pack, Quest
from .packs import BUILT_IN, load_pack
from .progress import PROGRESS, PackProgress

T = TypeVar("T")

_MAX_SESSIONS = 16
# Long enough for the reply to leave first.
_AT_ONCE = 0.01
_DELAYS = {"tool_result": _AT_ONCE, "agent_end": _AT_ONCE, "save": _AT_ONCE, "turn_end": 0.25}
# A stream of requests shares the interpreter with one evaluation in this many seconds.
_MIN_GAP_SECONDS = 0.1
# While quests are off, only another process can have started them, and that is looked for this seldom.
_GAP_SECONDS_WHILE_OFF = 5
# After a mere read or search, a look at files is repeated only once this many times its cost has passed.
_COOLDOWN_FACTOR = 10
# Every other quest waits while a command runs.
_COMMAND_SECONDS = 60
# How the cause of a pause begins where a client has another version.
_MISMATCH = "Pillion is at "
_READING = frozenset(("read", "find", "grep", "multi_grep", "explore", "outline", "history"))


class QuestStanding(NamedTuple):
    """Whether quests are on, and how far their pack has come."""

    mode: Literal["on", "off", "paused"]
    # The one that was started last.
    pack: str | None
    # Why they are paused.
    cause: str | None
    # Only while they are on.
    progress: PackProgress | None


class _Trigger(NamedTuple):
    """Work after which the quests are to be judged, in that session's name and with its environment."""

    session: str
    environment: Mapping[str, str]
    # False after a mere read or search.
    may_have_changed: bool


class Quests:
    """Judges the active quests in the background, and logs their completion.

    `tools` are those that a pack may unlock.
    """

    def __init__(
        self, workspace: Workspace, engine: CheckEngine, subscriptions: Subscriptions, tools: Collection[str]
    ) -> None:
        # By session, the latest last. A check's command runs as the session whose work led to it would run it.
        self._environments: dict[str, Mapping[str, str]] = {}
        # Those that the background has yet to take, one for each session.
        self._triggers: dict[str, _Trigger] = {}
        self._sessions_lock = threading.Lock()
        # The background's own. A quest whose cooldown ends is judged as it would have been then.
        self._last_trigger = _Trigger("", os.environ, may_have_changed=False)
        self._engine = engine
        self._workspace = workspace
        self._events = workspace.events
        self._tools = frozenset(tools)
        self._background = Background("quests", self._work)
        # Ends the evaluation that runs behind the requests.
        self._interrupt = threading.Event()
        self._not_before = 0.0
        self._cooldown_until: dict[str, float] = {}
        self._registered: tuple[int, Pack] | None = None
        self._events.folds.append(PROGRESS)
        self._events.listeners.append(self._take_event)
        subscriptions.request_began.append(self._take_request)

    def load(self, name: str) -> Pack:
        return load_pack(self._workspace.root, name, self._tools)

    def start(self, call: Call, name: str | None, *, reset: bool) -> None:
        with self._interrupting(call):
            name = name or str(self._events.state(PROGRESS).get("pack", BUILT_IN))
            self._switch(call, "on", name, f"Quests are on: {self.load(name).title}.", reset=reset or None)

    def stop(self, call: Call) -> None:
        with self._interrupting(call):
            if (state := self._events.state(PROGRESS)).get("mode", "off") != "off":
                self._switch(call, "off", state["pack"], "Quests are off. Their progress is kept.")

    def pause(self, call: Call, cause: str) -> None:
        with self._interrupting(call):
            self._pause(call, cause)

    def compare_versions(self, call: Call, ours: str, clients: str) -> None:
        """A client of another version pauses the quests, and the next one that matches resumes them."""
        if clients != ours:
            self.pause(call, f"{_MISMATCH}{ours} and a client at {clients}. Run `pillion setup` for that client.")
        elif (self._events.state(PROGRESS).get("cause") or "").startswith(_MISMATCH):
            with self._interrupting(call):
                if (state := self._events.state(PROGRESS))["mode"] == "paused":
                    self._switch(call, "on", state["pack"], "Quests are on again, as the versions match.")

    def standing(self, call: Call) -> QuestStanding:
        """As of the last evaluation, and without waiting for one."""
        try:
            return self._standing()
        except Refusal as refusal:
            self.pause(call, refusal.message)
            return self._standing()

    def evaluate(self, call: Call, *, may_have_changed: bool = True) -> QuestStanding:
        with self._locked(call.check_cancelled):
            try:
                return self._evaluate(call, may_have_changed)
            except Refusal as refusal:
                self._pause(call, refusal.message)
            except Cancelled:
                raise
            except Exception as bug:  # Whatever goes wrong, it goes wrong once, and the person hears of it.
                logging.exception("Quests failed")
                self._pause(call, f"Pillion has a bug: {bug!r}.")
            return self._standing()

    def findings(self, call: Call, progress: PackProgress, quest: Quest) -> list[Finding]:
        return [self._judge(call, progress, check) for check in quest.checks]

    def close(self) -> None:
        self._background.closing.set()
        self._interrupt.set()
        self._background.close()

    def _take_request(self, request: Request) -> None:
        call = request.call
        # An agent whose work is all in its own shell only reports events.
        if request.is_work or call.tool == "event":
            with self._sessions_lock:
                _put_last(self._environments, call.session.conversation, call.environment)

    def _take_event(self, event: Event) -> None:
        delay = _DELAYS.get(event.name)
        if delay is None:
            return
        may_have_changed = event.data.get("tool") not in _READING
        with self._sessions_lock:
            if may_have_changed or event.session not in self._triggers:
                # An editor's save is no session's, and takes the latest.
                latest = next(reversed(self._environments.values()), os.environ)
                environment = self._environments.get(event.session, latest)
                _put_last(self._triggers, event.session, _Trigger(event.session, environment, may_have_changed))
        self._background.wake(max(delay, self._not_before - time.monotonic()))

    def _work(self) -> None:
        workspace, self._interrupt = self._workspace, threading.Event()
        if self._background.closing.is_set():
            return
        with self._sessions_lock:
            triggers, self._triggers = list(self._triggers.values()), {}
        # Changes go first, so that a session which only read is not credited with another's work.
        triggers.sort(key=lambda trigger: not trigger.may_have_changed)
        paths = Paths(workspace.root, workspace.root, workspace.may_read_outside)
        # If the state file fails, so that not even a pause can be logged, the requests say so.
        with suppress(Cancelled, Refusal):
            for trigger in triggers or [self._last_trigger]:
                self._last_trigger = trigger._replace(may_have_changed=False)
                session = Session(trigger.session)
                call = Call(workspace, "quests", session, paths, trigger.environment, self._interrupt, no_progress)
                if self.evaluate(call, may_have_changed=trigger.may_have_changed).mode != "on":
                    break

    def _locked(self, check_cancelled: Callable[[], None]) -> AbstractContextManager[None]:
        return locked(os.path.join(self._workspace.state_folder, "quests.lock"), check_cancelled)

    def _interrupting(self, call: Call) -> AbstractContextManager[None]:
        """A switch does not wait for a quest's command."""

        def while_waiting() -> None:
            call.check_cancelled()
            self._interrupt.set()

        return self._locked(while_waiting)

    def _standing(self) -> QuestStanding:
        state = self._events.state(PROGRESS)
        standing = QuestStanding(state.get("mode", "off"), state.get("pack"), state.get("cause"), None)
        if standing.mode != "on":
            return standing
        name: str = state["pack"]
        return standing._replace(progress=PackProgress(name, self.load(name), state["runs"][name]))

    def _evaluate(self, call: Call, may_have_changed: bool) -> QuestStanding:
        standing = self._standing()
        self._not_before = time.monotonic() + (_MIN_GAP_SECONDS if standing.progress else _GAP_SECONDS_WHILE_OFF)
        if may_have_changed:
            self._cooldown_until.clear()
        tried: set[str] = set()
        while progress := standing.progress:
            self._register(call, progress)
            untried = [quest for quest in progress.active if quest.id not in tried]
            # A quick quest does not wait for another one's command.
            quest = min(untried, key=lambda quest: max(map(_cost, quest.checks)), default=None)
            if progress.unlogged_levels or progress.unlogged_unlocks:
                standing = self._log_consequences(call, progress, None)
            elif quest is None:
                break
            elif self._passes(call, progress, quest):
                tried.add(quest.id)
                self._events.add(
                    call.session.conversation, "quest_completed", pack=progress.name, id=quest.id, xp=quest.xp
                )
                standing = self._log_consequences(call, self._standing().progress or progress, quest)
            else:
                tried.add(quest.id)
        return standing

    def _register(self, call: Call, progress: PackProgress) -> None:
        """Once asked, a question outlives the events, which may be compacted long before its quest is active."""
        if self._registered != (progress.since, progress.pack):
            for check in (check for quest in progress.pack.quests for check in quest.checks):
                if isinstance(check, EventCheck):
                    self._judge(call, progress, check)
            self._registered = progress.since, progress.pack

    def _passes(self, call: Call, progress: PackProgress, quest: Quest) -> bool:
        began = time.monotonic()
        for check in sorted(quest.checks, key=_cost):
            if _cost(check) and (cooldown := self._cooldown_until.get(quest.id, -math.inf) - began) > 0:
                self._background.wake(cooldown)
                return False
            if self._judge(call, progress, check).state != "pass":
                if _cost(check):
                    self._cooldown_until[quest.id] = began + _COOLDOWN_FACTOR * (time.monotonic() - began)
                return False
        return True

    def _judge(self, call: Call, progress: PackProgress, check: Check) -> Finding:
        context = CheckContext(progress.since, runs_checks=False, seconds=_COMMAND_SECONDS)
        if isinstance(check, DiagnosticsCheck):
            context = context._replace(changed=list(activity_of(self._workspace, call.session.conversation).paths))
        return self._engine.judge(call, check, context)

    def _log_consequences(self, call: Call, progress: PackProgress, quest: Quest | None) -> QuestStanding:
        """First what is derived from the completions, and only once that is stored, the word to the clients."""
        levels, tools = progress.unlogged_levels, progress.unlogged_unlocks
        for level in levels:
            self._events.add(call.session.conversation, "level_completed", pack=progress.name, id=level.id)
        for tool in tools:
            self._events.add(call.session.conversation, "tool_unlocked", pack=progress.name, tool=tool)
        self._events.store()
        news = [f"Quest complete: {quest.title} (+{quest.xp} XP)."] if quest else []
        news += [f"Level complete: {level.title}." for level in levels]
        if tools:
            news.append(f"Unlocked: {', '.join(tools)}.")
        if levels and progress.is_finished:
            news.append(f"{progress.pack.title} is finished, with {progress.xp} XP.")
        elif progress.active:
            news.append(f"Next: {progress.active[0].title}.")
        told = {"id": quest and quest.id, "unlocked": tools or None, "message": " ".join(news)}
        self._events.add(call.session.conversation, "quest", kind="progress", pack=progress.name, **told)
        return self._standing()

    def _pause(self, call: Call, cause: str) -> None:
        if (state := self._events.state(PROGRESS)).get("mode") == "on":
            self._switch(call, "paused", state["pack"], pause_notice(cause), cause=cause)

    def _switch(self, call: Call, mode: str, pack: str, message: str, **more: object) -> None:
        self._events.add(call.session.conversation, "quests_switched", mode=mode, pack=pack, **more)
        self._events.store()
        self._events.add(call.session.conversation, "quest", kind=mode, pack=pack, message=message)


def pause_notice(cause: str) -> str:
    remedy = (
        "They then resume by themselves." if cause.startswith(_MISMATCH) else "`pillion quests start` resumes them."
    )
    return f"Quests are paused. {cause}\n{remedy}"


def _put_last(by_session: dict[str, T], session: str, value: T) -> None:
    """Past the limit, the session that was heard of longest ago is forgotten."""
    by_session.pop(session, None)
    by_session[session] = value
    if len(by_session) > _MAX_SESSIONS:
        del by_session[next(iter(by_session))]


def _cost(check: Check) -> int:
    """A rank: the log is cheapest, then a look at files, then a command."""
    if isinstance(check, EventCheck):
        return 0
    return 2 if isinstance(check, CommandCheck) else 1
