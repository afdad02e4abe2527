"""What all connections of one server process share. Everything here belongs to the event loop's thread."""

import asyncio
import gc
import logging
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Protocol

from ...base.errors import Refusal
from ...base.system.resources import allow_descriptors, keep_heap_small
from ...handlers.dispatch import handler_of
from ...handlers.params import define_params
from ...handlers.tools.table import TOOLS
from ...workspace.commit.change import Commit
from ...workspace.state.abandoned import remove_stale_caches
from ...workspace.state.events import Event
from ...workspace.state.search_path import leave_workspace_off_path
from .wiring import build_services

_STORING_SECONDS = 0.1
_DESCRIPTORS = 8192


class Client(Protocol):
    """A connection, as the host sees it."""

    @property
    def client_name(self) -> str: ...
    def tell_commit(self, commit: Commit) -> None: ...
    def tell_event(self, event: Event) -> None: ...
    def tell_progress(self, title: str, done: int, total: int) -> None: ...
    async def close(self) -> None: ...


class Host:
    """The services, worker threads and list of clients of one server process."""

    def __init__(self, root: str) -> None:
        _tune_process()
        leave_workspace_off_path(root)
        self.loop = asyncio.get_running_loop()
        self.stopping = asyncio.Event()
        self.clients: list[Client] = []
        # Two pools, so that any number of slow queries leaves threads for reads and edits.
        self.ordered_threads = ThreadPoolExecutor(64, "ordered")
        self.query_threads = ThreadPoolExecutor(32, "query")
        self._storing: asyncio.TimerHandle | None = None
        self._cleanup = ExitStack()
        self.services = build_services(root, self._client_names, self._broadcast_progress, self._cleanup)
        self.services.workspace.commit_listeners.append(self._broadcast_commit)
        self.services.workspace.events.listeners.append(self._broadcast_event)
        define_params()
        self._last_departure = time.monotonic()

    def finish_loading(self) -> None:
        for tool in TOOLS:
            if tool.group == "core":
                handler_of(tool.function)
        # The imports' objects never die, and scanning them would stall a request now and then.
        gc.freeze()
        gc.enable()
        self.query_threads.submit(remove_stale_caches, self.services.workspace.cache_folder)
        # Loading is not idling: the client that started this server is still in the socket's queue.
        self._last_departure = time.monotonic()

    @property
    def idle_seconds(self) -> float:
        if not self.clients and self.services.jobs.are_running():
            self._last_departure = time.monotonic()
        return 0 if self.clients else time.monotonic() - self._last_departure

    def leave(self, client: Client) -> None:
        if client in self.clients:
            self.clients.remove(client)
            self._last_departure = time.monotonic()

    def store_soon(self) -> None:
        if self._storing is None and not self.stopping.is_set():
            self._storing = self.loop.call_later(_STORING_SECONDS, self._start_storing)

    async def close(self) -> None:
        self.stopping.set()
        await asyncio.gather(*(client.close() for client in list(self.clients)))
        if self._storing:
            self._storing.cancel()
        await asyncio.to_thread(self._close_services)

    def _close_services(self) -> None:
        self.ordered_threads.shutdown()
        self.query_threads.shutdown(wait=False, cancel_futures=True)
        # A commit under way ends whole; one that starts later finds the state file closed.
        with suppress(Refusal):
            self._cleanup.close()

    def _start_storing(self) -> None:
        self._storing = None
        self.ordered_threads.submit(self._store)

    def _store(self) -> None:
        try:
            self.services.workspace.store_behind()
        except Refusal as refusal:
            logging.warning("Seen lines and events were not stored: %s", refusal.message)

    def _client_names(self) -> list[str]:
        return [client.client_name for client in list(self.clients)]

    def _broadcast_commit(self, commit: Commit) -> None:
        for client in list(self.clients):
            client.tell_commit(commit)

    def _broadcast_event(self, event: Event) -> None:
        for client in list(self.clients):
            client.tell_event(event)

    def _broadcast_progress(self, title: str, done: int, total: int) -> None:
        for client in list(self.clients):
            client.tell_progress(title, done, total)


def _tune_process() -> None:
    # Before any thread starts. One that came first would make a second arena, which half of all threads then share.
    keep_heap_small()
    # pygls logs a traceback for every error that it answers, which are the client's and not ours.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    # A busy thread keeps the interpreter this long, and a request changes threads several times.
    sys.setswitchinterval(0.0005)
    allow_descriptors(_DESCRIPTORS)
