"""Telling the hard links that belong to the workspace from those that it shares, as with pnpm's store."""

import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress

from cachetools import LRUCache

from ...base.system.files import entry_status
from ...base.vcs.roots import REPOSITORY_MARKERS
from .change import Change

Inode = tuple[int, int]

# In a container, pnpm keeps its store beside the project's files.
_STORES = (*REPOSITORY_MARKERS, ".pnpm-store")
_MAX_REMEMBERED = 1024
# Where all of a file's links were last found, so that only its first change has to search.
_remembered = LRUCache[tuple[str, Inode], list[str]](_MAX_REMEMBERED)
_lock = threading.Lock()


def inode_of(status: os.stat_result) -> Inode:
    return status.st_dev, status.st_ino


def linked_outside(root: str, changes: Iterable[Change]) -> set[Inode]:
    """Of the files that these changes rewrite, those that have a hard link which is not in the workspace."""
    statuses = (change.before.disk.status for change in changes if change.before.disk and change.rewrites)
    counts = {inode_of(each): each.st_nlink for each in statuses if each.st_nlink > 1}
    with _lock:
        missing = {inode: count for inode, count in counts.items() if not _are_where_they_were(root, inode, count)}
        return _not_all_found(root, missing) if missing else set()


def _not_all_found(root: str, link_counts: dict[Inode, int]) -> set[Inode]:
    """Searches the workspace until it has met every link of each file, and remembers where they were."""
    found: dict[Inode, list[str]] = {inode: [] for inode in link_counts}
    numbers = {number for _, number in link_counts}
    for path, entry in _files(root):
        status = entry_status(root, path) if entry.inode() in numbers else None
        if status is None or inode_of(status) not in found:
            continue
        inode = inode_of(status)
        found[inode].append(path)
        if len(found[inode]) == link_counts[inode]:
            _remembered[root, inode] = found.pop(inode)
            if not found:
                break
    return set(found)


def _are_where_they_were(root: str, inode: Inode, count: int) -> bool:
    statuses = (entry_status(root, path) for path in _remembered.get((root, inode), ()))
    return sum(status is not None and inode_of(status) == inode for status in statuses) == count


def _files(root: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Ignored ones too, the shallowest first."""
    folders = deque([""])
    while folders:
        prefix = folders.popleft()
        with suppress(OSError), os.scandir(os.path.join(root, prefix)) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield prefix + entry.name, entry
                elif entry.name not in _STORES:
                    folders.append(f"{prefix}{entry.name}/")
