"""All or nothing: journal, stage files, apply buffers, publish files; on any failure, take it all back."""

import logging
import os
import stat
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple, TypeVar

from ...base.errors import Refusal
from ...base.system.files import LINK_MODE, entry_status, folders_above, is_behind_link
from ...base.system.swap import sync_folder, written_by_others
from ...base.wording import listed
from ..call import Call
from ..view.buffer import DiskText
from .change import Change, Commit
from .folder_moves import FolderMoves
from .folder_plan import FolderPlan, plan_folders
from .hard_links import Inode, inode_of, linked_outside
from .journal import CommitRecord
from .leftovers import clean_up, follow_with_folders, keep_displaced, keep_versions, put_spare_back, staged_paths
from .steps.buffer_step import BufferEdit, Declined
from .steps.file_steps import (
    ChangedMeanwhile,
    Content,
    Create,
    MakeFolder,
    Move,
    Remove,
    RemoveFolder,
    Step,
    Uncertain,
    remove_empty_folders,
)
from .steps.replace_step import Replace

T = TypeVar("T")

# Syncs that wait together share the file system's journal commits.
_SYNC_THREADS = 8


class DiskPlan(NamedTuple):
    """What a commit must know of the disk besides its files."""

    folders: FolderPlan
    # The files that get a copy of their own, because they have a hard link outside the workspace.
    detached: set[Inode]
    moves: FolderMoves | None = None

    @classmethod
    def of(cls, call: Call, changes: Sequence[Change]) -> "DiskPlan":
        return cls(plan_folders(call, changes), linked_outside(call.workspace.root, changes))

    def detaches(self, change: Change) -> bool:
        return (
            change.rewrites and change.before.disk is not None and inode_of(change.before.disk.status) in self.detached
        )


class _Task(NamedTuple):
    """A step, and the path that it changes. One for a folder has no change."""

    path: str
    step: Step
    change: Change | None = None


def commit(call: Call, changes: Sequence[Change], plan: DiskPlan, undoes: int | None = None) -> Commit:
    """The caller holds the commit lock, and loaded every `before` under it."""
    workspace = call.workspace
    record = workspace.journal.begin(call.session.name, call.tool, changes, plan.folders.to_make, undoes, plan.moves)
    _Attempt(call, record, changes, plan).run()
    if plan.moves:
        follow_with_folders(workspace)
    _note_what_rows_do_not_show(call, changes, plan)
    done = Commit(record.id, record.session, record.tool, changes)
    for change in changes:
        if change.document and not change.in_buffer:
            stored = change.document.stored
            workspace.view.buffers.note_written(change.path, DiskText(stored.tag, stored))
    for listener in list(workspace.commit_listeners):
        try:
            listener(done)
        except Exception:  # The commit stands, and its author must be told so.
            logging.exception("A commit listener failed")
    return done


def _note_what_rows_do_not_show(call: Call, changes: Sequence[Change], plan: DiskPlan) -> None:
    groups = {
        "Now a symlink": [each for each in changes if each.mode == LINK_MODE and each.after is not None],
        "Given another mode": [each for each in changes if each.new_mode not in (None, LINK_MODE)],
        "Now a copy, as the hard link outside the workspace must not change": list(filter(plan.detaches, changes)),
    }
    for title, group in groups.items():
        if group:
            call.note(f"{title}: {listed(call.paths.name(change.path) for change in group)}.")


