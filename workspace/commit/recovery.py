"""Settling commits whose server died. Runs under the commit lock, so a pending record has no living owner.

A commit whose files are all new is finished. Any other is rolled back, except for files that match
neither version: somebody has worked on those since, so they are left alone and reported.
"""

import os
import stat
from typing import Literal, NamedTuple

from ...base.errors import Refusal
from ...base.file_names import escaped
from ...base.system.files import entry_status, folders_above, read_entry, signature
from ...base.system.swap import sync_folder
from ..workspace import Workspace
from .journal import CommitRecord, FileRecord
from .leftovers import (
    clean_up,
    follow_with_folders,
    keep_displaced,
    keep_versions,
    put_spare_back,
    remove_staged,
    staged_paths,
)
from .steps.file_steps import ChangedMeanwhile, Content, Create, Move, Remove, Step, Uncertain, remove_empty_folders
from .steps.replace_step import Replace

_PAGE = 4096
_UNREADABLE = Content(b"\0unreadable", None)


class _Found(NamedTuple):
    """One file of an interrupted commit: its two versions, and where and how it is now."""

    file: FileRecord
    staged: str
    old: Content | None
    new: Content | None
    at: str
    now: Content | None

    @property
    def state(self) -> Literal["old", "new", "between", "foreign"]:
        if self.at == self.file.final_path and self.has(self.new):
            return "new"
        if self.at == self.file.path and self.has(self.old):
            return "old"
        is_either = _are_alike(self.now, self.old) or _are_alike(self.now, self.new)
        return "between" if is_either or self._is_torn() else "foreign"

    def has(self, version: Content | None) -> bool:
        """Permissions count only where the commit changes them."""
        return _are_alike(self.now, version) if self.file.new_mode is None else self.now == version

    def _is_torn(self) -> bool:
        """A write in place that stopped after some pages, or before it could shorten the file."""
        old, new, now = self.old, self.new, self.now
        if old is None or new is None or now is None or old.is_link or new.is_link or now.is_link:
            return False
        for first, rest in ((new.data, old.data), (old.data, new.data)):
            cut = 0
            while cut < len(first) and now.data.startswith(page := first[cut : cut + _PAGE], cut):
                cut += len(page)
            if cut and now.data[cut:] == rest[cut:]:
                return True
        return False


def recover(workspace: Workspace) -> None:
    for record in workspace.journal.pending():
        try:
            _settle(workspace, record)
        except (OSError, ChangedMeanwhile, Uncertain) as error:
            cause = str(error) or "a file is changing"
            raise Refusal(
                "io",
                f"Commit {record.id} was interrupted and cannot be rolled back yet: {cause}. "
                "No other change is made until it is. Remove the cause and try again.",
            ) from None
    # A crash just after a commit was finished leaves its staged files. Only the latest can have any.
    for record in workspace.journal.latest(1):
        if record.id != workspace.last_cleaned_up:
            clean_up(workspace, record, staged_paths(record, [file.path for file in workspace.journal.files(record)]))
    follow_with_folders(workspace)


def recover_if_abandoned(workspace: Workspace, *, starting: bool = False) -> None:
    """For those who only read, and must never wait: another server may have died in a commit."""
    lock = workspace.commit_lock
    try:
        if starting or (not lock.is_held_here and workspace.journal.pending()):
            lock.run_if_free(lambda: recover(workspace))
    except Refusal as refusal:
        if refusal.message not in workspace.announcements:
            workspace.announce(refusal.message)


def kept_sizes(workspace: Workspace) -> list[int]:
    """Of each version that was ever kept, and is still there."""
    copies = (os.path.join(folder, name) for folder, _, names in os.walk(workspace.recovered_folder) for name in names)
    return [found[1] for found in map(signature, copies) if found]


