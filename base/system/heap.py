"""Telling glibc to give freed memory back. Other allocators lack these calls, and do so by themselves."""

import ctypes

_LIBC = ctypes.CDLL(None)
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def keep_heap_small() -> None:
    """By default, once a large file has been read, each thread's arena keeps twice that much for good."""
    if mallopt := getattr(_LIBC, "mallopt", None):
        for option, value in {_MMAP_THRESHOLD: 2 * 2**20, _TRIM_THRESHOLD: 8 * 2**20, _ARENA_MAX: 1}.items():
            mallopt(option, value)


def return_free_memory() -> None:
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)
