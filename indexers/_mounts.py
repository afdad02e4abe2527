"""The file systems that hold a workspace, from Linux's mount table. Elsewhere none are known."""

import os
import re
import select
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from ..workspace._root import is_within

TABLE = "/proc/self/mounts"


class Mount(NamedTuple):
    point: str
    kind: str


def mounts_of(root: str, table: str = TABLE) -> list[Mount]:
    """The mount that holds the root, and those below it."""
    try:
        with open(table, encoding="utf-8", errors="surrogateescape") as file:
            rows = [line.split(" ") for line in file]
    except OSError:
        return []
    kinds = {_unescaped(row[1]): row[2] for row in rows}
    holder = max((point for point in kinds if is_within(root, point)), key=len, default=None)
    return [Mount(point, kind) for point, kind in kinds.items() if point == holder or is_within(point, root)]


class MountWatch:
    """Tells when something is mounted or unmounted at, above or below a root. inotify reports no mount."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._poll = select.poll()
        self._table: BinaryIO | None = None
        # `mountinfo` has each mount's id and source folder, so it shows one that was exchanged for another.
        with suppress(OSError):
            self._table = open("/proc/self/mountinfo", "rb")  # noqa: SIM115
            self._poll.register(self._table, select.POLLPRI)
        self._rows = self._relevant_rows()

    def has_changed(self) -> bool:
        """Since the last call. While the table stays the same this is one system call."""
        if not self._poll.poll(0):
            return False
        before, self._rows = self._rows, self._relevant_rows()
        return before != self._rows

    def close(self) -> None:
        if self._table:
            self._table.close()

    def _relevant_rows(self) -> list[str]:
        if self._table is None:
            return []
        self._table.seek(0)
        points = {row: _unescaped(row.split(" ")[4]) for row in map(os.fsdecode, self._table)}
        return [row for row, point in points.items() if is_within(point, self._root) or is_within(self._root, point)]


def _unescaped(point: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), point)
