"""Linux's inotify. The kernel queues an event before the write returns, so draining the queue is an exact barrier."""

import ctypes
import errno
import os
import struct
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ...kernel.stamps import add_watches

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 0x2, 0x4, 0x8, 0x40, 0x80, 0x100, 0x200
_DELETE_SELF, _MOVE_SELF, _UNMOUNT, _OVERFLOW, _IGNORED = 0x400, 0x800, 0x2000, 0x4000, 0x8000
_ONLYDIR, _DONT_FOLLOW, _EXCL_UNLINK = 0x1000000, 0x2000000, 0x4000000
_WANTED = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE
_WANTED_OF_FILES = _MODIFY | _ATTRIB | _CLOSE_WRITE | _DONT_FOLLOW
_EVENT = struct.Struct("iIII")
_MAX_EVENT_BYTES = _EVENT.size + 4096
_READ_BYTES = 2**16
# Twice the kernel's usual queue. A writer that outruns the reader must not hold up a search for ever.
_MAX_EVENTS = 2**15
_OLD_KERNELS_LIMIT = 8192
_NONE_LEFT = "no inotify watches are left; raise fs.inotify.max_user_watches"


class OutOfWatches(Exception):
    """A watch could not be added, because the kernel's limit or the user's is reached."""


class _Inotify:
    """One queue of events. Raises OSError where there is none to be had."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        if not hasattr(self._libc, "inotify_init1"):
            raise OSError(errno.ENOSYS, "this platform has no inotify")
        self.descriptor: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self.descriptor < 0:
            raise OSError(ctypes.get_errno(), f"inotify failed: {os.strerror(ctypes.get_errno())}")

    def drain(self) -> set[str] | None:
        """The paths that something happened to. None if events were lost."""
        paths: set[str] = set()
        lost = False
        for count, (watch, mask, name) in enumerate(self._events()):
            if count > _MAX_EVENTS:
                return None
            if mask & (_OVERFLOW | _UNMOUNT | _DELETE_SELF | _MOVE_SELF):
                lost = True
            else:
                paths.update(self._take(watch, mask, name))
        return None if lost else paths

    def close(self) -> None:
        os.close(self.descriptor)

    def _take(self, watch: int, mask: int, name: bytes) -> list[str]:
        """The paths that an event is about."""
        raise NotImplementedError

    def _add(self, absolute: str, mask: int) -> int:
        """The inode's watch, or -1 if the path is gone or cannot be read."""
        watch: int = self._libc.inotify_add_watch(self.descriptor, os.fsencode(absolute), mask)
        if watch < 0 and ctypes.get_errno() in (errno.ENOSPC, errno.ENOMEM):
            raise OutOfWatches(_NONE_LEFT)
        return watch

    def _events(self) -> Iterator[tuple[int, int, bytes]]:
        while True:
            try:
                data = os.read(self.descriptor, _READ_BYTES)
            except BlockingIOError:
                return
            position = 0
            while position < len(data):
                watch, mask, _, length = _EVENT.unpack_from(data, position)
                position += _EVENT.size + length
                yield watch, mask, data[position - length : position].rstrip(b"\0")
            if len(data) < _READ_BYTES - _MAX_EVENT_BYTES:
                return


class FolderWatches(_Inotify):
    """Watches on folders. They report what is done to each entry, under that name."""

    def __init__(self) -> None:
        super().__init__()
        # A folder that is mounted in a second place has one watch and two names.
        self._folders: dict[int, tuple[str, ...]] = {}
        self._watches: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._folders)

    @property
    def watches_root(self) -> bool:
        """No parent announces a root that is removed and made again."""
        return "" in self._watches

    def watch(self, folder: str, absolute: str, max_watches: int) -> None:
        """A watch stays with its inode, so a folder that was moved here brings its own."""
        mask = _WANTED | _ONLYDIR | _DONT_FOLLOW | _EXCL_UNLINK | (0 if folder else _DELETE_SELF | _MOVE_SELF)
        watch = self._add(absolute, mask)
        if self._watches.get(folder) != watch:
            self.unwatch(folder)
            if watch >= 0:
                self._folders[watch], self._watches[folder] = (*self._folders.get(watch, ()), folder), watch
        if len(self._folders) > max_watches:
            raise OutOfWatches(f"more than {max_watches:,} folders need a watch; raise `[search] max_watches`")

    def unwatch(self, folder: str) -> None:
        if (watch := self._watches.pop(folder, None)) is None:
            return
        if others := tuple(each for each in self._folders.pop(watch) if each != folder):
            self._folders[watch] = others
        else:
            self._libc.inotify_rm_watch(self.descriptor, watch)

    def unwatch_all(self) -> None:
        for folder in list(self._watches):
            self.unwatch(folder)

    def _take(self, watch: int, mask: int, name: bytes) -> list[str]:
        return [folder + os.fsdecode(name) for folder in self._folders.get(watch, ()) if name]


class FileWatches(_Inotify):
    """Watches on files. They report what is done under any name, such as a hard link that lies elsewhere.

    It has a queue of its own because the kernel merges only like events that follow one another: in the folders'
    queue each write to a log would add two.
    """

    def __init__(self) -> None:
        super().__init__()
        # By watch, which the kernel counts up from 1. There is one for each file, so a dict would be too large.
        self._paths: list[str | None] = []
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def issued(self) -> int:
        """How many watches there have been. That of a file which is no longer listed lasts until it is deleted."""
        return len(self._paths)

    def watch(self, root: str, paths: Sequence[str]) -> None:
        """`root` ends with a slash. Of several names for one file, the last is kept."""
        watches = add_watches(self.descriptor, [root + path for path in paths], _WANTED_OF_FILES)
        first = len(self._paths)
        if watches == array("i", range(first, first + len(paths))):
            self._paths += paths
            self._count += len(paths)
            return
        self._paths += [None] * (max(watches, default=0) + 1 - first)
        for watch, path in zip(watches, paths, strict=False):
            if watch >= 0:
                self._count += self._paths[watch] is None
                self._paths[watch] = path
        if len(watches) < len(paths):
            raise OutOfWatches(_NONE_LEFT)

    def _take(self, watch: int, mask: int, name: bytes) -> list[str]:
        if (path := self._paths[watch]) is None:
            return []
        if mask & _IGNORED:
            self._paths[watch] = None
            self._count -= 1
        return [path]


def user_watch_limit() -> int:
    """What all of the user's programs share."""
    with suppress(OSError, ValueError):
        return int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())
    return _OLD_KERNELS_LIMIT
