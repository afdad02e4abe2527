"""Following the listed files that some process has mapped for writing. Their writes raise no event."""

import os
import time
import zlib
from contextlib import suppress

from ...base.errors import Refusal
from ...base.file_names import path_in
from ...base.system.files import read_file
from ...base.system.folders import NO_WAITING
from ...base.system.watching.memory_maps import mapped_files

# To look through every process is too slow for a query. In the background it gets this share of one core.
_SHARE = 0.005
_MIN_PAUSE_SECONDS = 1.0
_SNIFFED_BYTES = 8192


class MappedFiles:
    """The workspace's mapped files as they were last found, with a checksum of each."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._checksums: dict[str, int | None] = {}
        self._due = time.monotonic() + _MIN_PAUSE_SECONDS

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def find(self) -> list[str]:
        return [path_in(self._root, absolute) for absolute in mapped_files()]

    def find_in_turn(self) -> list[str]:
        began = time.thread_time()
        paths = self.find()
        self._due = time.monotonic() + max(_MIN_PAUSE_SECONDS, (time.thread_time() - began) / _SHARE)
        return paths

    def follow(self, paths: list[str]) -> None:
        """These and no others. A database is left out: it is large, and no search looks into it."""
        self._checksums = {path: self._checksums.get(path) for path in paths if self._is_text(path)}

    def written(self) -> list[str]:
        """Since the last call, or perhaps before they were first found."""
        before, self._checksums = self._checksums, {path: self._checksum(path) for path in self._checksums}
        return [path for path, checksum in self._checksums.items() if checksum != before[path]]

    def _is_text(self, path: str) -> bool:
        with suppress(OSError), open(os.open(f"{self._root}/{path}", os.O_RDONLY | NO_WAITING), "rb") as file:
            return b"\0" not in (file.read(_SNIFFED_BYTES) or b"")
        return False

    def _checksum(self, path: str) -> int | None:
        with suppress(Refusal):
            if file := read_file(f"{self._root}/{path}", path):
                return zlib.crc32(file.data)
        return None
