"""The workspace's files, kept current: by inotify where that is exact, else by a stat of each before an answer."""

import errno
import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Sequence
from typing import Literal, NamedTuple

from ...base.errors import Cancelled, Refusal
from ...base.file_names import is_home_or_filesystem_root
from ...base.system.pipes import Waker, readable
from ...base.system.watching.inotify import OutOfWatches
from ...base.system.watching.mount_watch import MountWatch
from ...base.system.watching.mounts import remote_mount
from ...workspace.settings.search import SearchSettings
from .mapped_files import MappedFiles
from .tree import FileTree
from .watcher import Watcher

# Events are gathered this long, unless a search asks first.
_GATHERING_SECONDS = 0.03

# Which files get a stat though no event names them.
_Stats = Literal["none", "unwatched", "all"]


class FileEvent(NamedTuple):
    """One change to a listed file."""

    path: str
    kind: Literal["created", "changed", "removed"]


class FileList:
    """The files that search covers, and the thread that keeps the list current."""

    def __init__(self, root: str, settings: Callable[[], SearchSettings]) -> None:
        self.root = root
        # Called in order, with `lock` held, for every change after the first listing. They must not block.
        self.listeners: list[Callable[[Sequence[FileEvent]], None]] = []
        # Guards the tree, and whatever listeners derive from it.
        self.lock = threading.RLock()
        self.tree = FileTree(root, self._enter, self._leave, self._found)
        self.listed = threading.Event()
        # Why nothing is listed.
        self.refusal: Refusal | None = None
        # Why every answer needs a stat of every file.
        self.inexact_because: str | None = None
        # Goes up when a file changes, or git's view of one may have.
        self.generation = 0
        self._current_settings = settings
        self._settings: SearchSettings | None = None
        self._watcher: Watcher | None = None
        self._mounts = MountWatch(root)
        self._mapped = MappedFiles(root)
        self._watchfiles_thread: threading.Thread | None = None
        self._interrupted = False
        self._closing = threading.Event()
        self._waker = Waker()
        self._thread = threading.Thread(target=self._follow_inotify, name="files", daemon=True)

    def start(self) -> None:
        self._thread.start()

    @property
    def watches(self) -> int:
        return len(self._watcher or ())

    @property
    def lacks_file_watches(self) -> bool:
        return self._watcher is not None and self._watcher.is_partial and not self.inexact_because

    @property
    def uses_watchfiles(self) -> bool:
        return bool(self._watchfiles_thread and self._watchfiles_thread.is_alive())

    def paths(self) -> list[str]:
        """Sorted. Call `catch_up` first if they must be current."""
        self.listed.wait()
        with self.lock:
            return sorted(self.tree.stamps())

    def catch_up(self, by_stat: bool = False) -> None:
        """On return, listeners have heard of every change that was finished before the call.

        `by_stat` does not rely on the watcher, and also covers memory maps that were only just opened.
        """
        self.listed.wait()
        self._update("all" if by_stat else "unwatched")

    def catch_up_on_names(self) -> None:
        """As `catch_up`, for a caller that does not look into the files. The folders' watches tell every name."""
        self.listed.wait()
        self._update("none")

    def rescan(self) -> int:
        """Trust nothing, and try again for an exact watcher. Returns how many files had changed unnoticed."""
        self.catch_up()
        with self.lock:
            was_listed = self.refusal is None
            self._settings = None
            # Files that were written a moment ago are indexed again to be safe, but their writes were noticed.
            recent = {path: self.tree.stamp(path) for path in self.tree.unsettled.difference(self._mapped_paths())}
            changed = self._update("all")
            unchanged = sum(stamp is not None and stamp == self.tree.stamp(path) for path, stamp in recent.items())
            return max(0, changed - unchanged) if was_listed else 0

    def close(self) -> None:
        self._closing.set()
        self._waker.wake()
        self._thread.join()
        if self._watchfiles_thread:
            self._watchfiles_thread.join()
        with self.lock:
            if self._watcher is not None:
                self._watcher.close()
            self._watcher = None
            self._mounts.close()
        self._waker.close()

    def _update(self, stats: _Stats) -> int:
        """Returns how many files changed."""
        with self.lock:
            if self._closing.is_set():
                return 0
            # Events that were drained and then not applied are lost events.
            lost, self._interrupted = self._interrupted, True
            try:
                self._sync_tree(stats, lost)
            except Refusal as refusal:
                self.refusal = refusal
                self.tree.drop()
            except Cancelled:
                return 0
            self._interrupted = False
            return self._notify_listeners() if self.tree.changes else 0

    def _sync_tree(self, stats: _Stats, lost: bool) -> None:
        """Bring the tree up to date. `lost` says that events are known to be missing."""
        tree, settings = self.tree, self._current_settings()
        now = time.monotonic()
        written = set[str]() if self._watcher is None else self._watcher.drain()
        # A mount may be a network's, so it counts as a change of settings.
        reconfigured = self._mounts.has_changed() or (settings is not self._settings and settings != self._settings)
        if reconfigured:
            self._configure(settings)
        if self.refusal:
            return
        are_watches_unbroken = self._maintain_watches(reconfigured)
        lost = lost or written is None or not are_watches_unbroken
        tree.recheck_markers()
        self._sync_repositories()
        if lost and tree.unsettled:
            written = tree.unsettled | (written or set())
            tree.unsettled = set()
        elif tree.unsettled and now > tree.settled_at:
            tree.unsettled = set()  # Any write that their stamps could hide has been heard of.
        self._sync_files(written, stats, lost)

    def _maintain_watches(self, reconfigured: bool) -> bool:
        """Renews the files' watches if that is due. Returns whether the watches can have missed nothing."""
        if self.inexact_because is not None:
            return False
        if self._watcher is None:
            return True
        if reconfigured or self._watcher.needs_renewal(self.tree.count):
            self._watcher.renew_files(self.tree.stamps())
            return False
        return self._watcher.watches_root

    def _sync_repositories(self) -> None:
        """Follow changes to git's own ignore rules, and to what it tracks."""
        tree = self.tree
        for prefix, repository in list(tree.repositories.items()):
            has_new_rules = repository.rules_changed
            if has_new_rules:
                repository.load_rules()
            if has_new_rules or repository.index_changed:
                self.generation += 1
                tree.refresh(filter(tree.depends_on_tracking, repository.update_tracked()), written=False)
            if has_new_rules:
                tree.rescan(prefix)

    def _sync_files(self, written: set[str] | None, stats: _Stats, lost: bool) -> None:
        tree = self.tree
        linked = set(tree.hard_linked)
        if written:
            tree.refresh(written, written=True)
        if mapped := self._mapped_paths() if stats == "all" else self._mapped.written():
            tree.refresh(mapped, written=True)
        if lost:
            tree.scan()
        # A watch reports only one of a file's names, and a new hard link may be to a listed file.
        elif stats == "all" or not tree.hard_linked <= linked:
            tree.restat()
        else:
            tree.recheck(linked)
            if stats == "unwatched" and self._watcher is not None and self._watcher.is_partial:
                tree.restat(self._watcher.is_partial_in)

    def _mapped_paths(self) -> list[str]:
        return self._listed_among(self._mapped.find())

    def _listed_among(self, paths: list[str]) -> list[str]:
        return [path for path in paths if self.tree.stamp(path) is not None]

    def _configure(self, settings: SearchSettings) -> None:
        self._settings, self.refusal, self.inexact_because = settings, None, None
        self.tree.max_files = settings.max_files
        if is_home_or_filesystem_root(self.root) and not settings.index_home:
            raise Refusal(
                "blocked",
                f"{self.root} is the home folder or the root of the file system, so it is not indexed. Start in a "
                "project's folder, or set `index_home = true` under `[search]` in config.toml. Read and edit work.",
            )
        if settings.watcher != "auto":
            self._stop_watching(f'`[search] watcher` is "{settings.watcher}"')
        elif kind := remote_mount(self.root):
            self._stop_watching(f"files are on a network mount ({kind})")
        elif self._watcher is None:
            try:
                self._watcher = Watcher(self.root)
                self._waker.wake()
            except OSError as error:
                self.inexact_because = error.strerror
                if error.errno == errno.ENOSYS:
                    self._start_watchfiles()
        if self._watcher is not None:
            self._watcher.max_watches = settings.max_watches
        if settings.watcher == "watchfiles":
            self._start_watchfiles()

    def _stop_watching(self, reason: str) -> None:
        """Some watches are no better than none, and other programs need them."""
        self.inexact_because = reason
        if self._watcher is not None:
            self._watcher.unwatch_all()

    def _enter(self, prefix: str) -> None:
        if self._closing.is_set():
            raise Cancelled
        if self._watcher is not None and not self.inexact_because:
            try:
                self._watcher.watch_folder(prefix)
            except OutOfWatches as error:
                self._stop_watching(str(error))

    def _leave(self, prefix: str) -> None:
        if self._watcher is not None:
            self._watcher.unwatch_folder(prefix)

    def _found(self, paths: Collection[str]) -> None:
        if self._watcher is not None and not self.inexact_because:
            self._watcher.watch_files(paths)

    def _notify_listeners(self) -> int:
        changes, self.tree.changes = self.tree.changes, {}
        if not self.listed.is_set():
            return 0
        events: list[FileEvent] = []
        for path, was_listed in changes.items():
            if self.tree.stamp(path) is not None:
                events.append(FileEvent(path, "changed" if was_listed else "created"))
            elif was_listed:
                events.append(FileEvent(path, "removed"))
        self.generation += 1
        if not events:
            return 0
        for listener in list(self.listeners):
            try:
                listener(events)
            except Exception:
                logging.exception("A listener to file changes failed")
        return len(events)

    def _follow_inotify(self) -> None:
        try:
            self._update("none")
        finally:
            self.listed.set()
        while not self._closing.is_set():
            watcher = self._watcher
            ready = readable([self._waker.descriptor, *([] if watcher is None else [watcher.descriptor])], 1)
            if self._waker.descriptor in ready:
                self._waker.reset()
            elif ready and not self._closing.wait(_GATHERING_SECONDS):
                self._update("none")
            if self._mapped.is_due:
                found = self._mapped.find_in_turn()
                with self.lock:
                    self._mapped.follow(self._listed_among(found))

    def _start_watchfiles(self) -> None:
        if not self.uses_watchfiles:
            self._watchfiles_thread = threading.Thread(target=self._follow_watchfiles, name="watchfiles", daemon=True)
            self._watchfiles_thread.start()

    def _follow_watchfiles(self) -> None:
        """watchfiles loses events without a word, so it only says when to look."""
        import watchfiles

        def matters(_: object, absolute: str) -> bool:
            with self.lock:
                return self.tree.would_list(os.path.relpath(absolute, self.root))

        try:
            for _ in watchfiles.watch(  # pyright: ignore[reportUnknownMemberType]
                self.root, watch_filter=matters, stop_event=self._closing, ignore_permission_denied=True
            ):
                self.catch_up()
        except (OSError, RuntimeError) as error:
            logging.warning("watchfiles stopped, so changes are noticed only when a search asks: %s", error)
