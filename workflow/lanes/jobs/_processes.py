"""Ending everything that a child started. Pi gives each shell command a group of its own, so groups will not do."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import psutil

from ._job import JOB_VARIABLE, Job

_GRACE_SECONDS = 3.0
_DAEMON = "._daemon_main"


def is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def end_processes(job: Job) -> None:
    """They are asked first, so that Pi saves its session and a daemon finishes its commit."""
    _signal(_members(job), psutil.Process.terminate)
    for _ in range(3):
        if not (left := _members(job)):
            return
        _signal(left, psutil.Process.kill)


def _signal(processes: Iterable[psutil.Process], send: Callable[[psutil.Process], None]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            send(process)
    deadline = time.monotonic() + _GRACE_SECONDS
    while any(is_alive(each.pid) for each in processes) and time.monotonic() < deadline:
        time.sleep(0.01)


def _members(job: Job) -> set[psutil.Process]:
    """Those with the job in their environment, and their descendants, but for daemons that others use."""
    members: set[psutil.Process] = set()
    spared: set[psutil.Process] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(JOB_VARIABLE) == job.id and is_alive(process.pid):
                (spared if _is_shared_daemon(process, job) else members).update([process, *process.children(True)])
    return members - spared


def _is_shared_daemon(process: psutil.Process, job: Job) -> bool:
    match process.cmdline():
        case [*_, "-m", module, root, _, _] if module.endswith(_DAEMON):
            return root == job.origin or root != job.root
        case _:
            return False
