"""A workspace's inotify watches: one for each listed folder, and as far as there is room one for each listed file."""

import os
import threading
from collections.abc import Collection
from contextlib import suppress
from itertools import islice

from ...base.system.watching.inotify import FileWatches, FolderWatches, OutOfWatches, user_watch_limit
from .tree import folder_of

# The files' watches are made afresh once this many more than twice the listed files have been issued.
_SPARE_WATCHES = 10_000


class Watcher:
    """The watches of folders and of files, within one limit.

    Raises OSError where there is no inotify. Only `watch_files` may be called from a second thread.
    """

    def __init__(self, root: str) -> None:
        self._root = os.path.join(root, "")
        self.max_watches = 0
        # Those with a listed file for which there was no room.
        self._partial_folders: set[str] = set()
        self._folders = FolderWatches()
        self._files: FileWatches | None = None
        self._files_lock = threading.RLock()
        # Whether events were lost, and with them the news of which files' watches have ended.
        self._has_lost_count = False
        # The other half is for the user's other programs.
        self._max_files = user_watch_limit() // 2
        self.renew_files(())

    def __len__(self) -> int:
        return len(self._folders) + len(self._files or ())

    @property
    def descriptor(self) -> int:
        """Readable when a folder has an event. Those of files are rarely news, and wait for the next `drain`."""
        return self._folders.descriptor

    @property
    def watches_root(self) -> bool:
        return self._folders.watches_root

    @property
    def is_partial(self) -> bool:
        """Whether some listed file has no watch of its own."""
        return self._files is None or bool(self._partial_folders)

    def is_partial_in(self, prefix: str) -> bool:
        return self._files is None or prefix in self._partial_folders

    def watch_folder(self, prefix: str) -> None:
        """Raises OutOfWatches. Folders come first: without their watches, every answer needs a stat of every file."""
        try:
            self._folders.watch(prefix, self._root + prefix[:-1], self.max_watches)
        except OutOfWatches:
            with self._files_lock:
                if not self._files:
                    raise
                self._close_files()
            self.watch_folder(prefix)

    def unwatch_folder(self, prefix: str) -> None:
        self._folders.unwatch(prefix)
        self._partial_folders.discard(prefix)

    def watch_files(self, paths: Collection[str]) -> None:
        """As many of them as there is room for."""
        with self._files_lock:
            if self._files is None:
                return
            room = max(0, min(self._max_files, self.max_watches - len(self._folders)) - len(self._files))
            self._partial_folders.update(map(folder_of, islice(paths, room, None)))
            try:
                self._files.watch(self._root, list(islice(paths, room)))
            except OutOfWatches:
                self._close_files()  # To keep the last watches that the user has would break other programs.

    def needs_renewal(self, listed_files: int) -> bool:
        return self._files is not None and (
            self._has_lost_count or self._files.issued > 2 * listed_files + _SPARE_WATCHES
        )

    def renew_files(self, paths: Collection[str]) -> None:
        """Watch these files and no others. Events that were not drained are lost."""
        self._close_files()
        self._partial_folders, self._has_lost_count = set(), False
        with suppress(OSError):  # The user has no queue left, which makes this watcher partial.
            self._files = FileWatches()
        self.watch_files(paths)

    def unwatch_all(self) -> None:
        self._folders.unwatch_all()
        self._close_files()

    def drain(self) -> set[str] | None:
        """The paths that something happened to. None if events were lost."""
        named = self._folders.drain()
        unnamed = set[str]() if self._files is None else self._files.drain()
        self._has_lost_count |= unnamed is None
        return None if named is None or unnamed is None else named | unnamed

    def close(self) -> None:
        self._folders.close()
        self._close_files()

    def _close_files(self) -> None:
        with self._files_lock:
            if self._files is not None:
                self._files.close()
            self._files = None
