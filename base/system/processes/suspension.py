"""Telling a daemon that is suspended, as by SIGSTOP or a debugger, from one that is only busy."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .process import Process

# How long a front end waits in silence between two looks at the daemon.
LOOK_SECONDS = 0.5


def record_pid(lock: int) -> None:
    """In the lifetime lock. The socket's peer would name the client that bound it."""
    with suppress(OSError):  # On a full disk, reads and searches still work.
        os.ftruncate(lock, 0)
        os.pwrite(lock, b"%d\n" % os.getpid(), 0)


class Suspension:
    """The state of the process that holds a lifetime lock."""

    def __init__(self, lock_path: str) -> None:
        self._lock_path = lock_path
        # The pid and its processor time, if it was stopped at the last look.
        self._last: tuple[int, float | None] | None = None

    def holder(self) -> "Process | None":
        """The daemon, if it is a process of this system."""
        from .process import living_process  # psutil is slow to import, and most commands never look.

        with suppress(OSError, ValueError), open(self._lock_path, "rb") as file:
            daemon = living_process(int(file.read()))
            # The pid may be a dead daemon's, or from another namespace, and mean another process here.
            if daemon and daemon.has_open(os.path.realpath(self._lock_path)):
                return daemon
        return None

    def look(self) -> "Process | None":
        """The daemon, if it is stopped and has not run since the last look. A tracer stops it only for moments."""
        before, self._last = self._last, None
        if (daemon := self.holder()) and daemon.is_stopped:
            self._last = daemon.pid, daemon.processor_seconds
            return daemon if self._last == before else None
        return None
