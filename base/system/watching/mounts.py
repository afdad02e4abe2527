"""The file systems that hold a folder, from Linux's mount table. Elsewhere none are known."""

import re
from typing import NamedTuple

from ...file_names import is_within

TABLE = "/proc/self/mounts"
# Other machines write to these, and the kernel here hears nothing of it.
_REMOTE = re.compile(
    r"nfs.*|cifs|smb.*|9p|v9fs|fuse(\..*)?|virtiofs|vboxsf|prl_fs|afs|ceph|lustre|gfs2|ocfs2|drvfs|gpfs"
)


class Mount(NamedTuple):
    """A file system's mount point and type."""

    point: str
    kind: str


def mounts_of(root: str, table: str = TABLE) -> list[Mount]:
    """The mount that holds the root, and those below it."""
    try:
        with open(table, encoding="utf-8", errors="surrogateescape") as file:
            rows = [line.split(" ") for line in file]
    except OSError:
        return []
    kinds = {unescaped(row[1]): row[2] for row in rows}
    holder = max((point for point in kinds if is_within(root, point)), key=len, default=None)
    return [Mount(point, kind) for point, kind in kinds.items() if point == holder or is_within(point, root)]


def remote_mount(root: str, table: str = TABLE) -> str | None:
    """The type of a network file system that holds the root or lies below it."""
    return next((mount.kind for mount in mounts_of(root, table) if _REMOTE.fullmatch(mount.kind)), None)


def unescaped(point: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), point)
