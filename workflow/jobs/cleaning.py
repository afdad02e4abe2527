"""Deleting ended jobs. Work that was not absorbed stays, unless that is forced."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing

from ...base.wording import listed
from ...workspace.commit.journal import Journal
from ...workspace.state.folders import folder_for
from ...workspace.state.store import Store
from .changes import JobChanges
from .job import Job
from .settling import lock_of
from .table import JobTable
from .worktree import recovered_copies, remove_worktree

MAX_KEPT = 500


def clean(table: JobTable, job: Job, environment: Mapping[str, str], *, force: bool, dry_run: bool) -> str | None:
    """Why the job is kept, if it is."""
    if job.is_running:
        return "it is running"
    os.makedirs(job.folder, exist_ok=True)
    with lock_of(job.folder, wait=True):
        if job.has_worktree and not force and (why := _reason_to_keep(job)):
            return why
        if not dry_run:
            if job.owns_worktree:
                remove_worktree(job, table.repository, environment)
            table.remove(job.id)
            shutil.rmtree(job.folder, ignore_errors=True)
    return None


def prune(table: JobTable, environment: Mapping[str, str]) -> None:
    """The oldest of those that hold nothing but a report."""
    if (excess := len(table) - MAX_KEPT) > 0:
        for job in [each for each in table.all() if not (each.is_running or each.has_worktree)][:excess]:
            clean(table, job, environment, force=False, dry_run=False)


def _reason_to_keep(job: Job) -> str | None:
    # Its files may have been changed since it ended.
    content = job.base and JobChanges(job).record()
    if not content or (content != job.base and not (content == job.absorbed and is_absorbed(job))):
        return "its changes are not absorbed"
    if ignored := job.ignored_files_left():
        return f"it left files that git ignores ({listed(ignored)}) in {job.root}"
    if folder := recovered_copies(job):
        return f"recovery kept copies of its files in {folder}"
    return None


def is_absorbed(job: Job) -> bool:
    """By a commit that has not been undone."""
    if not (job.absorbed_into and job.absorbed_commit and os.path.isdir(job.absorbed_into)):
        return job.absorbed is not None
    with closing(Store(folder_for("state", job.absorbed_into))) as store:
        entry = Journal(store).record(job.absorbed_commit)
    return entry is None or entry.undone_by is None


def left_by_children(table: JobTable, job_ids: Iterable[str]) -> Iterator[str]:
    """A row for each descendant of these jobs whose work nobody took. It is in no diff of theirs."""
    ancestors = set(job_ids)
    for job in table.all():
        if job.parent in ancestors:
            ancestors.add(job.id)
            if job.files and not is_absorbed(job):
                paths = listed(each.path for each in job.files)
                yield f"Its own child, job {job.id}, changed {paths}, and that was not absorbed. `jobs` still has it."
