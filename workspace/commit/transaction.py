"""The one road that every change takes: plan under the lock, validate, commit, report."""

import os
import time
from collections import Counter
from collections.abc import Collection, Generator, Sequence
from contextlib import ExitStack, contextmanager

from attrs import frozen

from ...base.errors import Refusal
from ...base.limits import BRIEF_CHARACTERS
from ...base.system.files import check_size, is_behind_link, read_entry
from ...base.wording import counted, first_rows
from ..call import Call
from ..syntax import carry_on
from ..view.paths import resolved
from ..view.view import Snapshot
from .change import Change, Commit
from .commit import DiskPlan, commit
from .folder_moves import FolderMoves
from .hard_links import Inode, inode_of
from .recovery import recover
from .seen_after import carry_over
from .syntax_check import broken_syntax

# A transaction that has held the lock this long gives it up while it parses.
_MAX_SECONDS_PARSING = 0.05


class Overtaken(Refusal):
    """A file changed while its transaction stood aside. Nothing was committed, so it may be planned again."""


@frozen
class Outcome:
    """What a transaction did, or would do.

    `commit` is None for a dry run, and when there was nothing to change.
    """

    changes: Sequence[Change]
    commit: Commit | None
    warnings: Sequence[str] = ()


@contextmanager
def transaction(call: Call) -> Generator["Transaction"]:
    """Unless it is `strict`, the outcome gets its warnings about syntax on leaving, once the lock is free."""
    with ExitStack() as lock:
        open_transaction = Transaction(call, lock)
        call.step_aside = open_transaction.step_aside
        try:
            yield open_transaction
        finally:
            call.step_aside = carry_on
    open_transaction.check_syntax_late()


@contextmanager
def naming(name: str) -> Generator[None]:
    """Put the file's name on a refusal from the layer that knows no files."""
    try:
        yield
    except Refusal as refusal:
        message = f"{name}: {refusal.message.removesuffix('.')}. Nothing was changed."
        raise Refusal(refusal.reason, message, **refusal.data) from None


