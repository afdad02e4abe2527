"""The workers that index and search files, which would otherwise hold the interpreter's lock."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from ...base.errors import Cancelled
from ...base.system.resources import usable_cores
from ...base.system.workers.pool import WorkerPool
from ...base.system.workers.worker import Setup, WorkerFailed
from ...base.waiting import block_until

T = TypeVar("T")

_IDLE_SECONDS = 20
_GRACE_SECONDS = 0.5


class SearchWorkers(WorkerPool):
    """Spreads calls over the cores. If a worker fails, the server makes the call itself, so none may parse."""

    def __init__(self, root: str) -> None:
        # Reads and edits come first.
        super().__init__(root, Setup(niceness=2), max_workers=min(usable_cores(), 8), idle_seconds=_IDLE_SECONDS)
        self._threads = ThreadPoolExecutor(self.max_workers, "worker")
        self._warming: list[Future[object]] = []

    @property
    def are_warm(self) -> bool:
        return any(worker.has_answered for worker in self.workers)

    def warm_up(self, function: Callable[..., object], *arguments: object) -> None:
        if not self.workers and all(future.done() for future in self._warming):
            self._warming = [
                self._threads.submit(self._run, function, arguments, lambda: None) for _ in range(self.max_workers)
            ]

    def call(self, check: Callable[[], None], function: Callable[..., T], *arguments: object) -> T:
        ((_, result),) = self.map(function, [arguments], check)
        return result

    def map(
        self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]], check: Callable[[], None]
    ) -> Generator[tuple[tuple[Any, ...], T]]:
        """Each call's arguments and result, in order. `check` is called while waiting, and stops it by raising."""
        running: deque[tuple[tuple[Any, ...], Future[T]]] = deque()
        remaining = iter(calls)
        deadline = math.inf

        def stop_if_abandoned() -> None:
            """One slow regex that nobody waits for must not keep a worker from every other search."""
            if time.monotonic() > deadline:
                raise Cancelled

        try:
            while True:
                while len(running) < 3 * self.max_workers and (arguments := next(remaining, None)):
                    running.append((arguments, self._threads.submit(self._run, function, arguments, stop_if_abandoned)))
                if not running:
                    return
                check()
                block_until(lambda seconds: wait([running[0][1]], seconds).done, check)
                result = running[0][1].result()
                yield running.popleft()[0], result
        finally:
            deadline = time.monotonic() + _GRACE_SECONDS
            for _, future in running:
                future.cancel()

    def _run(self, function: Callable[..., T], arguments: tuple[Any, ...], waiting: Callable[[], None]) -> T:
        try:
            with self.borrowed(waiting) as worker:
                return worker.call(function, arguments, waiting)
        except WorkerFailed as failure:
            if self.is_closed:
                raise Cancelled from None
            logging.warning("A search worker failed (%s), so the server does its work.", failure)
        return function(*arguments)
