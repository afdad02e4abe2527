"""The servers that all clients share: started on first use, capped, stopped when idle, restarted within bounds."""

import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager

from attrs import Factory, define
from cachetools import FIFOCache

from ...base.errors import Cancelled, Refusal
from ...base.system.files import signature
from ...base.waiting import Timeout
from ...workspace.settings.files import SettingsFiles
from ..detection.detection import Launch
from .process import ServerFailed
from .server import Server

MAX_FAILURES = 3
FAILURE_WINDOW_SECONDS = 180
_MAX_RECORDS = 256
_MAX_SLEEP_SECONDS = 5.0


@define(eq=False)
class _Slot:
    """A server in the pool, with its users."""

    server: Server
    users: int = 0
    used: float = Factory(time.monotonic)
    # No new user gets it. It counts against the cap until its process is gone.
    retired: bool = False
    stopping: bool = False


@define
class Failures:
    """The recent failures of one launch."""

    launch: Launch
    # Replacing the program, like changing its settings, earns it a new chance.
    executable: object
    times: list[float] = Factory(list[float])
    cause: str = ""
    at_start: bool = False

    @property
    def recent(self) -> list[float]:
        return [each for each in self.times if each > time.monotonic() - FAILURE_WINDOW_SECONDS]


class Pool:
    """The running servers, which requests lease.

    `_changed` guards the slots and the failures. It is never held while waiting for a server.
    """

    def __init__(self, settings: SettingsFiles) -> None:
        self._settings = settings
        self._changed = threading.Condition()
        self._slots: list[_Slot] = []
        self._failures = FIFOCache[object, Failures](_MAX_RECORDS)
        self._closed = False
        self._is_maintained = False

    @property
    def servers(self) -> list[Server]:
        return [slot.server for slot in list(self._slots) if not slot.server.process.failure]

    @property
    def failures(self) -> list[Failures]:
        with self._changed:
            self._remove_failed()
            return [record for record in self._failures.values() if record.recent]

    def running(self, launches: Sequence[Launch]) -> Server | None:
        """The server that a lease would give at once, if any. Refuses if none may be started either."""
        with self._changed:
            slot = self._current(self._usable(launches)[0])
            return slot.server if slot and slot.server.has_started else None

    @contextmanager
    def lease(
        self, launches: Sequence[Launch], start: Callable[[Launch], Server], timeout: Timeout
    ) -> Generator[Server]:
        """The first of `launches` that starts."""
        with self._changed:
            usable = self._usable(launches)
        causes: list[str] = []
        for launch in usable:
            slot = None
            try:
                try:
                    slot = self._take(launch, start, timeout)
                    slot.server.await_start(timeout)
                except ServerFailed as failure:
                    causes.append(failure.message)
                    continue
                slot.server.forget_places()
                yield slot.server
                return
            finally:
                if slot:
                    self._release(slot)
        install = f" To install it: {usable[0].kind.install}" if usable[0].kind.install else ""
        raise ServerFailed(f"{' '.join(causes)} `pillion doctor` checks the servers.{install}")

    def close(self) -> None:
        with self._changed:
            self._closed = True
            stoppers = [threading.Thread(target=slot.server.stop) for slot in self._slots]
            self._changed.notify_all()
        for stopper in stoppers:
            stopper.start()
        for stopper in stoppers:
            stopper.join()

    def _usable(self, launches: Sequence[Launch]) -> list[Launch]:
        self._remove_failed()
        records = [(launch, self._record(launch)) for launch in launches]
        allowed = [(launch, record) for launch, record in records if not record or len(record.recent) < MAX_FAILURES]
        if not allowed:
            record = records[0][1]
            assert record
            pause = record.recent[0] + FAILURE_WINDOW_SECONDS - time.monotonic()
            raise ServerFailed(f"{record.cause} After {MAX_FAILURES} failures it is not restarted for {pause:.0f} s.")
        # One that runs stays in use, and one that would not start goes last.
        allowed.sort(key=lambda pair: bool(pair[1] and pair[1].at_start and not self._current(pair[0])))
        return [launch for launch, _ in allowed]

    def _record(self, launch: Launch) -> Failures | None:
        record = self._failures.get(launch.key)
        return (
            record if record and (record.launch, record.executable) == (launch, signature(launch.executable)) else None
        )

    def _current(self, launch: Launch) -> _Slot | None:
        for slot in self._slots:
            if not slot.retired and slot.server.launch.key == launch.key:
                slot.retired = slot.server.launch != launch or slot.server.is_outdated
                if not slot.retired:
                    return slot
        return None

    def _take(self, launch: Launch, start: Callable[[Launch], Server], timeout: Timeout) -> _Slot:
        taken: list[_Slot] = []

        def attempt(seconds: float) -> bool:
            with self._changed:
                if self._closed:
                    raise Cancelled
                self._remove_failed()
                slot = self._current(launch)
                if slot is None and self._make_room():
                    slot = self._start(launch, start)
                if slot is None:
                    self._changed.wait(seconds)
                    return False
                slot.users += 1
                taken.append(slot)
                return True

        if not timeout.until(attempt):
            limit = self._settings.current.lsp.max_servers
            raise Refusal("limit", f"All {limit} language servers are in use. Try again, or raise `[lsp] max_servers`.")
        return taken[0]

    def _start(self, launch: Launch, start: Callable[[Launch], Server]) -> _Slot:
        try:
            self._slots.append(_Slot(start(launch)))
        except ServerFailed as failure:
            self._count_failure(launch, failure.message, at_start=True)
            raise
        if not self._is_maintained:
            self._is_maintained = True
            threading.Thread(target=self._maintain, name="server pool", daemon=True).start()
        return self._slots[-1]

    def _make_room(self) -> bool:
        limit = self._settings.current.lsp.max_servers
        self._shrink_to(limit - 1)
        return len(self._slots) < limit

    def _shrink_to(self, count: int) -> None:
        staying = [slot for slot in self._slots if not slot.stopping]
        unused = sorted((slot for slot in staying if not slot.users), key=lambda slot: (not slot.retired, slot.used))
        for rank, slot in enumerate(unused):
            if slot.retired or rank < len(staying) - count:
                self._stop(slot)

    def _release(self, slot: _Slot) -> None:
        with self._changed:
            slot.users -= 1
            slot.used = time.monotonic()
            if slot.retired and not slot.users:
                self._stop(slot)

    def _stop(self, slot: _Slot) -> None:
        def stop() -> None:
            slot.server.stop()
            with self._changed:
                self._slots.remove(slot)
                self._changed.notify_all()

        if not slot.stopping:
            slot.retired = slot.stopping = True
            threading.Thread(target=stop, name="server stop", daemon=True).start()

    def _remove_failed(self) -> None:
        for slot in self._slots:
            if (cause := slot.server.process.failure) and not slot.stopping:
                self._count_failure(slot.server.launch, cause, not slot.server.has_started)
                self._stop(slot)

    def _count_failure(self, launch: Launch, cause: str, at_start: bool) -> None:
        record = self._failures[launch.key] = self._record(launch) or Failures(launch, signature(launch.executable))
        record.times, record.cause, record.at_start = [*record.recent, time.monotonic()], cause, at_start

    def _maintain(self) -> None:
        with self._changed:
            while self._slots and not self._closed:
                lsp = self._settings.current.lsp
                self._remove_failed()
                self._shrink_to(lsp.max_servers if lsp.enabled else 0)
                for slot in self._slots:
                    if not slot.users and time.monotonic() - slot.used >= lsp.idle_seconds:
                        self._stop(slot)
                self._changed.wait(min(_MAX_SLEEP_SECONDS, lsp.idle_seconds / 4))
            self._is_maintained = False