class Transaction:
    """The planning and committing of one change, under the commit lock.

    Changes start from the snapshots that it loads. It gives the lock up while it waits for a slow parse, and commits
    afterwards only if those snapshots still hold.
    """

    def __init__(self, call: Call, lock: ExitStack) -> None:
        self._call = call
        self._loaded: dict[str, Snapshot] = {}
        self._lock = lock
        self._locked_at: float | None = None
        self._unchecked: list[tuple[Sequence[Change], list[str]]] = []
        self._take_lock()

    @property
    def loaded(self) -> Collection[str]:
        return self._loaded.keys()

    def load(self, name: str) -> Snapshot:
        """By the client's name for the file, or its absolute path."""
        return self._load(self._call.paths.for_changing(name))

    def load_entry(self, path: str) -> Snapshot:
        """What is at that very path: a symlink is itself, and a folder or what lies behind a symlink is missing."""
        root, name = self._call.workspace.root, self._call.paths.name(path)
        absolute = os.path.join(root, path)
        self._call.paths.changeable(absolute, name)
        if entry := self._unfollowed(path):
            return self._loaded.setdefault(path, entry)
        if os.path.exists(absolute) and (stored := resolved(root, absolute)) != absolute:
            raise Refusal("conflict", f"On this volume {name} is the same file as {stored}. Nothing was changed.")
        return self._load(path)

    def _unfollowed(self, path: str) -> Snapshot | None:
        """None where an ordinary load would follow no symlink and meet no folder."""
        root = self._call.workspace.root
        absolute = os.path.join(root, path)
        if not (os.path.islink(absolute) or os.path.isdir(absolute) or is_behind_link(root, path)):
            return None
        name = self._call.paths.name(path)
        return Snapshot(path, name, "utf-8", read_entry(root, path, name), None, not_text="it is a symlink")

    def _load(self, path: str) -> Snapshot:
        if path not in self._loaded:
            snapshot = self._call.load(path)
            if conflict := snapshot.conflict:
                raise Refusal(
                    "conflict", f"{conflict}. Nothing was changed. Ask the person to save or reload it first."
                )
            self._loaded[path] = snapshot
        return self._loaded[path]

    def finish(
        self,
        changes: Sequence[Change],
        *,
        dry_run: bool = False,
        strict: bool = False,
        warnings: Sequence[str] = (),
        undoes: int | None = None,
        moves: FolderMoves | None = None,
    ) -> Outcome:
        plan = self._admit(changes)
        warnings = list(warnings)
        if strict:
            warnings += broken_syntax(self._call, changes, strict=True)
        elif undoes is None:
            self._unchecked.append((changes, warnings))
        if strict and warnings:
            summary = f"Refused because of `strict`, with {counted(len(warnings), 'warning')}. Nothing was changed."
            rows = first_rows([f"- {warning}" for warning in warnings], BRIEF_CHARACTERS // 2, "warning")
            raise Refusal("syntax", "\n".join([summary, *rows]), warnings=warnings)
        self._call.check_cancelled()
        if dry_run:
            return Outcome(changes, None, warnings)
        if self._locked_at is None:
            plan = self._admit(changes)
        done = commit(self._call, changes, plan._replace(moves=moves), undoes)
        for change in changes:
            carry_over(self._call, change)
        return Outcome(changes, done, warnings)

    def step_aside(self) -> None:
        if self._locked_at is not None and time.monotonic() - self._locked_at >= _MAX_SECONDS_PARSING:
            self.release_lock()

    def release_lock(self) -> None:
        """For a wait that may be long. The commit takes the lock again, and checks what was loaded."""
        self._locked_at = None
        self._lock.close()

    def check_syntax_late(self) -> None:
        for changes, warnings in self._unchecked:
            warnings += broken_syntax(self._call, changes, strict=False)

    def _take_lock(self) -> None:
        self._lock.enter_context(self._call.workspace.commit_lock.held(self._call.check_cancelled))
        recover(self._call.workspace)
        self._call.catch_up_with_editors()
        self._locked_at = time.monotonic()

    def resume(self) -> None:
        """Takes the lock again if it was given up, and raises `Overtaken` if a loaded file has changed since."""
        if self._locked_at is None:
            self._take_lock()
            for path, before in self._loaded.items():
                now = self._unfollowed(path) or self._call.load(path)
                if (now.data, now.drafts, now.not_text) != (before.data, before.drafts, before.not_text):
                    raise Overtaken("stale", f"{before.name} changed meanwhile. Nothing was changed.", path=before.name)

    def _admit(self, changes: Sequence[Change]) -> DiskPlan:
        paths = {path for change in changes for path in (change.before.path, change.path)}
        reservations = self._call.workspace.reservations
        self.resume()
        while not reservations.allow(self._call, paths):
            self.release_lock()
            reservations.wait_for(self._call, paths, self._call.check_cancelled)
            self.resume()
        for path in paths:
            self._call.paths.access.check_changing(path, self._call.paths.name(path))
        plan = self._validate(changes)
        for guard in self._call.guards:
            guard(self._call, changes)
        self._call.paths.access.release(paths)
        return plan

    def _validate(self, changes: Sequence[Change]) -> DiskPlan:
        for change in changes:
            before = change.before
            assert self._loaded[before.path].disk is before.disk
            check_size(len(change.data or b""), f"After this change {before.name}")
            if change.in_buffer and (change.moved_to is not None or change.document is None or change.new_mode):
                raise Refusal(
                    "conflict",
                    f"{before.name} has unsaved changes in {before.editor}, so it cannot be removed, moved or given "
                    "another mode. Nothing was changed. Ask the person to save it first.",
                )
            if change.moved_to is not None:
                self.check_free(change.moved_to)
        claims = Counter(path for change in changes for path in {change.before.path, change.path})
        for path, count in claims.items():
            if count > 1:
                name = self._call.paths.name(path)
                raise Refusal("overlap", f"Two parts of this change both lead to {name}. Nothing was changed.")
        plan = DiskPlan.of(self._call, changes)
        self._check_distinct_files([change for change in changes if change.rewrites and not plan.detaches(change)])
        return plan

    def _check_distinct_files(self, changes: Sequence[Change]) -> None:
        names: dict[Inode, str] = {}
        for change in changes:
            before = change.before
            if before.disk:
                other = names.setdefault(inode_of(before.disk.status), before.name)
                if other != before.name:
                    problem = f"{other} and {before.name} are hard links to one file"
                    raise Refusal("overlap", f"{problem}. Nothing was changed. Change only one of them.")

    def check_free(self, path: str) -> None:
        absolute = os.path.join(self._call.workspace.root, path)
        is_open = self._call.workspace.view.buffers.has(path)
        if os.path.lexists(absolute) or (is_open and self._call.load(path).exists):
            raise Refusal(
                "conflict",
                f"{self._call.paths.name(path) or '.'} already exists, and a move never overwrites. "
                "Nothing was changed. Name a new file, or remove that one first.",
            )
