"""Ending everything that a child started. Pi gives each shell command a group of its own, so groups will not do."""

import ctypes
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import psutil

from ..job import JOB_VARIABLE, Job

_GRACE_SECONDS = 3.0
# Without a dot, so that the daemon of an earlier release is known too.
_DAEMON = "daemon_main"
_SUPERVISOR = "supervisor_main"
_PR_SET_CHILD_SUBREAPER = 36
# The job whose orphans become children of this process.
_adopting: set[str] = set()


def adopt_orphans(job: Job) -> None:
    """On Linux, so that a process which leaves its parent and clears its environment is still found."""
    flags = map(ctypes.c_ulong, (1, 0, 0, 0))
    if sys.platform == "linux" and ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *flags) == 0:
        _adopting.add(job.id)


def reap_orphans(child: int) -> None:
    """Until it is waited for, a process that has ended looks alive to the script that started it.

    `child` is left for its own `wait`.
    """
    with suppress(ChildProcessError):
        while _adopting and (ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)):
            if ended.si_pid == child:
                return
            os.waitpid(ended.si_pid, 0)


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
    # What a spared daemon leaves behind for its other clients is adopted too, and cannot be told from the job's.
    if job.id in _adopting and not spared:
        members.update(_descendants(psutil.Process()))
    return members - spared


def _descendants(parent: psutil.Process) -> Iterator[psutil.Process]:
    """Other supervisors, and this one's guard, end by themselves."""
    for process in parent.children():
        with suppress(psutil.Error):
            if is_alive(process.pid) and not any(word.endswith(_SUPERVISOR) for word in process.cmdline()):
                yield process
                yield from _descendants(process)


def _is_shared_daemon(process: psutil.Process, job: Job) -> bool:
    match process.cmdline():
        case [*_, "-m", module, root, _, _] if module.endswith(_DAEMON):
            return root == job.origin or root != job.root
        case _:
            return False
