"""The signals by which a process is asked to end."""

import signal
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import asyncio

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def when_asked_to_end(
    handler: Callable[[signal.Signals], object], loop: "asyncio.AbstractEventLoop | None" = None
) -> None:
    """With a loop, the handler runs as one of its callbacks."""
    for number in _ENDING:
        if loop:
            loop.add_signal_handler(number, handler, number)
        else:
            signal.signal(number, lambda number, _: handler(signal.Signals(number)))


def ended_by(exit_code: int) -> str:
    """The words for a negative exit code."""
    return f"was ended by a signal ({signal.strsignal(-exit_code)})"
