"""Putting right the paths that jobs and worktrees hold, once their repository has been moved."""

import os
from contextlib import suppress
from pathlib import Path

from ...base.errors import Refusal
from ...base.vcs.git import is_repository, run_git
from ...workspace.state.folders import state_folder_of
from .job import Job
from .table import JobTable


def follow_move(table: JobTable) -> None:
    """Every step can be repeated, and the old places are forgotten last."""
    repository = table.repository
    folder = state_folder_of(repository)
    owner = folder.owner()
    if not (owner and owner.former_roots):
        return
    for job in table.all():
        places = {"origin": job.origin, "root": job.root, "absorbed_into": job.absorbed_into}
        if moved := {field: repository for field, place in places.items() if place in owner.former_roots}:
            table.update(job.id, **moved)
        if job.has_worktree:
            _point_at(repository, job)
    if is_repository(repository):
        # It fails for a worktree of the user's that is broken in some other way, and repairs the rest.
        with suppress(Refusal):
            run_git(repository, "worktree", "repair")
    folder.set_owner(owner._replace(former_roots=()))


def _point_at(repository: str, job: Job) -> None:
    """The record of a job's work borrows the repository's objects, and a jj workspace names its repository."""
    for link, target in (
        (Path(job.file("record.git/objects/info/alternates")), ".git/objects"),
        (Path(job.root, ".jj", "repo"), ".jj/repo"),
    ):
        if link.is_file() and os.path.isdir(found := os.path.join(repository, target)):
            link.write_bytes(os.fsencode(found))
