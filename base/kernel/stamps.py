"""A file's identity, size and times as one number; and the stamps, times or watches of many files in one call."""

import os
from array import array
from collections.abc import Collection

from .library import COUNT, FLAG, STAMP, function
from .lists import zeros

SIZE_MASK = 2**27 - 1
# How long a stamp stays unsettled: on most file systems, and on any.
SETTLING_SECONDS, MAX_SETTLING_SECONDS = 0.025, 2.025
# The bits of an entry's state. One that is gone, or neither a file nor a symlink, has none.
IS_LISTED, IS_HARD_LINKED, IS_UNSETTLED, IS_UNREADABLE = 1, 2, 4, 8

_stamp_of = function("stamp_of", "UUUU", STAMP, is_short=True)
_is_unsettled = function("is_unsettled", "U", FLAG, is_short=True)
_stamp_entries = function("stamp_entries", "**u**")
_time_entries = function("time_entries", "**u**")


def stamp_of(status: os.stat_result) -> int:
    """A number that changes whenever the file does. Its low bits are the size, up to `SIZE_MASK`."""
    return _stamp_of(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def is_unsettled(status: os.stat_result) -> bool:
    """Whether the file changed so lately that another change could leave its stamp as it is."""
    return bool(_is_unsettled(status.st_ctime_ns))


def stamps_and_states(folder: str, names: Collection[str]) -> "tuple[array[int], array[int]]":
    stamps, states = zeros("q", len(names)), zeros("B", len(names))
    _stamp_entries(os.fsencode(folder), joined_names(names), len(names), stamps, states)
    return stamps, states


def times_and_inodes(folder: str, names: bytes) -> "tuple[array[float], array[int]]":
    """When each of these joined names last changed. Both are 0 for one that is gone."""
    count = names.count(0)
    times, inodes = array("d", [0]) * count, zeros("Q", count)
    _time_entries(os.fsencode(folder), names, count, times, inodes)
    return times, inodes


def add_watches(queue: int, paths: Collection[str], events: int) -> "array[int]":
    """For inotify. There are fewer than the paths if they ran out, and -1 for a path that cannot be watched."""
    watches = zeros("i", len(paths))
    return watches[: function("watch_files", "i*uu*", COUNT)(queue, joined_names(paths), len(paths), events, watches)]


def joined_names(names: Collection[str]) -> bytes:
    return os.fsencode("\0".join([*names, ""]))
