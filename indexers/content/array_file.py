"""Named arrays in one file that is written once, checked when it is opened, and then mapped."""

import json
import mmap
import os
import struct
import zlib
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

# The length of the table of contents that precedes it, and the checksum of all that precedes it.
_TRAILER = struct.Struct("<QI")
_ALIGNMENT = 64
_CHUNK_BYTES = 2**20


class Damaged(Exception):
    """The file is cut short, corrupt or of another format."""


class ArrayWriter:
    """Writes named arrays, and then their table of contents and checksum."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._checksum = 0
        self._contents: dict[str, tuple[int, str, int]] = {}

    def add(self, name: str, pieces: Iterable[NDArray[Any]]) -> None:
        """The pieces, of which there is at least one, are flattened and joined."""
        self._write(bytes(-self._file.tell() % _ALIGNMENT))
        offset, count = self._file.tell(), 0
        for piece in pieces:
            self._write(np.ascontiguousarray(piece).reshape(-1).view(np.uint8).data)
            count += piece.size
            self._contents[name] = offset, piece.dtype.str, count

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

    def __init__(self, path: str, label: str) -> None:
        self.path = path
        self._file = open(path, "rb", buffering=0)  # noqa: SIM115 - `is_intact` needs it for as long as the map lives
        self._state = self._current_state()
        self.size = self._state[0]
        end = self.size - _TRAILER.size
        if end < 0:
            raise Damaged
        checksum = 0
        for start in range(0, end, _CHUNK_BYTES):
            checksum = zlib.crc32(self._file.read(min(_CHUNK_BYTES, end - start)), checksum)
        length, expected = _TRAILER.unpack(self._file.read(_TRAILER.size).ljust(_TRAILER.size))
        if checksum != expected or not 0 < length <= end:
            raise Damaged
        mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        found_label, contents = json.loads(mapped[end - length : end])
        if found_label != label:
            raise Damaged
        self.arrays: dict[str, NDArray[Any]] = {
            name: np.frombuffer(mapped, kind, count, offset) for name, (offset, kind, count) in contents.items()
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
