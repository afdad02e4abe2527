"""The notifications that Pillion reads: pushed diagnostics, progress, status and messages."""

from typing import NamedTuple

from .diagnostics import ServerDiagnostic, parse_diagnostic
from .fields import BadField, Parser, array, each, field, integer, optional, peek, string, unparsed, uri

PUBLISH_DIAGNOSTICS = "textDocument/publishDiagnostics"


class Published(NamedTuple):
    """One file's pushed diagnostics."""

    uri: str
    version: int | None
    items: tuple[ServerDiagnostic, ...]
    # Why the items could not be parsed. That fails the questions about this file, and leaves the server running.
    problem: str | None = None


class TaskStep(NamedTuple):
    """A step of a task: `begin`, `report` or `end`."""

    token: str
    step: str
    title: str


class Status(NamedTuple):
    """rust-analyzer's word on its own state. `health` is `ok`, `warning` or `error`."""

    is_quiescent: bool
    health: str
    message: str


class BuildStatus(NamedTuple):
    """jdtls's word on whether it could import the project's build."""

    is_sound: bool


class Logged(NamedTuple):
    """A line of the server's log."""

    message: str


class ShownMessage(NamedTuple):
    """A message that the server wants a person to see."""

    message: str


Notification = Published | TaskStep | Status | BuildStatus | Logged | ShownMessage


def _published(params: object) -> Published:
    file = field(params, "uri", uri)
    version = None if peek(params, "version") is None else field(params, "version", integer)
    field(params, "diagnostics", array)
    try:
        return Published(file, version, field(params, "diagnostics", each(parse_diagnostic)))
    except BadField as error:
        return Published(file, version, (), error.describe("params"))


def _progress(params: object) -> TaskStep:
    # The value of a partial result has any shape.
    token, value = field(params, "token", str), field(params, "value", unparsed)
    return TaskStep(token, str(peek(value, "kind") or ""), str(peek(value, "title") or token))


def _status(params: object) -> Status:
    message = optional(params, "message", string) or ""
    return Status(field(params, "quiescent", bool), field(params, "health", str), message)


def _language_status(params: object) -> BuildStatus | Logged:
    kind = str(peek(params, "type"))
    return BuildStatus(_message(params) == "OK") if kind == "ProjectStatus" else Logged(kind)


def _message(params: object) -> str:
    return str(peek(params, "message") or "")


NOTIFICATION_PARSERS: dict[str, Parser[Notification]] = {
    PUBLISH_DIAGNOSTICS: _published,
    "$/progress": _progress,
    "experimental/serverStatus": _status,
    "window/logMessage": lambda params: Logged(_message(params)),
    # jdtls's own.
    "language/status": _language_status,
    "window/showMessage": lambda params: ShownMessage(_message(params)),
}
