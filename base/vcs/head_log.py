"""Git's log of where HEAD has been, read without starting git."""

import os
import re
import time
from typing import NamedTuple

from ..system.folders import NO_WAITING
from .git import git_folders

_MAX_BYTES = 2**20
_CHECKOUT = re.compile(rb"(?m)^(\w+) (\w+) [^\t\n]*\tcheckout: moving from (\S+) to (\S+)$")
_LAST_ENTRY_BYTES = 2**13
_ENTRY = re.compile(r"(?m)^([0-9a-f]{40,}) ([0-9a-f]{40,}) [^\t\n]*> (\d+) [-+]\d+(?:\t(.*))?$")


class HeadEntry(NamedTuple):
    """One move of HEAD. Git describes it as "action: detail", such as "pull origin main: Fast-forward"."""

    old: str
    new: str
    time: int
    action: str
    detail: str = ""

    @property
    def command(self) -> str:
        return self.action.partition(" ")[0]

    @property
    def key(self) -> str:
        return f"{self.old} {self.new} {self.time}"


class LogPlace(NamedTuple):
    """A moment, and the key of the log's last entry then. The log's own times are whole seconds."""

    time: float
    entry: str | None


def log_place(root: str) -> LogPlace:
    entries = _last_entries(root, _LAST_ENTRY_BYTES)
    return LogPlace(time.time(), entries[-1].key if entries else "")


def entries_since(root: str, place: LogPlace) -> list[HeadEntry]:
    if log_place(root).entry == place.entry:
        return []
    entries = _last_entries(root, _MAX_BYTES)
    keys = [each.key for each in entries]
    if place.entry in keys:
        return entries[keys.index(place.entry) + 1 :]
    # The log was empty, or `git gc` has dropped that entry.
    return [each for each in entries if each.time > place.time - (place.entry == "")]


def _last_entries(root: str, size: int) -> list[HeadEntry]:
    path = _path(root)
    try:
        with open(os.open(path, os.O_RDONLY | NO_WAITING), "rb") as log:
            log.seek(max(0, os.path.getsize(path) - size))
            text = log.read(size).decode(errors="replace")
    except OSError:
        return []
    return [HeadEntry(old, new, int(when), *said.split(": ", 1)) for old, new, when, said in _ENTRY.findall(text)]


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
