"""Moving the workspace's branch forward, around whatever is uncommitted in it.

The files go first, as one of Pillion's commits, then git's index, then the branch. Cut off between two of these, it
leaves the new work as an uncommitted change, and can simply be done again.
"""

import os
import tempfile
from contextlib import ExitStack, suppress

from ...base.errors import Refusal
from ...base.system.files import folders_above, read_entry
from ...base.wording import listed
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ...workspace.commit.steps.file_steps import remove_empty_folders
from ...workspace.commit.transaction import Transaction
from ...workspace.view.view import Snapshot
from .git import Git
from .incoming import ABSENT, EXECUTABLE, PLAIN, SUBMODULE, Difference, Version, differences_in, merged

_NO_FILE = ABSENT, SUBMODULE


def fast_forward(call: Call, git: Git, branch: str | None, old: str, new: str, why: str) -> list[str] | None:
    """The paths that differ between the commits. None, with nothing changed, if HEAD is no longer `branch` at `old`."""
    listing = git.run("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new)
    differences = differences_in(listing)
    with tempfile.TemporaryDirectory(prefix="pillion-") as scratch:
        git.export(old, (each.path for each in differences if each.old_mode not in _NO_FILE), f"{scratch}/old")
        git.export(new, (each.path for each in differences if each.new_mode not in _NO_FILE), f"{scratch}/new")
        # Not `transaction`, which would then parse every file for warnings. This work has passed its checks.
        with ExitStack() as lock:
            open_transaction = Transaction(call, lock)
            if (git.branch(), git.commit_of("HEAD")) != (branch, old):
                return None
            _require_room_in_index(git, differences, old, new)
            if changes := _changes(call, git, open_transaction, differences, scratch):
                open_transaction.finish(changes)
            _follow_with_folders(call, differences)
            try:
                git.run("read-tree", "-m", "-i", old, new)
                git.run("update-ref", "-m", why, f"refs/heads/{branch}" if branch else "HEAD", new, old)
            except Refusal as refusal:
                state = f"The work is in the files here, but {branch or 'HEAD'} does not have it yet"
                raise Refusal("io", f"{state}. {refusal.message} Call this again.") from None
    git.attempt("update-index", "-q", "--refresh")
    return [each.path for each in differences]


def _require_room_in_index(git: Git, differences: list[Difference], old: str, new: str) -> None:
    """What was staged may be nowhere else."""
    staged = {each.path for each in differences}.intersection(
        git.differing("--cached", old), git.differing("--cached", new)
    )
    if staged:
        advice = "Ask the person to commit them, or to unstage them with `git restore --staged`"
        problem = f"Changes to {listed(sorted(staged))} are staged here. Nothing was changed."
        raise Refusal("conflict", f"{problem} {advice}.", paths=sorted(staged))
    git.run("read-tree", "--dry-run", "-m", "-i", old, new)


def _changes(
    call: Call, git: Git, open_transaction: Transaction, differences: list[Difference], scratch: str
) -> list[Change]:
    sparse = {entry[2:] for entry in git.listed("ls-files", "-z", "-t") if entry[0] == "S"}
    changes: list[Change] = []
    conflicts: list[str] = []
    for each in differences:
        call.check_cancelled()
        if each.old_mode in _NO_FILE and each.new_mode in _NO_FILE:
            continue
        now = open_transaction.load_entry(each.path)
        if now.drafts:
            problem = f"{now.name} has unsaved changes in {now.editor}. Nothing was changed."
            raise Refusal("conflict", f"{problem} Ask the person to save or discard them.", paths=[now.name])
        if each.path in sparse and not now.exists:
            continue
        base = _version(f"{scratch}/old", each.path, each.old_mode)
        if now.data != base.data and _is_unchanged_for_git(git, now, each):
            base = base._replace(data=now.data)
        change = merged(call, now, base, _version(f"{scratch}/new", each.path, each.new_mode))
        if change is None:
            conflicts.append(now.name)
        elif change.differs:
            changes.append(change)
    if conflicts:
        problem = f"What is uncommitted in {listed(conflicts)} conflicts with the work. Nothing was changed."
        raise Refusal("conflict", f"{problem} Ask the person to commit it, or to set it aside.", paths=conflicts)
    return changes


def _version(folder: str, path: str, mode: str) -> Version:
    file = None if mode in _NO_FILE else read_entry(folder, path, path)
    return Version(mode, file.data) if file else Version(ABSENT, None)


def _is_unchanged_for_git(git: Git, now: Snapshot, difference: Difference) -> bool:
    """As when it has other line ends than a checkout would give it."""
    if now.data is None or difference.old_mode not in (PLAIN, EXECUTABLE):
        return False
    return git.run("hash-object", f"--path={now.path}", "--stdin", given=now.data) == difference.old_id


def _follow_with_folders(call: Call, differences: list[Difference]) -> None:
    """As git does, it leaves no folder empty, but for that of a new submodule."""
    root = call.workspace.root
    above = {folder for each in differences if each.new_mode == ABSENT for folder in folders_above(each.path)}
    remove_empty_folders(root, sorted(above))
    for path in (each.path for each in differences if each.new_mode == SUBMODULE):
        call.note(f"The submodule {listed([path])} is at another commit now. Run `git submodule update --init`.")
        with suppress(OSError):
            os.makedirs(os.path.join(root, path))
