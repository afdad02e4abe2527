"""The JSON-RPC envelope, and the params of the requests that a server makes of us."""

import json
from typing import NamedTuple, cast

from .fields import BadField, each, field, mapping, optional, peek, string

_MAX_ERROR_LENGTH = 1000
_ALL_EVENTS = 0b111


class ServerMessage(NamedTuple):
    """A server's request or notification."""

    method: str
    params: object
    is_request: bool
    id: object


class ResponseError(NamedTuple):
    """A server's reason for refusing a request."""

    message: str
    code: object


class Response(NamedTuple):
    """A server's reply. Only whoever asked knows how to parse `result`."""

    id: object
    result: object
    error: ResponseError | None


class FileWatcher(NamedTuple):
    """Files that a server wants to hear of. `events` has a bit each for creation, change and deletion."""

    glob: str
    # The URI of the folder that the glob starts from.
    base: str | None
    events: int


class Registration(NamedTuple):
    """A capability that a server takes up after its start."""

    method: str
    id: str
    watchers: tuple[FileWatcher, ...]


def parse_message(body: bytes) -> ServerMessage | Response:
    try:
        decoded = json.loads(body)
    except (ValueError, RecursionError):
        raise BadField("is not JSON") from None
    message = mapping(decoded)
    if "method" in message:
        return ServerMessage(str(message["method"]), message.get("params"), "id" in message, message.get("id"))
    if message.keys().isdisjoint(("result", "error", "id")):
        raise BadField("is missing", "id")
    if isinstance(message.get("id"), dict | list):
        raise BadField("should be a number or a string", "id")
    error = None if message.get("error") is None else field(message, "error", _error)
    return Response(message.get("id"), message.get("result"), error)


def parse_sections(params: object) -> tuple[str | None, ...]:
    """The sections that `workspace/configuration` asks for."""
    return field(params, "items", each(lambda item: optional(item, "section", string)))


def parse_registrations(params: object) -> tuple[Registration, ...]:
    """What `client/registerCapability` registers."""
    return field(params, "registrations", each(_registration))


def parse_unregistrations(params: object) -> tuple[str, ...]:
    """The ids that `client/unregisterCapability` withdraws. The misspelling is LSP's."""
    return optional(params, "unregisterations", each(lambda item: field(item, "id", str))) or ()


def _registration(item: object) -> Registration:
    """A watcher of a shape that is not known is passed over, which costs less than the server."""
    watchers = peek(item, "registerOptions", "watchers")
    parsed = map(_watcher, cast(list[object], watchers)) if isinstance(watchers, list) else ()
    return Registration(field(item, "method", str), str(peek(item, "id")), tuple(filter(None, parsed)))


def _watcher(item: object) -> FileWatcher | None:
    pattern, events = peek(item, "globPattern"), peek(item, "kind")
    glob = peek(pattern, "pattern") or pattern
    base = peek(pattern, "baseUri", "uri") or peek(pattern, "baseUri")
    if not isinstance(glob, str):
        return None
    return FileWatcher(
        glob, base if isinstance(base, str) else None, events if isinstance(events, int) else _ALL_EVENTS
    )


def _error(value: object) -> ResponseError:
    error = mapping(value)
    return ResponseError(str(error.get("message"))[:_MAX_ERROR_LENGTH].removesuffix("."), error.get("code"))
