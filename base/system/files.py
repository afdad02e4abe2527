"""Reading and writing one file, without ever blocking on something that is not one."""

import errno
import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import Refusal
from ..limits import FILE_BYTES

# Stands where a file's permissions would, for a symlink.
LINK_MODE = stat.S_IFLNK
_NOT_FILES = {
    stat.S_IFDIR: "a folder; `find` lists the files in it",
    stat.S_IFIFO: "a FIFO",
    stat.S_IFSOCK: "a socket",
    stat.S_IFCHR: "a device",
    stat.S_IFBLK: "a device",
}


class DiskFile(NamedTuple):
    """A file's bytes, or a symlink's target."""

    data: bytes
    status: os.stat_result

    @property
    def mode(self) -> int:
        return LINK_MODE if stat.S_ISLNK(self.status.st_mode) else stat.S_IMODE(self.status.st_mode)


def read_file(path: str, name: str) -> DiskFile | None:
    """None if nothing is there. `name` is what errors call the file."""
    try:
        _check(os.stat(path), name)
        # Should a FIFO take the file's place just now, opening it must not wait for a writer.
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            _check(status, name)
            return DiskFile(file.readall(), status)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            return None
        raise Refusal("io", f"Cannot read {name}: {error.strerror}.") from None


def read_entry(root: str, path: str, name: str) -> DiskFile | None:
    """The file or symlink at that very path. None for a folder, and for what lies behind a symlink."""
    status, absolute = entry_status(root, path), os.path.join(root, path)
    if status is None or stat.S_ISDIR(status.st_mode):
        return None
    if not stat.S_ISLNK(status.st_mode):
        return read_file(absolute, name)
    try:
        return DiskFile(os.readlink(os.fsencode(absolute)), status)
    except OSError as error:
        raise Refusal("io", f"Cannot read {name}: {error.strerror}.") from None


def entry_status(root: str, path: str) -> os.stat_result | None:
    """As `lstat`, but no symlink above the path is followed either."""
    try:
        status = os.lstat(os.path.join(root, path))
    except OSError:
        return None
    return None if is_behind_link(root, path) else status


def is_behind_link(root: str, path: str) -> bool:
    return any(os.path.islink(os.path.join(root, folder)) for folder in folders_above(path))


def folders_above(path: str) -> Iterator[str]:
    """Outermost first."""
    end = 0
    while (end := path.find("/", end + 1)) > 0:
        yield path[:end]


def read_at(descriptor: int, size: int, offset: int) -> bytes:
    return os.pread(descriptor, size, offset)


def write_at(descriptor: int, data: bytes | memoryview, offset: int) -> int:
    return os.pwrite(descriptor, data, offset)


def set_mode(descriptor: int, mode: int) -> None:
    os.fchmod(descriptor, mode)


def copy_owner(status: os.stat_result, path: str) -> None:
    os.chown(path, status.st_uid, status.st_gid)


def signature(path: str) -> tuple[int, int, int, int] | None:
    """Changes whenever the file is written or replaced, to within the file system's clock."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def check_size(size: int, name: str) -> None:
    if size > FILE_BYTES:
        raise Refusal("too_large", f"{name} is {size:,} bytes, and the limit is {FILE_BYTES >> 20} MiB.")


def _check(status: os.stat_result, name: str) -> None:
    if not stat.S_ISREG(status.st_mode):
        kind = _NOT_FILES.get(stat.S_IFMT(status.st_mode), "something else")
        raise Refusal("io", f"{name} is not a regular file but {kind}.")
    check_size(status.st_size, name)
