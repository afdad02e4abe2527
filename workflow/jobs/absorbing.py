"""Bringing a child's changes into this workspace, as one commit."""

from ...base.errors import Refusal
from ...base.system.files import entry_status, folders_above
from ...base.wording import listed
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ...workspace.commit.steps.file_steps import remove_empty_folders
from ...workspace.commit.transaction import Outcome, transaction
from ..git.incoming import Difference, merged
from .changes import JobChanges
from .job import Job
from .settling import lock_of
from .table import JobTable


def absorb(table: JobTable, call: Call, job: Job, *, dry_run: bool) -> Outcome:
    if job.is_running:
        raise Refusal("blocked", f"Job {job.id} is still running. Wait for it, or cancel it.")
    with lock_of(job.folder, wait=True):
        if not (job.has_worktree and job.base):
            raise Refusal("no_op", f"Job {job.id} has no changes of its own to absorb.")
        job_changes = JobChanges(job)
        content = job_changes.record()
        differences = job_changes.differences(content)
        if not differences:
            raise Refusal("no_op", f"Job {job.id} has no changes to absorb. Files that git ignores are in {job.root}.")
        outcome = _commit(call, job, job_changes, differences, dry_run=dry_run)
        if not dry_run:
            commit = outcome.commit and outcome.commit.id
            if commit or job.absorbed != content:
                table.update(job.id, absorbed=content, absorbed_into=call.workspace.root, absorbed_commit=commit)
    return outcome


def _commit(call: Call, job: Job, job_changes: JobChanges, differences: list[Difference], *, dry_run: bool) -> Outcome:
    with transaction(call) as open_transaction:
        changes: list[Change] = []
        conflicts: list[str] = []
        for each in differences:
            now = open_transaction.load_entry(each.path)
            base = job_changes.version(each.old_mode, each.old_id)
            change = merged(call, now, base, job_changes.version(each.new_mode, each.new_id))
            if change is None:
                conflicts.append(now.name)
            elif change.differs:
                changes.append(change)
        if conflicts:
            raise Refusal(
                "conflict",
                f"Job {job.id} and this workspace have both changed the same part of {listed(conflicts)}. Nothing "
                f"was changed. Its files are in {job.root}, and its diff is {job.diff}.",
                paths=conflicts,
            )
        outcome = open_transaction.finish(changes, dry_run=dry_run) if changes else Outcome([], None)
        if outcome.commit:
            above = {folder for each in changes if each.after is None for folder in folders_above(each.path)}
            gone = sorted(folder for folder in above if not entry_status(job.root, folder))
            remove_empty_folders(call.workspace.root, gone)
        return outcome
