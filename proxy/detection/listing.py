"""What lies below a folder that nothing watches, and when each entry last changed.

To read folders costs several times more than to ask for times. So the names are kept, and a folder is read again only
once it has changed.
"""

import math
import os
import stat
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from cachetools import LRUCache

from ...base.file_names import is_within
from ...base.kernel.stamps import MAX_SETTLING_SECONDS, joined_names, times_and_inodes

# The other hidden folders are caches.
_HIDDEN_PACKAGES = ".pnpm", ".prisma"
_MAX_FOLDERS_KEPT = 60_000
_FOLDERS_PER_BATCH = 500


class _Folder(NamedTuple):
    """One folder as it was read. Paths are relative to the listing's top."""

    # Its time and inode before that. None if a further change might leave them as they are.
    state: tuple[float, int] | None
    entries: int
    # Of its wanted files and its links, as the kernel takes them.
    paths: bytes
    links: tuple[str, ...]
    folders: tuple[str, ...]


_kept = LRUCache[object, dict[str, _Folder]](_MAX_FOLDERS_KEPT, getsizeof=len)
_kept_lock = threading.Lock()


class Listing:
    """The folders, links, and files with one of these endings, as they are now. Links are not followed, but for `top`.

    It takes the nearest folders first, and stops after `max_entries`.
    """

    def __init__(
        self, top: str, endings: tuple[str, ...], skipped: frozenset[str] = frozenset(), max_entries: float = math.inf
    ) -> None:
        self._top, self._endings, self._skipped = top, endings, skipped
        self._folders: dict[str, _Folder] = {}
        self._times: dict[str, float] = {}
        self.is_whole = True
        key = top, endings, skipped
        with _kept_lock:
            known = _kept.get(key, {})
        times, inodes = times_and_inodes(top, joined_names([each or "." for each in known]))
        states = dict(zip(known, zip(times, inodes, strict=True), strict=True))
        # It grows meanwhile.
        waiting = [""]
        for path in waiting:
            if max_entries < 0:
                self.is_whole = False
                break
            if (folder := known.get(path)) and folder.state == states[path]:
                self._times[path] = states[path][0]
            else:
                folder = self._read(path)
            self._folders[path] = folder
            waiting += folder.folders
            max_entries -= folder.entries
        if len(self._folders) <= _MAX_FOLDERS_KEPT:
            with _kept_lock:
                _kept[key] = self._folders

    @property
    def links(self) -> list[str]:
        return [link for folder in self._folders.values() for link in folder.links]

    def holds(self, endings: tuple[str, ...]) -> bool:
        encoded = [os.fsencode(f"{each}\0") for each in endings]
        return any(each in folder.paths for folder in self._folders.values() for each in encoded)

    def changes(self, since: float) -> Iterator[tuple[str, float]]:
        """The entries that have changed since then, with their times. The top itself is ""."""
        yield from ((path, moment) for path, moment in self._times.items() if moment >= since)
        paths = [folder.paths for folder in self._folders.values()]
        starts = range(0, len(paths), _FOLDERS_PER_BATCH)
        batches = [b"".join(paths[start : start + _FOLDERS_PER_BATCH]) for start in starts]

        def changed(batch: bytes) -> Sequence[tuple[str, float]]:
            times, _ = times_and_inodes(self._top, batch)
            if max(times, default=since - 1) < since:
                return ()
            return [each for each in zip(os.fsdecode(batch).split("\0"), times, strict=False) if each[1] >= since]

        if len(batches) == 1:
            yield from changed(batches[0])
            return
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            found = list(threads.map(changed, batches))
        yield from chain.from_iterable(found)

    def _read(self, path: str) -> _Folder:
        absolute, prefix = os.path.join(self._top, path), os.path.join(path, "")
        files: list[str] = []
        links: list[str] = []
        folders: list[str] = []
        count = 0
        (moment,), (inode,) = times_and_inodes(self._top, joined_names([path or "."]))
        self._times[path] = moment if inode else changed_at(absolute.rstrip("/"))
        is_settled = bool(inode) and moment < time.time() - MAX_SETTLING_SECONDS
        with suppress(OSError), os.scandir(absolute) as entries:
            for entry in entries:
                count += 1
                name = entry.name
                if name == "__pycache__" or name in self._skipped or (name[0] == "." and name not in _HIDDEN_PACKAGES):
                    continue
                if entry.is_symlink():
                    links.append(prefix + name)
                elif entry.is_dir():
                    folders.append(prefix + name)
                elif name.endswith(self._endings):
                    files.append(prefix + name)
        state = (moment, inode) if is_settled else None
        return _Folder(state, count, joined_names([*files, *links]), tuple(links), tuple(folders))


def way_to(absolute: str, workspace: str) -> Iterator[str]:
    """The place and the folders above it, as far as they do not hold the workspace."""
    while not is_within(workspace, absolute):
        yield absolute
        absolute = os.path.dirname(absolute)


def arrived_at(absolute: str) -> float:
    """When a link was made or a folder was given this name, as far as its times still show. Else 0."""
    with suppress(OSError):
        own, parent = os.lstat(absolute), os.stat(os.path.dirname(absolute))
        # A rename writes to the parent, but not to the folder itself.
        if stat.S_ISLNK(own.st_mode) or own.st_mtime < own.st_ctime <= parent.st_mtime:
            return own.st_ctime
    return 0


def changed_at(absolute: str) -> float:
    """A file that is gone left its mark on the nearest folder that is still there."""
    while True:
        try:
            return os.lstat(absolute).st_ctime
        except OSError:
            absolute = os.path.dirname(absolute)
