"""Noticing that a session has ended, however it did, and giving it one line."""

import logging
import os
import threading
import time

from ...base.errors import Refusal
from ...workspace.call import is_child_agent
from ...workspace.requests import Request, Subscriptions
from ...workspace.state.events import Event, State
from ...workspace.workspace import Workspace
from ..background import Background
from .evolver import Evolver, is_switched_off
from .record import from_tally
from .tallies import SESSIONS, WEEKS

# A session that only commands take part in has no connection that could vanish.
_ABANDONED_SECONDS = 24 * 3600
# A process's start time is known to about a second.
_CLOCK_SLACK_SECONDS = 1


class Recorder:
    """Gives the evolver a record of each session that ends.

    A holder is an agent's connection. A session ends when it says so, or when its last holder leaves.
    """

    def __init__(self, workspace: Workspace, subscriptions: Subscriptions) -> None:
        self.evolver = Evolver()
        self._root = workspace.root
        self._events = workspace.events
        self._holders: dict[str, set[object]] = {}
        self._holding = threading.RLock()
        self._recording = threading.Lock()
        self._background = Background("evolver", self._record_quietly)
        self._events.folds += SESSIONS, WEEKS
        self._events.listeners.append(self._take)
        subscriptions.request_began.append(self._hold)
        subscriptions.client_left.append(self._release)

    def _hold(self, request: Request) -> None:
        if (holder := request.agent) is None:
            return
        session, environment = request.call.session.conversation, request.call.environment
        with self._holding:
            holders = self._holders.setdefault(session, set())
            if holder not in holders:
                holders.add(holder)
                off = is_switched_off(environment) or None
                child = is_child_agent(environment) or None
                self._events.add(session, "session_held", pid=os.getpid(), evolverOff=off, child=child)

    def _release(self, holder: object, vanished: bool) -> None:
        with self._holding:
            for session, holders in list(self._holders.items()):
                holders.discard(holder)
                if not holders:
                    self._events.add(session, "session_end", vanished=vanished or None)

    def record(self) -> None:
        """Write the lines that are due, also those of sessions whose server was killed."""
        with self._recording:
            state = self._events.state(SESSIONS)
            abandoned = [name for name, tally in state.get("open", {}).items() if _is_abandoned(tally)]
            with self._holding:
                for session in abandoned:
                    if session not in self._holders:
                        self._events.add(session, "session_end", vanished=True, late=True)
            if abandoned:
                state = self._events.state(SESSIONS)
            if ended := state.get("ended"):
                if not self.evolver.is_disabled:
                    self.evolver.record([from_tally(tally, self._root) for tally in ended])
                self._events.add("", "sessions_recorded", upto=ended[-1]["id"])
                self._events.store()

    def close(self) -> None:
        self._background.close()
        with self._holding:
            for session in list(self._holders):
                self._events.add(session, "session_end")
        self._record_quietly()

    def _take(self, event: Event) -> None:
        if event.name == "session_end":
            with self._holding:
                self._holders.pop(event.session, None)
            self._background.wake()

    def _record_quietly(self) -> None:
        try:
            self.record()
        except Refusal as refusal:
            logging.warning("The evolver will try again when the next session ends: %s", refusal.message)


def _is_abandoned(tally: State) -> bool:
    if "server" not in tally:
        return "started" in tally and time.time() - tally["last"] > _ABANDONED_SECONDS
    pid, held_at = tally["server"]
    if pid == os.getpid():
        # Only if it has no holder, which the caller knows. Then an earlier server had the same pid.
        return True
    from ...base.system.processes.process import living_process  # psutil is slow to import.

    server = living_process(pid)
    return server is None or server.started > held_at + _CLOCK_SLACK_SECONDS
