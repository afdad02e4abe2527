"""Which sessions are live: their agent is connected, or commands have lately done more in them than read."""

import threading
import time

from cachetools import TTLCache

from ..workspace.requests import Request, Subscriptions
from ..workspace.state.events import Event, EventLog
from ..workspace.state.sessions import MAX_SESSIONS

_COMMAND_SECONDS = 15 * 60


class Presence:
    """The live sessions of this server. After a restart each is live again from its next request."""

    def __init__(self, events: EventLog, subscriptions: Subscriptions) -> None:
        self._lock = threading.Lock()
        # The session of each agent's connection.
        self._agents: dict[object, str] = {}
        self._commanded = TTLCache[str, None](MAX_SESSIONS, _COMMAND_SECONDS, time.monotonic)
        events.listeners.append(self._take_event)
        subscriptions.request_began.append(self._take_request)
        subscriptions.client_left.append(self._take_departure)

    def live(self) -> set[str]:
        with self._lock:
            return {*self._agents.values(), *self._commanded}

    def has_agent(self, session: str) -> bool:
        with self._lock:
            return session in self._agents.values()

    def _take_request(self, request: Request) -> None:
        session = request.call.session.conversation
        with self._lock:
            if request.agent is not None:
                self._agents[request.agent] = session
            elif request.is_work and not request.only_reads:
                self._commanded[session] = None

    def _take_departure(self, client: object, _vanished: bool) -> None:
        with self._lock:
            # Its shell's commands end with it.
            self._commanded.pop(self._agents.pop(client, ""), None)

    def _take_event(self, event: Event) -> None:
        if event.name == "session_end" and event.data.get("reported"):
            with self._lock:
                self._commanded.pop(event.session, None)
                self._agents = {agent: session for agent, session in self._agents.items() if session != event.session}
