"""Replacing a file of somebody else's program, so that only its content changes."""

import errno
import os
from pathlib import Path

from ...base.system.whole_files import replace_whole


class SetupError(Exception):
    """Nothing was changed. The message says why."""


def content_of(path: Path) -> bytes | None:
    if not path.exists():
        return None
    if not path.is_file():
        raise SetupError(f"{path} is not a regular file, and was left alone.")
    return path.read_bytes()


def replace_content(path: Path, data: bytes) -> None:
    """Links, mode and owner stay. A new file is private: clients keep keys beside their servers."""
    real = Path(os.path.realpath(path))
    real.parent.mkdir(parents=True, exist_ok=True)
    before = real.stat() if real.exists() else None
    if before and not os.access(real, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    if before and before.st_nlink > 1:
        _rewrite(real, data, before.st_size)
    else:
        replace_whole(str(real), data, 0o600)


def _rewrite(path: Path, data: bytes, old_size: int) -> None:
    """In place, which keeps hard links. What makes the file longer goes first, so a full disk leaves it as it was."""
    try:
        with open(path, "ab") as file:
            file.write(data[old_size:])
    except OSError:
        os.truncate(path, old_size)
        raise
    with open(path, "r+b") as file:
        file.write(data)
        file.truncate()