class _Attempt:
    """One try at a commit's steps. On any failure it takes back those that were published."""

    def __init__(self, call: Call, record: CommitRecord, changes: Sequence[Change], plan: DiskPlan) -> None:
        self._call = call
        self._workspace = call.workspace
        self._root = call.workspace.root
        self._record = record
        self._changes = changes
        self._plan = plan
        paths = [change.before.path for change in changes]
        self._staged = dict(zip(paths, staged_paths(record, paths), strict=True))
        self._published: list[_Task] = []
        self._uncertain: list[Change] = []
        self._writers = cache(written_by_others)

    def run(self) -> None:
        try:
            self._carry_out()
        except Exception as failure:
            self._take_back()
            if self._uncertain:
                raise self._uncertainty(failure) from failure
            if isinstance(failure, Refusal):
                raise Refusal(failure.reason, f"{failure.message} Nothing was changed.", **failure.data) from None
            raise
        with suppress(OSError):
            for change in self._written_after_the_swap():
                self._keep_displaced(change, is_whole=True)
        clean_up(self._workspace, self._record, self._staged.values())

    def _carry_out(self) -> None:
        folders = self._plan.folders
        late = [path for path in folders.to_make if not folders.in_the_way.isdisjoint([*folders_above(path), path])]
        for folder in folders.to_make:
            if folder not in late:
                with self._refusing_for(self._call.paths.name(folder)):
                    self._making(folder).step.publish()
        tasks = self._tasks(late)
        _in_parallel(self._stage, [task for task in tasks if not isinstance(task.step, Move)])
        for count, task in enumerate(tasks, 1):
            self._publish(task)
            self._call.progress("Writing", count, len(tasks))
        with self._refusing_for("the workspace's folders"):
            self._sync_folders()
            overtaken = next(self._opened_before_the_swap(), None) or next(self._written_after_the_swap(), None)
        if overtaken:
            raise _changed_meanwhile(overtaken.before.name)
        self._workspace.journal.finish(self._record)

    def _tasks(self, late_folders: list[str]) -> list[_Task]:
        """Buffers come first, then what stands in a folder's or a file's way, then the folders that waited for that."""
        folders = self._plan.folders
        first: list[_Task] = []
        rest: list[_Task] = []
        for change in sorted(self._changes, key=lambda change: not change.in_buffer):
            group = first if change.in_buffer or change.before.path in folders.in_the_way else rest
            group += (_Task(change.before.path, step, change) for step in self._steps(change))
        return [*first, *map(self._removing, folders.to_remove), *map(self._making, late_folders), *rest]

    def _making(self, folder: str) -> _Task:
        # What a private folder holds must not be open to others on its way.
        mode = self._plan.moves.modes.get(folder) if self._plan.moves else None
        umask = self._call.umask if mode is None else ~mode & 0o077
        return _Task(folder, MakeFolder(os.path.join(self._root, folder), umask))

    def _removing(self, folder: str) -> _Task:
        return _Task(folder, RemoveFolder(os.path.join(self._root, folder)))

    def _steps(self, change: Change) -> Iterator[Step]:
        view, umask = self._workspace.view, self._call.umask
        before, data = change.before, change.data
        target, staged = os.path.join(self._root, before.path), os.path.join(self._root, self._staged[before.path])
        old = before.disk and Content(before.disk.data, before.disk.mode)
        if change.in_buffer:
            label = f"Pillion {self._record.tool} by {self._record.session}"
            yield from (BufferEdit(view.buffers, each, change.stored, label) for each in before.drafts)
        elif old is None:
            mode = 0o666 & ~umask if change.mode is None and umask is not None else change.mode
            yield Create(target, staged, Content(data or b"", mode))
        elif data is None:
            yield Remove(target, staged, old)
        elif change.rewrites:
            new = Content(data, old.mode if change.mode is None else change.mode)
            detach = self._plan.detaches(change)
            yield Replace(target, staged, old, new, view.rewriting, detach=detach, writers=self._writers)
        if change.moved_to is not None:
            yield Move(target, os.path.join(self._root, change.moved_to), staged)

    def _stage(self, task: _Task) -> None:
        with self._refusing_for(self._call.paths.name(task.path)):
            task.step.stage()

    def _publish(self, task: _Task) -> None:
        with self._refusing_for(self._call.paths.name(task.path)):
            try:
                task.step.publish()
            except Uncertain:
                if task.change:
                    self._uncertain.append(task.change)
                raise
        self._published.append(task)

    def _opened_before_the_swap(self) -> Iterator[Change]:
        """Nobody finds a file once it is swapped out, so a second look for its writers is the last that is needed."""
        writers = cache(written_by_others)
        for _, step, change in self._published:
            if change and isinstance(step, Replace) and step.has_left_a_writer(writers):
                yield change

    def _written_after_the_swap(self) -> Iterator[Change]:
        """A program that has closed the file again, or cannot be looked at, shows only by its write."""
        for _, step, change in self._published:
            if change and isinstance(step, Remove | Replace) and step.missed_a_write():
                yield change

    def _sync_folders(self) -> None:
        on_disk = [change for change in self._changes if not change.in_buffer]
        paths = [path for change in on_disk for path in (change.before.path, change.path)] + self._record.folders
        folders = set(map(os.path.dirname, paths + self._plan.folders.to_remove))
        if self._plan.folders.in_the_way:
            folders = {
                path for path in folders if (now := entry_status(self._root, path)) and stat.S_ISDIR(now.st_mode)
            }
        _in_parallel(sync_folder, [os.path.join(self._root, folder) for folder in folders])

    def _take_back(self) -> None:
        for path, step, change in reversed(self._published):
            try:
                if is_behind_link(self._root, path):
                    raise ChangedMeanwhile
                step.revert()
            except (OSError, ChangedMeanwhile, Declined, Uncertain):
                # If a folder's step matters, that of the file in its place fails too.
                if change:
                    self._uncertain.append(change)
        with suppress(OSError):
            self._sync_folders()
        # Should any of this fail, the record stays pending and recovery does it before the next commit.
        with suppress(OSError, Refusal):
            for change in self._changes:
                if not put_spare_back(self._root, change.before.path, change.path, self._staged[change.before.path]):
                    self._uncertain.append(change)
                self._keep_displaced(change, is_whole=False)
            for change in self._uncertain:
                keep_versions(self._workspace, self._record, change.before.path, change.before.data, change.data)
            clean_up(self._workspace, self._record, self._staged.values())
            remove_empty_folders(self._root, self._record.folders)
            self._workspace.journal.discard(self._record)

    def _keep_displaced(self, change: Change, *, is_whole: bool) -> None:
        path, versions = change.before.path, (change.before.data, change.data)
        keep_displaced(self._workspace, self._record, path, self._staged[path], versions, is_whole=is_whole)

    def _uncertainty(self, failure: Exception) -> Refusal:
        names = sorted({change.before.name for change in self._uncertain})
        return Refusal(
            "conflict",
            f"{failure} {', '.join(names)} may hold the change, so read before you go on. No other file does. "
            f"The text before and after is kept in {self._workspace.kept_versions(self._record.id)}.",
            uncertain=names,
        )

    @contextmanager
    def _refusing_for(self, name: str) -> Generator[None]:
        try:
            yield
        except (ChangedMeanwhile, FileNotFoundError):
            raise _changed_meanwhile(name) from None
        except OSError as error:
            raise Refusal("io", f"Cannot write {name}: {error.strerror}.") from None
        except (Declined, Uncertain) as error:
            raise Refusal("conflict", f"Cannot change {name}: {error}.") from None


def _changed_meanwhile(name: str) -> Refusal:
    message = f"Something on disk changed {name} while this commit was being written. Read it again."
    return Refusal("stale", message, path=name, changedBy="disk")


def _in_parallel(action: Callable[[T], None], items: Sequence[T]) -> None:
    if len(items) <= 2:
        for item in items:
            action(item)
        return
    with ThreadPoolExecutor(_SYNC_THREADS) as pool:
        list(pool.map(action, items))
