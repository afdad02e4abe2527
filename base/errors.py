"""The ways in which any layer says no."""

from typing import Literal

Reason = Literal[
    "stale",
    "unseen",
    "bad_range",
    "overlap",
    "no_op",
    "malformed",
    "syntax",
    "not_found",
    "ambiguous",
    "binary",
    "encoding",
    "too_large",
    "outside_workspace",
    "denied",
    "out_of_scope",
    "conflict",
    "io",
    "untrusted",
    "no_server",
    "server_failed",
    "limit",
    "blocked",
]


class Refusal(Exception):
    """A request that was understood and is not carried out.

    The message says what happened and what to do next; `data` joins the error's data on the wire.
    """

    def __init__(self, reason: Reason, message: str, **data: object) -> None:
        super().__init__(message)
        self.reason: Reason = reason
        self.message = message
        self.data = data

    def __reduce__(self) -> tuple[object, ...]:
        """So that a worker process can raise one."""
        return Refusal, (self.reason, self.message), self.__dict__


class InvalidParams(Exception):
    """A request that is wrong in itself. The message names the field."""


class Cancelled(Exception):
    """The client cancelled the request, or left."""
