"""The files that wait to be read, and the order in which they are. Safe to call from any thread."""

import threading
import time
from collections.abc import Callable, Collection, Iterable
from itertools import chain, islice

from ...base.errors import Cancelled

_QUIET_SECONDS = 1.0
# More than these are read without waiting for changes to die down.
_FEW = 200
_BATCH_FILES, _BATCH_BYTES = 100, 2**18
# A tree takes some thirty times its text's size, so such files are read one at a time.
_HUGE_BYTES = 2**20


class Backlog:
    """The files whose entries are out of date.

    Each has the moment of the oldest change that its entry lacks. Moments count changes.
    """

    def __init__(self, size_of: Callable[[str], int]) -> None:
        self.now = 0
        self._size_of = size_of
        self._changed = threading.Condition()
        self._waiting: dict[str, int] = {}
        self._under_way: dict[str, int] = {}
        self._urgent: dict[str, None] = {}
        self._last_change = 0.0
        self._is_paused = self._is_closed = False

    def __len__(self) -> int:
        return len(self._waiting) + len(self._under_way)

    def add(self, names: Iterable[str], *, since_ever: bool = False) -> None:
        with self._changed:
            self.now += 1
            for name in names:
                self._waiting[name] = 0 if since_ever else self._waiting.get(name, self.now)
            self._last_change = time.monotonic()
            self._changed.notify_all()

    def due(self, moment: int) -> set[str]:
        """The files whose entries lack a change that was made by then."""
        with self._changed:
            return {name for name, since in chain(self._waiting.items(), self._under_way.items()) if since <= moment}

    def changed_lately(self) -> list[str]:
        """Those that were not yet waiting when the index was opened."""
        with self._changed:
            return [name for name, since in self._waiting.items() if since]

    def first(self, count: int) -> list[str]:
        with self._changed:
            return list(islice(chain(self._under_way, self._waiting), count))

    def hurry(self, names: Collection[str]) -> None:
        """They go before all others, and keep their order among themselves."""
        with self._changed:
            self._urgent = dict.fromkeys(chain(filter(names.__contains__, self._waiting), self._urgent))
            self._changed.notify_all()

    def wait_for(self, names: set[str], moment: int, seconds: float) -> bool:
        """Until none of them is due. Those that no longer are, are taken out of the set."""

        def is_done() -> bool:
            lacking = (self._waiting, self._under_way)
            names.difference_update(
                [name for name in names if all(each.get(name, moment + 1) > moment for each in lacking)]
            )
            return not names or self._is_paused or self._is_closed

        with self._changed:
            return self._changed.wait_for(is_done, seconds)

    def take(self) -> list[str]:
        """The next batch, as soon as there is one. Pass it to `finish` afterwards."""
        with self._changed:
            while not self._is_closed:
                left = self._last_change + _QUIET_SECONDS - time.monotonic() if len(self._waiting) <= _FEW else 0
                if not self._is_paused and (batch := self._next(takes_any=left <= 0)):
                    return batch
                self._changed.wait(left if left > 0 else None)
        raise Cancelled

    def finish(self, batch: Collection[str], *, is_stored: bool) -> None:
        with self._changed:
            for name in batch:
                since = self._under_way.pop(name)
                if not is_stored:
                    self._waiting[name] = min(since, self._waiting.get(name, since))
            self._changed.notify_all()

    def pause(self, is_paused: bool) -> None:
        with self._changed:
            self._is_paused = is_paused
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _next(self, takes_any: bool) -> list[str]:
        batch: list[str] = []
        size = 0
        # One that is being read waits for that to end, or the older text might be stored last.
        free = (name for name in self._urgent or (self._waiting if takes_any else ()) if name not in self._under_way)
        if any(map(self._is_huge, self._under_way)):
            free = (name for name in free if not self._is_huge(name))
        for name in islice(free, _BATCH_FILES):
            batch.append(name)
            if (size := size + self._size_of(name)) > _BATCH_BYTES:
                break
        for name in batch:
            self._under_way[name] = self._waiting.pop(name)
            self._urgent.pop(name, None)
        return batch

    def _is_huge(self, name: str) -> bool:
        return self._size_of(name) > _HUGE_BYTES
