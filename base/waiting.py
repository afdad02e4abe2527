"""How long a caller waits for a server, and how it is told to stop waiting."""

import time
from collections.abc import Callable

_SLICE_SECONDS = 0.05


class Patience:
    """`seconds` applies to each wait. `check` raises when nobody wants the answer any more."""

    def __init__(self, seconds: float, check: Callable[[], None] = lambda: None) -> None:
        self.seconds = seconds
        self.check = check

    def until(self, attempt: Callable[[float], object], seconds: float | None = None) -> bool:
        """`attempt` blocks for at most the time that it is given, and says whether the wait is over."""
        deadline = time.monotonic() + (self.seconds if seconds is None else seconds)
        while True:
            self.check()
            left = deadline - time.monotonic()
            if attempt(max(0, min(left, _SLICE_SECONDS))):
                return True
            if left <= 0:
                return False
