"""Where this platform keeps a user's files, and what it knows of a folder and of the host."""

import os
import sys
from typing import Literal

# Flags for `os.open`: fail at a symlink, do not wait for a FIFO's writer, and fail at anything but a folder.
NO_LINK, NO_WAITING = os.O_NOFOLLOW, os.O_NONBLOCK
# Where an organisation puts the settings that bind every user's Claude Code.
CLAUDE_CODE_MANAGED = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_SIZE = 256
_STATX_BIRTH = slice(80, 92)
_MAX_HANDLE_BYTES = 128


def home(kind: Literal["config", "state", "cache"]) -> str:
    if override := os.environ.get("PILLION_HOME"):
        base = os.path.realpath(os.path.expanduser(override))
        return base if kind == "config" else os.path.join(base, kind)
    # Imported late: a command's start-up time counts, and PILLION_HOME makes this unnecessary.
    import platformdirs

    finders = {
        "config": platformdirs.user_config_dir,
        "state": platformdirs.user_state_dir,
        "cache": platformdirs.user_cache_dir,
    }
    return finders[kind]("pillion")


def this_host() -> str:
    return os.uname().nodename


def birth_of(folder: str) -> str:
    """Empty if the file system keeps no such time."""
    if sys.platform != "linux":
        return str(getattr(os.stat(folder), "st_birthtime", ""))
    import ctypes  # A repository's command never comes here, and its start-up time counts.

    statx, answer = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(_STATX_SIZE)
    if statx is None or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, answer):
        return ""
    is_given = int.from_bytes(answer.raw[:4], sys.byteorder) & _STATX_BTIME
    return answer.raw[_STATX_BIRTH].hex() if is_given else ""


def handle_of(folder: str) -> str:
    """Linux's file handle, which holds the inode and how often that was reused. Empty where there is none."""
    import ctypes

    find = getattr(ctypes.CDLL(None), "name_to_handle_at", None)
    # The room that there is, the handle's type, and the handle.
    answer = ctypes.create_string_buffer(_MAX_HANDLE_BYTES.to_bytes(4, sys.byteorder), 8 + _MAX_HANDLE_BYTES)
    if find is None or find(_AT_FDCWD, os.fsencode(folder), answer, ctypes.byref(ctypes.c_int()), 0):
        return ""
    return answer.raw.rstrip(b"\0").hex()
