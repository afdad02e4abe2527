"""Noticing mounts."""

import os
import select
from contextlib import suppress
from typing import BinaryIO

from ...file_names import is_within
from .mounts import unescaped


class MountWatch:
    """A watch on the mounts at, above and below a root. inotify reports no mount."""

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
        points = {row: unescaped(row.split(" ")[4]) for row in map(os.fsdecode, self._table)}
        return [row for row, point in points.items() if is_within(point, self._root) or is_within(self._root, point)]
