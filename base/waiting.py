"""Waiting for a condition, with a time limit and a way to be told to stop."""

import time
from collections.abc import Callable

# The longest that a wait blocks before it looks whether it is still wanted.
SLICE_SECONDS = 0.05


def wait_until(
    condition: Callable[[], object],
    seconds: float = float("inf"),
    *,
    every: float = 0.005,
    while_waiting: Callable[[], None] = lambda: None,
) -> bool:
    """Polls what nothing announces. False if the time ran out. `while_waiting` raises to give up."""
    deadline = time.monotonic() + seconds
    while not condition():
        while_waiting()
        if time.monotonic() >= deadline:
            return False
        time.sleep(every)
    return True


def block_until(attempt: Callable[[float], object], while_waiting: Callable[[], None]) -> None:
    """`attempt` blocks for at most the time that it is given, and says whether the wait is over.

    `while_waiting` raises to give up.
    """
    while not attempt(SLICE_SECONDS):
        while_waiting()


class Timeout:
    """A time limit for each of several blocking waits. `check` raises when nobody wants the answer any more."""

    def __init__(self, seconds: float, check: Callable[[], None] = lambda: None) -> None:
        self.seconds = seconds
        self.check = check

    def until(self, attempt: Callable[[float], object], seconds: float | None = None) -> bool:
        """`attempt` blocks for at most the time that it is given, and says whether the wait is over."""
        deadline = time.monotonic() + (self.seconds if seconds is None else seconds)
        while True:
            self.check()
            left = deadline - time.monotonic()
            if attempt(max(0, min(left, SLICE_SECONDS))):
                return True
            if left <= 0:
                return False
