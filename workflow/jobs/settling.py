"""The end of a job, however it came: no process left, its work measured, its report written, then its sentinel."""

import os
import time
from collections.abc import Generator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ...base.errors import Refusal
from ...base.limits import REPLY_BYTES, REPLY_ROWS
from ...base.system.locks import FileLock
from ...base.system.whole_files import replace_whole
from ...base.waiting import wait_until
from .job import Job, State
from .running.processes import end_processes_of
from .table import JobTable

_CHILDREN_SECONDS = 30


@contextmanager
def lock_of(folder: str, *, wait: bool = False) -> Generator[int | None]:
    """The lock's descriptor, or None if another holds it."""
    with closing(FileLock(os.path.join(folder, "lock"))) as lock:
        is_taken = wait_until(lock.try_to_take) if wait else lock.try_to_take()
        yield lock.descriptor if is_taken else None


def settle_if_lost(table: JobTable, job: Job, environment: Mapping[str, str], *, wait: bool = False) -> Job:
    if os.path.exists(job.sentinel):
        return table.get(job.id) if job.is_running else job
    os.makedirs(job.folder, exist_ok=True)
    with lock_of(job.folder, wait=wait) as lock:
        if lock is None:
            return job
        job = table.get(job.id)
        if job.is_running:
            return settle(table, job.id, "failed", "its supervisor died", "", environment)
        _write_sentinel(job)
        return job


def settle(
    table: JobTable, job_id: str, state: State, cause: str | None, report: str, environment: Mapping[str, str]
) -> Job:
    """The caller holds the job's lock."""
    job = table.update(job_id, stop="it has ended")
    _stop_children(table, job)
    end_processes_of(job)
    _wait_for_children(table, job, environment)
    try:
        job = job if job.access == "read" else _measured(table, job, environment)
    except (Refusal, OSError) as error:
        problem = f"its work in {job.root} could not be measured: {error}"
        state = "failed" if state == "done" else state
        cause = f"{cause}; {problem}" if cause else problem
    job = job._replace(state=state, cause=cause)
    whole = report.encode(errors="replace")
    # With a full disk, the table still holds the start of the report.
    with suppress(OSError):
        ending = [] if state == "done" else [f"[{job.outcome}]".encode(errors="replace")]
        replace_whole(job.output, b"\n".join([*filter(None, [whole]), *ending]) + b"\n", None)
    job = table.update(
        job.id,
        state=state,
        cause=cause,
        ended=time.time(),
        report=_cut(whole, job.output),
        files=job.files,
        checks=job.checks,
        edited=job.edited,
        ignored=job.ignored,
        branch=job.branch,
    )
    _write_sentinel(job)
    return job


def _stop_children(table: JobTable, job: Job) -> None:
    for child in table.running():
        if child.parent == job.id and not child.stop:
            table.update(child.id, stop=f"its parent, job {job.id}, has ended")


def _wait_for_children(table: JobTable, job: Job, environment: Mapping[str, str]) -> None:
    def have_ended() -> bool:
        children = [each for each in table.running() if each.parent == job.id]
        for child in children:
            settle_if_lost(table, child, environment)
        return not children

    wait_until(have_ended, _CHILDREN_SECONDS, every=0.02)


def _measured(table: JobTable, job: Job, environment: Mapping[str, str]) -> Job:
    # Imported late, or every supervisor would hold the search engine's libraries while it waits.
    from .measuring import measured
    from .worktree import keep_stranded_commits, recovered_copies, remove_worktree

    job = measured(job, environment) if os.path.isdir(job.root) else job
    if job.owns_worktree and not (job.files or job.ignored or (job.has_worktree and recovered_copies(job))):
        job = job._replace(branch=keep_stranded_commits(job))
        remove_worktree(job, table.repository, environment)
    return job


def _cut(whole: bytes, path: str) -> str:
    shown = b"\n".join(whole[:REPLY_BYTES].split(b"\n")[:REPLY_ROWS])
    notice = f"\n[The report is cut here. All of it is in {path}]" if len(shown) < len(whole.rstrip()) else ""
    return shown.decode(errors="ignore") + notice


def _write_sentinel(job: Job) -> None:
    """It holds the exit code. On a full disk it is empty, since those who wait for it must not wait for ever."""
    try:
        replace_whole(job.sentinel, f"{job.exit_code}\n".encode(), None)
    except OSError:
        Path(job.sentinel).touch()
