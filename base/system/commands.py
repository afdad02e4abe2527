"""Running one command with no shell, so that it cannot hang, flood, or leave anything behind."""

import os
import secrets
import select
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from psutil import Process

MOST_OUTPUT_BYTES = 32 * 2**20
_KEPT_BYTES = 2**20
# Helpers that end with their parent take a moment to do so.
_GRACE_SECONDS = 1.5
_POLLING_SECONDS = 0.05
_MARK = "PILLION_RUN"
# It waits on a pipe, which closes however Pillion ends, and a second line calls it off.
_GUARD = ("/bin/sh", "-c", 'read group && { read _ || kill -s KILL -- "-$group"; }')


class Run(NamedTuple):
    """`output` is the end of both streams. `problem` continues "It ...", and fails the run whatever its code."""

    exit_code: int | None
    output: str
    problem: str | None
    seconds: float

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and not self.problem


# Takes the command, its folder, its environment, its time limit, and a function that raises to cancel it.
Runner = Callable[[Sequence[str], str, Mapping[str, str], float, Callable[[], None]], Run]


def run_command(
    command: Sequence[str],
    folder: str,
    environment: Mapping[str, str],
    seconds: float,
    check_cancelled: Callable[[], None],
) -> Run:
    began, mark = time.monotonic(), secrets.token_hex(8)
    pipe, null = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(_GUARD, stdin=pipe, stdout=null, stderr=null, cwd="/", process_group=0, bufsize=0) as guard:
        assert guard.stdin
        try:
            child = subprocess.Popen(
                command,
                cwd=folder,
                env={**environment, _MARK: mark, "PWD": folder},
                stdin=null,
                stdout=pipe,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Run(None, "", f"could not be run: {error}", 0)
        guard.stdin.write(b"%d\n" % child.pid)
        watch = _Watch(child, check_cancelled)
        problem = "was cancelled"
        with child:
            try:
                problem = watch.until_ended(began + seconds, seconds)
            finally:
                if problem:
                    _kill_all(child, mark)
        guard.stdin.write(b"\n")
    code = child.returncode
    if code < 0 and not problem:
        problem = f"was ended by a signal ({signal.strsignal(-code)})"
    output = watch.output[-_KEPT_BYTES:].decode(errors="replace")
    return Run(code if code >= 0 else None, output, problem, time.monotonic() - began)


class _Watch:
    def __init__(self, child: subprocess.Popen[bytes], check_cancelled: Callable[[], None]) -> None:
        assert child.stdout
        self.output = bytearray()
        self._child = child
        self._descriptor = child.stdout.fileno()
        self._poll = select.poll()
        self._poll.register(self._descriptor, select.POLLIN)
        self._check_cancelled = check_cancelled
        self._size = 0
        self._is_open = True

    def until_ended(self, deadline: float, seconds: float) -> str | None:
        while self._child.poll() is None:
            if time.monotonic() > deadline:
                return f"was stopped at its time limit of {seconds:g} s"
            if flood := self._wait():
                return flood
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._is_open or _has_members(self._child.pid):
            if time.monotonic() > deadline:
                return "left processes running, which were stopped"
            if flood := self._wait():
                return flood
        return None

    def _wait(self) -> str | None:
        self._check_cancelled()
        if not self._is_open and self._child.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(_POLLING_SECONDS)
        elif not self._is_open:
            time.sleep(_POLLING_SECONDS)
        elif self._poll.poll(_POLLING_SECONDS * 1000):
            chunk = os.read(self._descriptor, 2**16)
            self._is_open, self._size = bool(chunk), self._size + len(chunk)
            self.output += chunk
            if len(self.output) > 2 * _KEPT_BYTES:
                del self.output[:-_KEPT_BYTES]
        return f"printed over {MOST_OUTPUT_BYTES >> 20} MiB and was stopped" if self._size > MOST_OUTPUT_BYTES else None


def _has_members(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except OSError:
        return False
    # Where nothing reaps orphans, as in many containers, the dead still take signals.
    return bool(living(lambda process: os.getpgid(process.pid) == group))


def _kill_all(child: subprocess.Popen[bytes], mark: str) -> None:
    """Those that left the group are known by their environment."""
    import psutil

    with suppress(OSError):
        os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    deadline = time.monotonic() + _GRACE_SECONDS
    while time.monotonic() < deadline and (left := living(lambda process: process.environ().get(_MARK) == mark)):
        for process in left:
            with suppress(psutil.Error):
                process.kill()


def living(is_wanted: Callable[["Process"], bool]) -> list["Process"]:
    import psutil

    found: list[Process] = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if is_wanted(process) and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found
