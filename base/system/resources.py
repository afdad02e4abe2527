"""This process's memory, cores and descriptors."""

import ctypes
import os
import resource

_LIBC = ctypes.CDLL(None)
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def keep_heap_small() -> None:
    """Tells glibc to give freed memory back. Other allocators lack these calls, and do so by themselves.

    By default, once a large file has been read, each thread's arena keeps twice that much for good.
    """
    if mallopt := getattr(_LIBC, "mallopt", None):
        for option, value in {_MMAP_THRESHOLD: 2 * 2**20, _TRIM_THRESHOLD: 8 * 2**20, _ARENA_MAX: 1}.items():
            mallopt(option, value)


def return_free_memory() -> None:
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def allow_descriptors(wanted: int) -> None:
    """Raises the limit on open descriptors, as far as that is allowed."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard) if hard >= 0 else wanted, hard))


def descriptor_usage() -> tuple[int, int]:
    """How many are open, and how many may be."""
    return len(os.listdir("/dev/fd")), resource.getrlimit(resource.RLIMIT_NOFILE)[0]
