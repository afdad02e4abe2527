"""Running one command with no shell, so that it cannot hang, flood, or leave anything behind."""

import os
import secrets
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from ...waiting import SLICE_SECONDS
from ..pipes import readable
from .children import ProcessGroup
from .signals import ended_by

MAX_OUTPUT_BYTES = 32 * 2**20
_KEPT_BYTES = 2**20
# Helpers that end with their parent take a moment to do so.
GRACE_SECONDS = 1.5
_MARK = "PILLION_RUN"
# A run's problems, which every runner words alike.
FLOODED = f"printed over {MAX_OUTPUT_BYTES >> 20} MiB and was stopped"
LEFT_PROCESSES = "left processes running, which were stopped"


class Run(NamedTuple):
    """How one command ended, and what it printed.

    `output` is the end of both streams. `problem` continues "It ...", and fails the run whatever its code.
    """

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
    environment = {**environment, _MARK: mark, "PWD": folder}
    try:
        group = ProcessGroup(
            command, folder, environment, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, own_session=True
        )
    except (OSError, ValueError) as error:
        return Run(None, "", f"could not be run: {error}", 0)
    collector = _Collector(group, check_cancelled)
    problem = "was cancelled"
    with closing(group), group.child as child:
        try:
            problem = collector.until_ended(began + seconds, seconds)
        finally:
            if problem:
                _kill_all(group, mark)
    code = child.returncode
    if code < 0 and not problem:
        problem = ended_by(code)
    output = collector.output[-_KEPT_BYTES:].decode(errors="replace")
    return Run(code if code >= 0 else None, output, problem, time.monotonic() - began)


def out_of_time(seconds: float) -> str:
    return f"was stopped at its time limit of {seconds:g} s"


class _Collector:
    """Collects a command's output until it ends or passes a limit."""

    def __init__(self, group: ProcessGroup, check_cancelled: Callable[[], None]) -> None:
        child = group.child
        assert child.stdout
        self._group = group
        self.output = bytearray()
        self._child = child
        self._descriptor = child.stdout.fileno()
        self._check_cancelled = check_cancelled
        self._size = 0
        self._is_open = True

    def until_ended(self, deadline: float, seconds: float) -> str | None:
        while self._child.poll() is None:
            if time.monotonic() > deadline:
                return out_of_time(seconds)
            if flood := self._wait():
                return flood
        deadline = time.monotonic() + GRACE_SECONDS
        while self._is_open or self._group.has_members():
            if time.monotonic() > deadline:
                return LEFT_PROCESSES
            if flood := self._wait():
                return flood
        return None

    def _wait(self) -> str | None:
        self._check_cancelled()
        if not self._is_open and self._child.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(SLICE_SECONDS)
        elif readable([self._descriptor] if self._is_open else [], SLICE_SECONDS):
            chunk = os.read(self._descriptor, 2**16)
            self._is_open, self._size = bool(chunk), self._size + len(chunk)
            self.output += chunk
            if len(self.output) > 2 * _KEPT_BYTES:
                del self.output[:-_KEPT_BYTES]
        return FLOODED if self._size > MAX_OUTPUT_BYTES else None


def _kill_all(group: ProcessGroup, mark: str) -> None:
    """Those that left the group are known by their environment."""
    from .process import end_processes, living_processes  # psutil is slow to import.

    group.kill()
    end_processes(lambda: living_processes(lambda process: process.variable(_MARK) == mark))
