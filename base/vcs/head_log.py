"""Git's log of where HEAD has been, read without starting git."""

import os
import re

from .git import git_folders

_MAX_BYTES = 2**20
_CHECKOUT = re.compile(rb"(?m)^(\w+) (\w+) [^\t\n]*\tcheckout: moving from (\S+) to (\S+)$")


def head_log_length(root: str) -> int:
    try:
        return os.path.getsize(_path(root))
    except OSError:
        return 0


def switch_since(root: str, length: int) -> tuple[str, str] | None:
    """From which branch to which, if checkouts since the log had that length have brought other commits and stayed."""
    if head_log_length(root) <= length:
        return None
    try:
        with open(_path(root), "rb") as log:
            log.seek(length)
            checkouts: list[tuple[bytes, ...]] = _CHECKOUT.findall(log.read(_MAX_BYTES))
    except OSError:
        return None
    if all(old == new for old, new, _, _ in checkouts) or checkouts[0][2] == checkouts[-1][3]:
        return None
    return checkouts[0][2].decode(errors="replace"), checkouts[-1][3].decode(errors="replace")


def _path(root: str) -> str:
    return os.path.join(git_folders(root)[0], "logs", "HEAD")
