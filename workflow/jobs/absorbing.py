"""Bringing a child's changes into this workspace, as one commit."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from attrs import evolve

from ...base.errors import Refusal
from ...base.system.files import LINK_MODE, entry_status, folders_above
from ...base.vcs.git import start_git
from ...base.wording import listed
from ...hashline.document import Document
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ...workspace.commit.file_steps import remove_empty_folders
from ...workspace.commit.transaction import Outcome, transaction
from ...workspace.view.view import Snapshot
from .changes import ABSENT, EXECUTABLE, LINK, PLAIN, Difference, JobChanges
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
            change = _merged(call, job_changes, now, each)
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


def _merged(call: Call, job_changes: JobChanges, now: Snapshot, difference: Difference) -> Change | None:
    """None for a conflict."""
    base = difference.old_mode, job_changes.blob(difference.old_mode, difference.old_id)
    theirs = difference.new_mode, job_changes.blob(difference.new_mode, difference.new_id)
    ours = _git_mode(now), now.data
    modes = {ours[0], base[0], theirs[0]}
    if ours in (base, theirs):
        git_mode, data = theirs
    elif LINK in modes or (ours[0] != base[0] and theirs[0] not in (ours[0], base[0])):
        return None
    else:
        git_mode = ours[0] if theirs[0] == base[0] else theirs[0]
        data = _merged_bytes(ours[1], base[1], theirs[1])
    if data is False:
        return None
    mode = _mode_for(call, now, git_mode)
    with suppress(Refusal):
        if data is not None and git_mode != LINK and (now.text or now.disk is None or now.disk.mode == LINK_MODE):
            return evolve(Change.rewriting(now, Document(data, now.codec)), mode=mode)
    return Change(now, data, exact=False, mode=mode)


def _git_mode(now: Snapshot) -> str:
    if now.disk is None:
        return PLAIN if now.exists else ABSENT
    if now.disk.mode == LINK_MODE:
        return LINK
    return EXECUTABLE if now.disk.mode & 0o100 else PLAIN


def _mode_for(call: Call, now: Snapshot, git_mode: str) -> int | None:
    """Git knows only whether a file is executable. The other permissions stay as they are here."""
    if git_mode == LINK:
        return LINK_MODE
    if git_mode in (ABSENT, _git_mode(now)) or (git_mode == PLAIN and not now.exists):
        return None
    is_file = now.disk is not None and now.disk.mode != LINK_MODE
    mode = now.disk.mode if now.disk and is_file else 0o666 & ~(0o022 if call.umask is None else call.umask)
    return mode | 0o100 | (mode & 0o044) >> 2 if git_mode == EXECUTABLE else mode & ~0o111


def _merged_bytes(ours: bytes | None, base: bytes | None, theirs: bytes | None) -> bytes | Literal[False] | None:
    """The file's bytes with both sides' changes, None to remove it, or False for a conflict."""
    if ours in (base, theirs):
        return theirs
    if base == theirs:
        return ours
    if ours is None or base is None or theirs is None:
        return False
    with tempfile.TemporaryDirectory(prefix="pillion-") as scratch:
        for name, data in {"ours": ours, "base": base, "theirs": theirs}.items():
            Path(scratch, name).write_bytes(data)
        merged = start_git(scratch, ["merge-file", "--stdout", "ours", "base", "theirs"])
    return False if merged.returncode else merged.stdout