def _settle(workspace: Workspace, record: CommitRecord) -> None:
    files = workspace.journal.files(record)
    staged = staged_paths(record, [file.path for file in files])
    found = [_find(workspace, record, file, staged[file.position]) for file in files if not file.in_buffer]
    for each in found:
        versions = [version.data for version in (each.old, each.new) if version]
        keep_displaced(workspace, record, each.file.path, each.staged, versions, is_whole=each.state == "new")
    story = f"Commit {record.id} ({record.tool} by session {record.session}) was interrupted by a crash"
    if found and all(each.state == "new" for each in found):
        workspace.journal.finish(record)
        clean_up(workspace, record, staged)
        workspace.announce(f"{story}, after it had changed every file. It stands.")
        return
    doubtful = [each.file for each in found if each.state == "foreign"] + [file for file in files if file.in_buffer]
    changed = [each for each in found if each.state in ("new", "between")]
    # What was removed comes back last, since a new file or folder may have its place.
    doubtful += [each.file for each in changed if each.new and not _roll_back(workspace, each)]
    remove_empty_folders(workspace.root, record.folders)
    doubtful += [each.file for each in changed if not each.new and not _roll_back(workspace, each)]
    for file in doubtful:
        keep_versions(workspace, record, file.path, *workspace.journal.contents(record, file))
    for each in found:
        remove_staged(os.path.join(workspace.root, each.staged))
    remove_empty_folders(workspace.root, record.folders)
    workspace.journal.discard(record)
    left = ""
    if doubtful:
        left = (
            f" Left alone, being changed since or open in an editor: {', '.join(escaped(f.path) for f in doubtful)}."
            f" The old and new versions are in {workspace.kept_versions(record.id)}."
        )
    workspace.announce(f"{story} and has been rolled back.{left}")


def _find(workspace: Workspace, record: CommitRecord, file: FileRecord, staged: str) -> _Found:
    root = workspace.root
    put_spare_back(root, file.path, file.final_path, staged)
    old, new = (
        None if data is None else Content(data, mode)
        for data, mode in zip(workspace.journal.contents(record, file), (file.mode, file.final_mode), strict=True)
    )
    at = file.path if entry_status(root, file.path) else file.final_path
    return _Found(file, staged, old, new, at, _read(root, at))


def _roll_back(workspace: Workspace, found: _Found) -> bool:
    """False if something else has the file's old place."""
    root, old, now = workspace.root, found.old, found.now
    target, staged = os.path.join(root, found.file.path), os.path.join(root, found.staged)
    if (now is None or found.at != found.file.path) and not _is_free(root, found.file.path):
        return False
    steps: list[Step] = []
    if found.at != found.file.path:
        steps.append(Move(os.path.join(root, found.at), target, staged))
    if now is None and _are_alike(_read(root, found.staged), old):
        steps.append(Move(staged, target, staged))
    else:
        remove_staged(staged)
        if now is None and old:
            steps.append(Create(target, staged, old))
        elif now and old is None:
            steps.append(Remove(target, staged, now))
        elif now and old and not found.has(old):
            wanted = now._replace(data=old.data) if found.file.new_mode is None else old
            steps.append(Replace(target, staged, now, wanted, workspace.view.rewriting))
    os.makedirs(os.path.dirname(target), exist_ok=True)
    for step in steps:
        step.stage()
        step.publish()
    sync_folder(os.path.dirname(target))
    if old is None:
        remove_staged(staged)
    return True


def _is_free(root: str, path: str) -> bool:
    above = (entry_status(root, folder) for folder in folders_above(path))
    return all(status is None or stat.S_ISDIR(status.st_mode) for status in above) and not entry_status(root, path)


def _are_alike(one: Content | None, other: Content | None) -> bool:
    """Permissions aside."""
    return (one and (one.data, one.is_link)) == (other and (other.data, other.is_link))


def _read(root: str, path: str) -> Content | None:
    try:
        file = read_entry(root, path, path)
    except Refusal:
        return _UNREADABLE
    return file and Content(file.data, file.mode)
