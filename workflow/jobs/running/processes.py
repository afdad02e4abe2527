"""Ending everything that a child started. Pi gives each shell command a group of its own, so groups will not do."""

from collections.abc import Iterator

from ....base.system.processes.children import adopt_orphans
from ....base.system.processes.process import Process, end_processes, living_processes, this_process
from ..job import JOB_VARIABLE, Job

_GRACE_SECONDS = 3.0
_DAEMON = ".daemon_main"
_SUPERVISOR = "supervisor_main"
# The job whose orphans become children of this process.
_adopting: set[str] = set()


def adopt_orphans_of(job: Job) -> None:
    """So that a process which leaves its parent and clears its environment is still found."""
    if adopt_orphans():
        _adopting.add(job.id)


def end_processes_of(job: Job) -> None:
    """They are asked first, so that Pi saves its session and a daemon finishes its commit."""
    end_processes(lambda: _members(job), _GRACE_SECONDS)


def _members(job: Job) -> set[Process]:
    """Those with the job in their environment, and their descendants, but for daemons that others use."""
    members: set[Process] = set()
    spared: set[Process] = set()
    for process in living_processes(lambda each: each.variable(JOB_VARIABLE) == job.id):
        family = spared if _is_shared_daemon(process, job) else members
        family.update([process, *process.children(recursive=True)])
    # What a spared daemon leaves behind for its other clients is adopted too, and cannot be told from the job's.
    if job.id in _adopting and not spared:
        members.update(_descendants(this_process()))
    return {process for process in members - spared if process.is_alive}


def _descendants(parent: Process) -> Iterator[Process]:
    """Other supervisors, and this one's guard, end by themselves."""
    for process in parent.children():
        if process.is_alive and not any(word.endswith(_SUPERVISOR) for word in process.arguments):
            yield process
            yield from _descendants(process)


def _is_shared_daemon(process: Process, job: Job) -> bool:
    match process.arguments:
        case [*_, "-m", module, root, _, _] if module.endswith(_DAEMON):
            return root == job.origin or root != job.root
        case _:
            return False
