"""Files that are being written through a memory map.

Such a write raises no event until the map is closed. It changes the file's times only if it is the first to its
page, and on a file system in memory not even then.
"""

import os
import re
from contextlib import suppress

from .mounts import mounts_of

# The permissions, offset, device, inode and path of a row of /proc/PID/maps.
_SHARED_AND_WRITABLE = re.compile(rb"w.s \w+ \S+ (\d+) +(/.*)")
_IN_MEMORY = ("tmpfs", "ramfs", "hugetlbfs")


def mapped_files() -> dict[str, int]:
    """The inode of each, by absolute path, in the processes that this user may inspect. Empty without /proc."""
    files: dict[str, int] = {}
    for process in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        with suppress(OSError), open(f"/proc/{process}/maps", "rb") as maps:
            for inode, path in _SHARED_AND_WRITABLE.findall(maps.read()):
                files[os.fsdecode(path).replace("\\012", "\n")] = int(inode)
    return files


def devices_in_memory(root: str) -> set[int]:
    """The workspace's devices on which a map may come and go, and leave a changed file's stamp as it was."""
    devices: set[int] = set()
    for point, kind in mounts_of(root):
        if kind in _IN_MEMORY:
            with suppress(OSError):
                devices.add(os.stat(point).st_dev)
    return devices
