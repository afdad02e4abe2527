"""Keeping steady edits from starving a slow change, without making edits of other files wait for it."""

import threading
from collections.abc import Callable, Iterable, Set

from ...base.waiting import block_until


class Reservations:
    """The files that overtaken requests need unchanged for their next attempt. Safe to call from any thread.

    A request gives way only to reservations that are older than its own, so two never wait for each other.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        # The oldest comes first.
        self._by_request: dict[object, set[str]] = {}

    def add(self, request: object, paths: Iterable[str]) -> None:
        with self._changed:
            self._by_request.setdefault(request, set()).update(paths)

    def release(self, request: object) -> None:
        with self._changed:
            self._by_request.pop(request, None)
            self._changed.notify_all()

    def allow(self, request: object, paths: Set[str]) -> bool:
        with self._changed:
            for holder, reserved in self._by_request.items():
                if holder is request:
                    break
                if not reserved.isdisjoint(paths):
                    return False
            return True

    def wait_for(self, request: object, paths: Set[str], while_waiting: Callable[[], None]) -> None:
        """Until they are allowed. `while_waiting` raises to give up."""

        def attempt(seconds: float) -> bool:
            with self._changed:
                return self._changed.wait_for(lambda: self.allow(request, paths), seconds)

        block_until(attempt, while_waiting)
