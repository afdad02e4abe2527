"""A file's identity, size and times as one number, which changes whenever the file does."""

import os
import time

_SIZE_BITS = 27
SIZE_MASK = 2**_SIZE_BITS - 1
_HASH_MASK = 2 ** (63 - _SIZE_BITS) - 1
_SECOND = 10**9
# Kernels stamp files from a clock that ticks as seldom as every 10 ms, and some file systems keep only even seconds.
SETTLING_SECONDS, MAX_SETTLING_SECONDS = 0.025, 2.025
_FINE_TICK = int(SETTLING_SECONDS * _SECOND)
_COARSE_TICK = int(MAX_SETTLING_SECONDS * _SECOND)


def stamp_of(status: os.stat_result) -> int:
    """Its low bits are the size, up to `SIZE_MASK`. Hashes of numbers are the same in every process."""
    size = status.st_size
    mixed = hash((status.st_ino, size, status.st_mtime_ns, status.st_ctime_ns))
    return (mixed & _HASH_MASK) << _SIZE_BITS | (size if size < SIZE_MASK else SIZE_MASK)


def is_unsettled(status: os.stat_result) -> bool:
    """Whether the file changed so lately that another change could leave its stamp as it is."""
    changed = status.st_ctime_ns
    return abs(time.time_ns() - changed) < (_FINE_TICK if changed % _SECOND else _COARSE_TICK)
