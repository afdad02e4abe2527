"""The file system's primitives for replacing a file without losing another program's write."""

import ctypes
import errno
import fcntl
import os
import signal
import sys
from contextlib import suppress
from typing import Literal

from ..waiting import wait_until
from .watching.memory_maps import mapped_files

_AT_FDCWD = -100
_LINUX_FLAGS = {"no_replace": 1, "exchange": 2}
# RENAME_EXCL and RENAME_SWAP.
_MACOS_FLAGS = {"no_replace": 4, "exchange": 2}
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)
_WRITER_WAIT_SECONDS = 0.05
_libc = ctypes.CDLL(None, use_errno=True)
_renameat2 = getattr(_libc, "renameat2", None)
_renamex_np = getattr(_libc, "renamex_np", None)


def exchange(staged: str, target: str) -> None:
    """Put `staged` in `target`'s place, and what stood there in its own.

    Where the file system cannot swap, the target is first moved to a spare name, so that nothing is ever renamed
    over a file that somebody has just saved. If one appears in the gap, FileExistsError leaves the spare behind.
    """
    # In the other order, inotify's last event for the target is "moved away", and editors do not reload.
    if _rename(target, staged, "exchange"):
        return
    spare = spare_for(staged)
    os.rename(target, spare)
    try:
        rename_without_replacing(staged, target)
    except OSError:
        rename_without_replacing(spare, target)
        raise
    try:
        os.rename(spare, staged)
    except OSError:
        os.rename(target, staged)
        rename_without_replacing(spare, target)
        raise


def move(source: str, target: str, staged: str) -> None:
    """As `rename_without_replacing`, for a source that another program may save at any moment."""
    if _rename(source, target, "no_replace"):
        return
    spare = spare_for(staged)
    os.rename(source, spare)
    try:
        rename_without_replacing(spare, target)
    except OSError:
        rename_without_replacing(spare, source)
        raise


def spare_for(staged: str) -> str:
    """Where a file waits while `exchange` or `move` does in several steps what the system cannot do in one."""
    head, _, position = staged.rpartition("-")
    return f"{head}-0{position}"


def rename_without_replacing(source: str, target: str) -> None:
    """`source` is a name that only we use."""
    if _rename(source, target, "no_replace"):
        return
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.EMLINK, *_UNSUPPORTED):
            raise
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target) from None
        os.rename(source, target)
    else:
        with suppress(OSError):
            os.unlink(source)


def sync_file(descriptor: int) -> None:
    # On macOS `fsync` stops at the drive's cache. Not every file system there has the full one.
    if (full_sync := getattr(fcntl, "F_FULLFSYNC", None)) is not None:
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTTY, *_UNSUPPORTED):
                raise
    os.fsync(descriptor)


def sync_folder(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        sync_file(descriptor)
    except OSError as error:
        # Some network file systems cannot sync a folder.
        if error.errno != errno.EINVAL:
            raise
    finally:
        os.close(descriptor)


class WriterWatch:
    """A Linux lease on an open file: other programs that open it for writing wait until it is closed or released.

    A program that has the old file open when it is renamed away writes into the void, and no
    comparison of contents can see that coming. Where `is_leased` is False, ask `written_by_others`.
    A descriptor that may write needs an `exclusive` lease, which counts readers as writers.
    """

    def __init__(self, descriptor: int, *, exclusive: bool = False) -> None:
        self._descriptor = descriptor
        self._kind = fcntl.F_WRLCK if exclusive else fcntl.F_RDLCK
        self.is_leased = False
        self.held_by_writer = False
        if sys.platform == "linux" and not wait_until(self._try_lease, _WRITER_WAIT_SECONDS, every=0.001):
            self.held_by_writer = True

    def writer_is_waiting(self) -> bool:
        if sys.platform != "linux" or not self.is_leased:
            return False
        return fcntl.fcntl(self._descriptor, fcntl.F_GETLEASE) != self._kind

    def release(self) -> None:
        if sys.platform == "linux" and self.is_leased:
            with suppress(BlockingIOError):  # The kernel has ended it, after a long wait.
                fcntl.fcntl(self._descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)

    def _try_lease(self) -> bool:
        """False while another program has the file open for writing."""
        assert sys.platform == "linux"
        try:
            # The default, SIGIO, would end this process. SIGURG is ignored.
            fcntl.fcntl(self._descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(self._descriptor, fcntl.F_SETLEASE, self._kind)
        except PermissionError:
            # It is another user's file, and that user's programs cannot be looked at either.
            self.held_by_writer = True
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        else:
            self.is_leased = True
        return True


def written_by_others() -> set[tuple[int, int]]:
    """The device and inode of each file that another process may write to. It asks them all, which is slow."""
    from .processes.process import living_processes  # psutil is slow to import.

    others = living_processes(lambda process: process.pid != os.getpid())
    inodes: set[tuple[int, int]] = set()
    for path in {*mapped_files(), *(path for process in others for path in process.files_written())}:
        with suppress(OSError):
            status = os.stat(path)
            inodes.add((status.st_dev, status.st_ino))
    return inodes


def _rename(source: str, target: str, how: Literal["no_replace", "exchange"]) -> bool:
    """False if this system or file system lacks the call."""
    old, new = os.fsencode(source), os.fsencode(target)
    if _renameat2 is not None:
        failed = _renameat2(_AT_FDCWD, old, _AT_FDCWD, new, _LINUX_FLAGS[how])
    elif _renamex_np is not None:
        failed = _renamex_np(old, new, _MACOS_FLAGS[how])
    else:
        return False
    if failed and (number := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(number, os.strerror(number), target)
    return not failed
