"""The JSON-RPC envelope, and the params of the requests that a server makes of us."""

import json
from typing import NamedTuple

from .fields import BadField, each, field, mapping, optional, string

_MAX_ERROR_LENGTH = 1000


class Incoming(NamedTuple):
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


def parse_message(body: bytes) -> Incoming | Response:
    try:
        decoded = json.loads(body)
    except (ValueError, RecursionError):
        raise BadField("is not JSON") from None
    message = mapping(decoded)
    if "method" in message:
        return Incoming(str(message["method"]), message.get("params"), "id" in message, message.get("id"))
    if message.keys().isdisjoint(("result", "error", "id")):
        raise BadField("is missing", "id")
    if isinstance(message.get("id"), dict | list):
        raise BadField("should be a number or a string", "id")
    error = None if message.get("error") is None else field(message, "error", _error)
    return Response(message.get("id"), message.get("result"), error)


def parse_sections(params: object) -> tuple[str | None, ...]:
    """The sections that `workspace/configuration` asks for."""
    return field(params, "items", each(lambda item: optional(item, "section", string)))


def parse_registrations(params: object) -> tuple[str, ...]:
    """The methods that `client/registerCapability` registers."""
    return field(params, "registrations", each(lambda item: field(item, "method", str)))


def _error(value: object) -> ResponseError:
    error = mapping(value)
    return ResponseError(str(error.get("message"))[:_MAX_ERROR_LENGTH].removesuffix("."), error.get("code"))
