"""Looking at the processes of this system, and the one way to end them."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import psutil

from ...waiting import wait_until

T = TypeVar("T")
_KILLING_SECONDS = 3.0


@dataclass(frozen=True)
class Process:
    """One process, never confused with a later one of the same pid. Of one that is gone or hidden, nothing is known."""

    _process: psutil.Process

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def identity(self) -> str:
        # The hash covers the start time, in a form that setting the clock does not change.
        return f"{self.pid}-{hash(self._process) & 0xFFFFFFFF:08x}"

    @property
    def is_alive(self) -> bool:
        """Where nothing reaps orphans, as in many containers, the dead stay listed and take signals."""
        return _known(self._process.status) not in (None, psutil.STATUS_ZOMBIE)

    @property
    def is_stopped(self) -> bool:
        return _known(self._process.status) in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)

    @property
    def is_held_by_debugger(self) -> bool:
        return _known(self._process.status) == psutil.STATUS_TRACING_STOP

    @property
    def started(self) -> float:
        return _known(self._process.create_time) or 0

    @property
    def processor_seconds(self) -> float | None:
        return _known(lambda: sum(self._process.cpu_times()[:2]))

    @property
    def program(self) -> str:
        return _known(self._process.exe) or ""

    @property
    def arguments(self) -> list[str]:
        return _known(self._process.cmdline) or []

    @property
    def group(self) -> int | None:
        return _known(lambda: os.getpgid(self.pid))

    @property
    def session(self) -> int | None:
        return _known(lambda: os.getsid(self.pid))

    def variable(self, name: str) -> str | None:
        return _known(lambda: self._process.environ().get(name))

    def has_open(self, path: str) -> bool:
        return any(each.path == path for each in _known(self._process.open_files) or ())

    def files_written(self) -> list[str]:
        """Those that it has open for writing. Only Linux tells the mode, so elsewhere all that it has open."""
        return [each.path for each in _known(self._process.open_files) or () if getattr(each, "mode", "w") != "r"]

    def ancestors(self) -> list["Process"]:
        """The nearest first."""
        return list(map(Process, _known(self._process.parents) or ()))

    def children(self, *, recursive: bool = False) -> list["Process"]:
        return list(map(Process, _known(lambda: self._process.children(recursive)) or ()))

    def terminate(self) -> None:
        _known(self._process.terminate)

    def kill(self) -> None:
        _known(self._process.kill)

    def resume(self) -> None:
        _known(self._process.resume)


def this_process() -> Process:
    """Raises OSError where the system does not list it, as in a sandbox that has another namespace's /proc."""
    try:
        return Process(psutil.Process())
    except psutil.Error as error:
        raise ProcessLookupError(f"the system does not list this process ({error})") from None


def living_process(pid: int) -> Process | None:
    with suppress(psutil.Error, ValueError):
        if (process := Process(psutil.Process(pid))).is_alive:
            return process
    return None


def living_processes(is_wanted: Callable[[Process], bool]) -> list[Process]:
    return [process for process in map(Process, psutil.process_iter()) if is_wanted(process) and process.is_alive]


def end_processes(find: Callable[[], Collection[Process]], grace_seconds: float = 0) -> None:
    """With a grace they are asked first. `find` is called until it finds none, as they may be starting others."""
    if grace_seconds:
        asked = find()
        for process in asked:
            process.terminate()
        wait_until(lambda: not any(process.is_alive for process in asked), grace_seconds, every=0.01)

    def kill_those_left() -> bool:
        left = find()
        for process in left:
            process.kill()
        return not left

    wait_until(kill_those_left, _KILLING_SECONDS, every=0.01)


def _known(ask: Callable[[], T]) -> T | None:
    try:
        return ask()
    except (psutil.Error, OSError):
        return None
