"""Spreading work over the cores. The kernel and RE2 release the interpreter's lock, so threads are enough."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from typing import TypeVar

from ...base.system.resources import usable_cores

T = TypeVar("T")
R = TypeVar("R")

THREADS = min(usable_cores(), 8)


def in_order(
    threads: Executor, function: Callable[[T], R], items: Iterable[T], share: Callable[[T], float] = lambda _: 0
) -> Generator[tuple[T, Future[R]]]:
    """Each item with its future. Unlike `Executor.map`, it starts only a few ahead of the one that is waited for.

    It starts fewer if they are large: `share` gives an item's share of the memory that all of them may take.
    """
    ahead = deque[tuple[T, Future[R]]]()
    try:
        for item in items:
            ahead.append((item, threads.submit(function, item)))
            while len(ahead) > THREADS or sum(share(each) for each, _ in ahead) >= 1:
                yield ahead[0]
                ahead.popleft()
        while ahead:
            yield ahead[0]
            ahead.popleft()
    finally:
        for _, future in ahead:
            future.cancel()
