"""A bounded set of worker processes. They start on demand, and end when idle.

`ProcessPoolExecutor` cannot kill one worker or choose one, and its processes would outlive a killed server.
"""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress

from ...waiting import SLICE_SECONDS
from .worker import Setup, Worker, WorkerFailed


class WorkerPool:
    """A bounded set of workers, each lent to one thread at a time.

    A thread waits up to `timeout` seconds for a busy worker before it takes or starts another.
    """

    def __init__(self, root: str, setup: Setup, *, max_workers: int, idle_seconds: float, timeout: float = 0) -> None:
        self.max_workers = max_workers
        self._root = root
        self._setup = setup
        self._idle_seconds = idle_seconds
        self._timeout = timeout
        self._changed = threading.Condition(threading.Lock())
        # Each has the time since when it has been so, and the latest comes last.
        self._idle: dict[Worker, float] = {}
        self._busy: dict[Worker, float] = {}
        self._is_watched = False
        self._closed = threading.Event()

    def __len__(self) -> int:
        return len(self.workers)

    @property
    def workers(self) -> list[Worker]:
        with self._changed:
            return [*self._idle, *self._busy]

    @property
    def is_closed(self) -> bool:
        return self._closed.is_set()

    def start_one(self) -> None:
        """Unless there is one already. It does not wait for the process to be ready."""
        with self._changed, suppress(WorkerFailed):
            if not self._idle and not self._busy:
                self._idle[self._start()] = time.monotonic()

    @contextmanager
    def borrowed(self, waiting: Callable[[], None], merit: Callable[[Worker], int] = lambda _: 0) -> Generator[Worker]:
        """A worker of the highest merit, unless those stay busy. `waiting` is called while every worker is."""
        asked = time.monotonic()
        while (worker := self._take(merit, asked)) is None:
            waiting()
        try:
            yield worker
        finally:
            with self._changed:
                del self._busy[worker]
                self._idle[worker] = time.monotonic()
                self._drop_dead()
                self._changed.notify_all()

    def release(self) -> None:
        """Ends the workers that have nothing to do."""
        self._end_idle(time.monotonic())

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            for worker in self._busy:
                worker.kill()
        self.release()

    def _take(self, merit: Callable[[Worker], int], asked: float) -> Worker | None:
        with self._changed:
            while True:
                self._drop_dead()
                worker = max(reversed(self._idle), key=merit, default=None)
                better = [since for each, since in self._busy.items() if not worker or merit(each) > merit(worker)]
                # One that has been busy for long is likely to stay so.
                left = min(asked, max(better)) + self._timeout - time.monotonic() if better else 0
                if left <= 0:
                    break
                self._changed.wait(left)
            if worker:
                del self._idle[worker]
            elif len(self._busy) < self.max_workers:
                worker = self._start()
            else:
                self._changed.wait(SLICE_SECONDS)
                return None
            self._busy[worker] = time.monotonic()
            return worker

    def _start(self) -> Worker:
        if self.is_closed:
            raise WorkerFailed("outside", "the server is stopping")
        try:
            worker = Worker(self._root, self._setup)
        except OSError as error:
            raise WorkerFailed("outside", f"it could not be started: {error.strerror}") from None
        if not self._is_watched:
            threading.Thread(target=self._watch, name="idle workers", daemon=True).start()
            self._is_watched = True
        return worker

    def _drop_dead(self) -> None:
        for worker in [each for each in self._idle if not each.is_alive]:
            del self._idle[worker]
            worker.close()

    def _end_idle(self, since: float) -> None:
        with self._changed:
            ended = [worker for worker, returned in self._idle.items() if returned <= since]
            for worker in ended:
                del self._idle[worker]
        for worker in ended:
            worker.close()

    def _watch(self) -> None:
        while not self._closed.wait(self._idle_seconds / 4):
            self._end_idle(time.monotonic() - self._idle_seconds)
            with self._changed:
                if not self._idle and not self._busy:
                    self._is_watched = False
                    return
