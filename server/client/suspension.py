"""Telling a daemon that is suspended, as by SIGSTOP or a debugger, from one that is only busy."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

# How long a front end waits in silence between two looks at the daemon.
LOOK_SECONDS = 0.5


def record_pid(lock: int) -> None:
    """In the lifetime lock. The socket's peer would name the client that bound it."""
    with suppress(OSError):  # On a full disk, reads and searches still work.
        os.ftruncate(lock, 0)
        os.pwrite(lock, b"%d\n" % os.getpid(), 0)


class Suspension:
    """Looks at the process that holds a lifetime lock."""

    def __init__(self, lock_path: str) -> None:
        self._lock_path = lock_path
        # The pid and its processor time, if it was stopped at the last look.
        self._last: tuple[int, float] | None = None

    def holder(self) -> "psutil.Process | None":
        """The daemon, if it is a process of this system."""
        import psutil  # It is slow to import, and most commands are answered before the first look.

        with suppress(OSError, ValueError, psutil.Error):
            with open(self._lock_path, "rb") as file:
                daemon = psutil.Process(int(file.read()))
            # The pid may be a dead daemon's, or from another namespace, and mean another process here.
            if os.path.realpath(self._lock_path) in (each.path for each in daemon.open_files()):
                return daemon
        return None

    def look(self) -> "psutil.Process | None":
        """The daemon, if it is stopped and has not run since the last look. A tracer stops it only for moments."""
        import psutil

        before, self._last = self._last, None
        with suppress(OSError, psutil.Error):
            if (daemon := self.holder()) and daemon.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP):
                self._last = daemon.pid, sum(daemon.cpu_times()[:2])
                return daemon if self._last == before else None
        return None
