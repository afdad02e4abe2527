"""Locks on a file or a folder, against other threads and processes alike. One ends with its holder."""

import fcntl
import os
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress

from ..waiting import wait_until


class FileLock:
    """An exclusive lock, not yet taken. A file is created if it is missing, and a folder must exist."""

    def __init__(self, path: str, *, is_folder: bool = False) -> None:
        # NFS locks only a file that is open for writing.
        flags = os.O_RDONLY | os.O_DIRECTORY if is_folder else os.O_CREAT | os.O_RDWR
        self.descriptor = os.open(path, flags, 0o600)

    def try_to_take(self) -> bool:
        try:
            fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def release(self) -> None:
        # A child that is just being started shares the descriptor, so closing alone might not unlock.
        with suppress(OSError):
            fcntl.flock(self.descriptor, fcntl.LOCK_UN)
        self.close()

    def close(self) -> None:
        """The lock stays with any process that was handed the descriptor."""
        os.close(self.descriptor)


def try_lock(path: str) -> FileLock | None:
    """The lock on that file, taken, or None if another holds it."""
    lock = FileLock(path)
    is_taken = False
    try:
        is_taken = lock.try_to_take()
    finally:
        if not is_taken:
            lock.close()
    return lock if is_taken else None


def is_locked(path: str) -> bool:
    if lock := try_lock(path):
        lock.release()
    return lock is None


@contextmanager
def locked(path: str, while_waiting: Callable[[], None] = lambda: None, *, is_folder: bool = False) -> Generator[None]:
    """`while_waiting` raises to give up."""
    lock = FileLock(path, is_folder=is_folder)
    try:
        wait_until(lock.try_to_take, while_waiting=while_waiting)
        yield
    finally:
        lock.release()
