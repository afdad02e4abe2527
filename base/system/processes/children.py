"""Starting processes: children that cannot outlive this one, and detached ones that are meant to."""

import ctypes
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

# It is told a last argument, and waits on its pipe, which closes however we end. A second line calls it off.
_GUARD = ("/bin/sh", "-c", 'read last && { read _ || exec "$@" "$last"; }', "guard")
_KILL_GROUP = ("/bin/sh", "-c", 'kill -s KILL -- "-$0" 2>/dev/null')
_PR_SET_CHILD_SUBREAPER = 36

Stream = int | IO[Any]


class Watchdog:
    """A process that runs a command should this one die, even by SIGKILL, between `arm` and `call_off`."""

    def __init__(self, command: Sequence[str]) -> None:
        self._process = subprocess.Popen(
            [*_GUARD, *command], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, cwd="/", process_group=0, bufsize=0
        )
        # It leads a process group of this number.
        self.pid = self._process.pid
        self._is_armed = False

    def arm(self, last_argument: str) -> None:
        assert self._process.stdin
        self._process.stdin.write(f"{last_argument}\n".encode())
        self._is_armed = True

    def call_off(self) -> None:
        self._process.communicate(b"\n" if self._is_armed else None)


class ProcessGroup:
    """A child, and whatever it starts in its group. All are killed if this process dies before `close`.

    The guard leads the group, so the child is covered from its first moment and the group's number cannot be reused.
    With `own_session` the child has no terminal, and leads the group itself.
    """

    def __init__(
        self,
        command: Sequence[str],
        folder: str,
        environment: Mapping[str, str],
        *,
        stdin: Stream,
        stderr: Stream,
        own_session: bool = False,
    ) -> None:
        self._guard = Watchdog(_KILL_GROUP)
        try:
            if not own_session:
                self._guard.arm(str(self._guard.pid))
            self.child = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=own_session,
                process_group=None if own_session else self._guard.pid,
            )
        except BaseException:
            self._guard.call_off()
            raise
        self._group = self.child.pid if own_session else self._guard.pid
        if own_session:
            self._guard.arm(str(self._group))

    def has_members(self) -> bool:
        try:
            os.killpg(self._group, 0)
        except OSError:
            return False
        from .process import living_processes  # psutil is slow to import, and most groups are empty by now.

        return bool(living_processes(lambda process: process.group == self._group and process.pid != self._guard.pid))

    def kill(self) -> None:
        with suppress(OSError):
            os.killpg(self._group, signal.SIGKILL)
        self.child.kill()

    def close(self) -> None:
        self._guard.call_off()


def start_apart(
    command: Sequence[str], folder: str, environment: Mapping[str, str], *, stdin: Stream, stderr: Stream
) -> subprocess.Popen[bytes]:
    """A child whose signals to its own group do not reach this process."""
    return subprocess.Popen(
        command, cwd=folder, env=environment, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, process_group=0
    )


def start_detached(
    command: Sequence[str],
    environment: Mapping[str, str],
    log: IO[bytes],
    descriptors: Sequence[int],
    given: bytes = b"",
) -> subprocess.CompletedProcess[bytes]:
    """Runs a program of ours that calls `detach`, and hands it the descriptors. Its output is the pid that lives on."""
    return subprocess.run(
        command,
        cwd="/",
        env=environment,
        input=given,
        stdout=subprocess.PIPE,
        stderr=log,
        pass_fds=descriptors,
        start_new_session=True,
        check=False,
    )


def write_launcher(path: Path, command: Sequence[str]) -> None:
    """A program that runs the command with its own arguments added."""
    path.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'))
    path.chmod(0o700)


def adopt_orphans() -> bool:
    """Makes the orphans of this process's descendants its own children. False where the system cannot."""
    flags = map(ctypes.c_ulong, (1, 0, 0, 0))
    return sys.platform == "linux" and ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *flags) == 0


def reap_orphans(child: int) -> None:
    """Until it is waited for, a process that has ended looks alive to the script that started it.

    `child` is left for its own `wait`.
    """
    with suppress(ChildProcessError):
        while sys.platform == "linux" and (ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)):
            if ended.si_pid == child:
                return
            os.waitpid(ended.si_pid, 0)
