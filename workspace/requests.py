"""How a feature hears of requests, so that the request path need not know it."""

from collections.abc import Callable
from typing import NamedTuple

from .call import Call, ChangeGuard


class Request(NamedTuple):
    """A tool's call, as it is about to run."""

    call: Call
    # Whether it is the session's work, and not a client's own question, as for a status line.
    is_work: bool
    # Whether it only reads or searches files, and so should wait for nothing.
    only_reads: bool
    # Stands for the agent's connection, if the request shows that the session is that agent's own.
    agent: object | None


class Subscriptions:
    """What features have asked to be told of. Each adds itself before the first request."""

    def __init__(self) -> None:
        # Called in the request's thread, before its handler. They may wait, and raise to cancel it.
        self.request_began: list[Callable[[Request], None]] = []
        # Called with what stood for the connection, and whether it vanished without saying so. They must not block.
        self.client_left: list[Callable[[object, bool], None]] = []
        self.change_guards: list[ChangeGuard] = []
