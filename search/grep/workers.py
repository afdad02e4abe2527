"""What a search runs on, besides its request's own thread."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ...base.errors import Cancelled
from ...base.system.workers.pool import WorkerPool
from ...base.system.workers.worker import Setup, WorkerFailed
from ...indexers.content.threads import THREADS

T = TypeVar("T")

_IDLE_SECONDS = 20


class SearchWorkers(WorkerPool):
    """Threads for a long scan, and processes for a regex on a huge line: RE2 cannot be interrupted, but they can."""

    def __init__(self, root: str) -> None:
        # Reads and edits come first.
        super().__init__(root, Setup(niceness=2), max_workers=THREADS, idle_seconds=_IDLE_SECONDS)
        self.threads = ThreadPoolExecutor(THREADS, "scan")

    def call(self, check: Callable[[], None], function: Callable[..., T], *arguments: object) -> T:
        """In a process. `check` is called while waiting, and ends it by raising."""
        try:
            with self.borrowed(check) as worker:
                return worker.call(function, arguments, check)
        except WorkerFailed as failure:
            if self.is_closed:
                raise Cancelled from None
            logging.warning("A search worker failed (%s), so the server does its work.", failure)
        return function(*arguments)
