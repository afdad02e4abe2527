"""Spreading work over the cores. The kernel and RE2 release the interpreter's lock, so threads are enough."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from itertools import islice
from typing import TypeVar

from ...base.system.resources import usable_cores

T = TypeVar("T")
R = TypeVar("R")

THREADS = min(usable_cores(), 8)


def in_order(threads: Executor, function: Callable[[T], R], items: Iterable[T]) -> Generator[tuple[T, Future[R]]]:
    """Each item with its future. Unlike `Executor.map`, it starts only a few ahead of the one that is waited for."""
    started = ((item, threads.submit(function, item)) for item in items)
    ahead = deque(islice(started, THREADS + 1))
    try:
        while ahead:
            yield ahead[0]
            ahead.popleft()
            ahead += islice(started, 1)
    finally:
        for _, future in ahead:
            future.cancel()
