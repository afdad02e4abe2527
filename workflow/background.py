"""Work that no request waits for."""

import logging
import math
import threading
import time
from collections.abc import Callable

_CLOSING_SECONDS = 5


class Background:
    """A thread that runs `work`, once for any number of wakings. It starts with the first."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self.closing = threading.Event()
        self._work = work
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._changed = threading.Condition()
        self._due = math.inf

    def wake(self, seconds: float = 0) -> None:
        with self._changed:
            if (due := time.monotonic() + seconds) < self._due and not self.closing.is_set():
                self._due = due
                self._changed.notify()
                if self._thread.ident is None:
                    self._thread.start()

    def close(self) -> None:
        with self._changed:
            self.closing.set()
            self._changed.notify()
        if self._thread.is_alive():
            self._thread.join(_CLOSING_SECONDS)

    def _run(self) -> None:
        while self._wait():
            try:
                self._work()
            except Exception:  # This is the work's request boundary.
                logging.exception("%s failed", self._thread.name)

    def _wait(self) -> bool:
        with self._changed:
            while not self.closing.is_set() and (left := self._due - time.monotonic()) > 0:
                self._changed.wait(min(left, threading.TIMEOUT_MAX))
            self._due = math.inf
            return not self.closing.is_set()
