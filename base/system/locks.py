"""Taking turns by a lock file, against other threads and processes alike."""

import fcntl
import os
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress

_POLLING_SECONDS = 0.005


@contextmanager
def locked(path: str, while_waiting: Callable[[], None]) -> Generator[None]:
    """`while_waiting` raises to give up."""
    # NFS locks only a file that is open for writing.
    with open(os.open(path, os.O_CREAT | os.O_RDWR, 0o600)) as file:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            while_waiting()
            time.sleep(_POLLING_SECONDS)
        try:
            yield
        finally:
            # A child that is between fork and exec shares the descriptor.
            fcntl.flock(file, fcntl.LOCK_UN)
