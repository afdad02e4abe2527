"""Paths as plain strings: which lies within which, how one is printed, and the names of staged files."""

import os
import re

# What would break a row, or strict JSON parsers: control characters and bytes that are not UTF-8.
_UNPRINTABLE = "[\x00-\x1f\udc80-\udcff]"
_STAGED = r"\.pillion-[0-9a-f]{12}-\d+\.tmp"


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_home_or_filesystem_root(folder: str) -> bool:
    return folder in ("/", os.path.realpath(os.path.expanduser("~")))


def escaped(name: str) -> str:
    if name.isprintable():
        return name
    return re.sub(_UNPRINTABLE, lambda found: f"\\x{ord(found[0]) & 0xFF:02X}", name)


def staged_name(nonce: str, position: int) -> str:
    return f".pillion-{nonce}-{position}.tmp"


def is_staged(file_name: str) -> bool:
    """Whether this is one of the files that a running commit keeps beside its targets."""
    return file_name.startswith(".pillion-") and re.fullmatch(_STAGED, file_name) is not None


def path_in(root: str, absolute: str) -> str:
    """`absolute` has no symlinks."""
    return absolute[len(root) :].lstrip("/") if is_within(absolute, root) else absolute
