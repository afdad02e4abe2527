"""One commit at a time in a workspace, across threads and across servers."""

import fcntl
import os
import threading
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress

from ...base.errors import Refusal

_WAIT_SECONDS = 120


class CommitLock:
    """Locks the root folder itself, which needs no file and holds whatever PILLION_HOME each server has."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._threads = threading.Lock()

    @property
    def is_held_here(self) -> bool:
        return self._threads.locked()

    @contextmanager
    def held(self, while_waiting: Callable[[], None]) -> Generator[None]:
        deadline = time.monotonic() + _WAIT_SECONDS
        with self._threads, self._root_folder() as descriptor:
            while not self._try_lock(descriptor):
                while_waiting()
                if time.monotonic() > deadline:
                    raise Refusal(
                        "conflict",
                        f"Another process has held the lock on {self._root} for {_WAIT_SECONDS} s. "
                        "Nothing was changed. Resume or end that process, then try again.",
                    )
                time.sleep(0.001)
            yield

    def run_if_free(self, action: Callable[[], None]) -> None:
        if self._threads.acquire(blocking=False):
            try:
                with self._root_folder() as descriptor:
                    if self._try_lock(descriptor):
                        action()
            finally:
                self._threads.release()

    @contextmanager
    def _root_folder(self) -> Generator[int]:
        try:
            descriptor = os.open(self._root, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            raise Refusal("io", f"Cannot open the workspace {self._root}: {error.strerror}.") from None
        try:
            yield descriptor
        finally:
            # A child that is just being started shares the descriptor, so closing alone might not unlock.
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)

    def _try_lock(self, descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError as error:
            raise Refusal("io", f"Cannot lock the workspace {self._root}: {error.strerror}.") from None
        return True
