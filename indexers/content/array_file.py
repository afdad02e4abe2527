"""Named arrays in one file that is written once, checked when it is opened, and then mapped."""

import json
import mmap
import os
import struct
import zlib
from collections.abc import Iterable
from typing import Any, BinaryIO

# The length of the table of contents that precedes it, and the checksum of all that precedes it.
_TRAILER = struct.Struct("<QI")
_ALIGNMENT = 64


class Damaged(Exception):
    """The file is cut short, corrupt or of another format."""


class ArrayWriter:
    """Writes named arrays, and then their table of contents and checksum."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._checksum = 0
        self._contents: dict[str, tuple[str, int, int]] = {}

    def add(self, name: str, kind: str, pieces: Iterable[bytes | memoryview]) -> None:
        """The pieces are joined. `kind` is the `array` module's code for their items."""
        self._write(bytes(-self._file.tell() % _ALIGNMENT))
        start = self._file.tell()
        for piece in pieces:
            self._write(piece)
        self._contents[name] = kind, start, self._file.tell()

    def finish(self, label: str) -> None:
        contents = json.dumps([label, self._contents]).encode()
        self._write(contents)
        self._file.write(_TRAILER.pack(len(contents), self._checksum))

    def _write(self, data: bytes | memoryview) -> None:
        self._checksum = zlib.crc32(data, self._checksum)
        self._file.write(data)


class ArrayFile:
    """The arrays of one file, mapped into memory.

    Raises `Damaged` unless the file is whole and was finished with this label.
    """

    def __init__(self, path: str, label: str, *, is_new: bool = False) -> None:
        """The checksum of a file that this process has just written is not checked."""
        self.path = path
        self._file = open(path, "rb", buffering=0)  # noqa: SIM115 - `is_intact` needs it for as long as the map lives
        self._state = self._current_state()
        self.size = self._state[0]
        end = self.size - _TRAILER.size
        if end < 0:
            raise Damaged
        mapped = memoryview(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ))
        length, checksum = _TRAILER.unpack(mapped[end:])
        if not 0 < length <= end or not (is_new or zlib.crc32(mapped[:end]) == checksum):
            raise Damaged
        found_label, contents = json.loads(mapped[end - length : end].tobytes())
        if found_label != label:
            raise Damaged
        self.arrays: dict[str, Any] = {
            name: mapped[start:stop].cast(kind) for name, (kind, start, stop) in contents.items()
        }

    @property
    def is_intact(self) -> bool:
        """Removing the file does no harm, but writing to it would show through the map."""
        return self._current_state() == self._state

    def _current_state(self) -> tuple[int, int]:
        status = os.fstat(self._file.fileno())
        return status.st_size, status.st_mtime_ns

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
