"""One commit at a time in a workspace, across threads and across servers."""

import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager

from ...base.errors import Refusal
from ...base.system.locks import FileLock
from ...base.waiting import wait_until

_WAIT_SECONDS = 120


class CommitLock:
    """The lock that lets one commit run at a time, across threads and servers.

    It is on the root folder itself, which needs no file and holds whatever PILLION_HOME each server has.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._threads = threading.Lock()

    @property
    def is_held_here(self) -> bool:
        return self._threads.locked()

    @contextmanager
    def held(self, while_waiting: Callable[[], None]) -> Generator[None]:
        with self._threads, self._root_folder() as try_to_take:
            if not wait_until(try_to_take, _WAIT_SECONDS, every=0.001, while_waiting=while_waiting):
                raise Refusal(
                    "conflict",
                    f"Another process has held the lock on {self._root} for {_WAIT_SECONDS} s. "
                    "Nothing was changed. Resume or end that process, then try again.",
                )
            yield

    def run_if_free(self, action: Callable[[], None]) -> None:
        if self._threads.acquire(blocking=False):
            try:
                with self._root_folder() as try_to_take:
                    if try_to_take():
                        action()
            finally:
                self._threads.release()

    @contextmanager
    def _root_folder(self) -> Generator[Callable[[], bool]]:
        try:
            lock = FileLock(self._root, is_folder=True)
        except OSError as error:
            raise Refusal("io", f"Cannot open the workspace {self._root}: {error.strerror}.") from None

        def try_to_take() -> bool:
            try:
                return lock.try_to_take()
            except OSError as error:
                raise Refusal("io", f"Cannot lock the workspace {self._root}: {error.strerror}.") from None

        try:
            yield try_to_take
        finally:
            lock.release()
