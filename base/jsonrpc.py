"""JSON-RPC messages in LSP frames, with no I/O. Bad bytes give an error, and the stream goes on."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .limits import MESSAGE_BYTES

Message = dict[str, Any]

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
NOT_INITIALIZED = -32002
CANCELLED = -32800
REFUSED = -32803

# Between a front end and the daemon only.
ATTACH = "pillion/attach"
STOP = "pillion/stop"

# No message holds itself, and to look for that takes time.
_ENCODER = json.JSONEncoder(check_circular=False)
_MAX_HEADER_LINE = 1024
_FIELD = re.compile(rb"([A-Za-z][\w-]*):[ \t]*([^\r\n]*?)[ \t]*\r?\n")
# A raw line end cannot stand inside a JSON string, so this never matches within a body.
_NEXT_FRAME = rb"(?i)content-length:[ \t]*\d+[ \t]*\r?\n"
_LEADING_ID = rb'\s*\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,)*\s*"id"\s*:\s*(\d{1,18}|"[\w .:-]*")'


class WireError(Exception):
    """A JSON-RPC error. `reply` is the response that reports it."""

    def __init__(self, code: int, message: str, request_id: object = None, data: object = None) -> None:
        super().__init__(message)
        error = {"code": code, "message": message} | ({"data": data} if data else {})
        self.reply: Message = {"jsonrpc": "2.0", "id": request_id, "error": error}


def server_failed(message: str, request_id: object = None) -> WireError:
    return WireError(REFUSED, message, request_id, {"reason": "server_failed"})


def frame(body: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def encode(message: Message) -> bytes:
    return frame(_ENCODER.encode(message).encode())


def decode(body: bytes) -> Message:
    """A well-formed request, notification or response."""
    try:
        message: Any = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise WireError(PARSE_ERROR, f"The message is not valid JSON: {error}.") from None
    if type(message) is not dict:
        raise WireError(INVALID_REQUEST, "A message must be a JSON object. LSP has no batches.")
    return _checked(message)  # pyright: ignore[reportUnknownArgumentType]


def _checked(message: Message) -> Message:
    request_id = message.get("id")
    is_response = "method" not in message and "id" in message and ("result" in message or "error" in message)
    if "id" in message and type(request_id) not in (int, str) and not (is_response and request_id is None):
        raise WireError(INVALID_REQUEST, "`id` must be a whole number or a string.")
    if message.get("jsonrpc") != "2.0":
        raise WireError(INVALID_REQUEST, '`jsonrpc` must be "2.0".', None if is_response else request_id)
    if not is_response and type(message.get("method")) is not str:
        raise WireError(INVALID_REQUEST, "`method` must be a string.", request_id)
    return message


class Frames:
    """Cuts a byte stream into bodies. After a bad header it skips to the next good one."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._length: int | None = None
        self._header_started = self._in_body = self._skipping = False
        # Set while the id of an oversized request is still to come.
        self._oversized = False

    def feed(self, data: bytes) -> Iterator[bytes | WireError]:
        buffer = self._buffer
        buffer += data
        while True:
            if self._skipping:
                if error := self._late_size_error():
                    yield error
                if not self._skip_to_next_frame():
                    return
            elif not self._in_body:
                end = buffer.find(b"\n", 0, _MAX_HEADER_LINE) + 1
                if not end and len(buffer) < _MAX_HEADER_LINE:
                    return
                if error := self._take_header_line(bytes(buffer[: end or _MAX_HEADER_LINE])):
                    self._length, self._header_started, self._skipping = None, False, True
                    yield error
            elif self._length is not None and len(buffer) >= self._length:
                body = bytes(memoryview(buffer)[: self._length])
                del buffer[: self._length]
                self._length, self._header_started, self._in_body = None, False, False
                yield body
            else:
                return

    def _take_header_line(self, line: bytes) -> WireError | None:
        field = _FIELD.fullmatch(line)
        is_length = field is not None and field[1].lower() == b"content-length"
        if field and (not is_length or field[2].isdigit()):
            self._length = int(field[2]) if is_length else self._length
            self._header_started = True
        elif line not in (b"\r\n", b"\n"):
            del self._buffer[:1]
            return WireError(PARSE_ERROR, f"Bad header {line[:60]!r}: expected `Content-Length: <bytes>`.")
        del self._buffer[: len(line)]
        if field or not self._header_started:
            return None
        if self._length is None:
            return WireError(PARSE_ERROR, "Bad header: it has no Content-Length.")
        if self._length > MESSAGE_BYTES:
            self._oversized = not self._buffer
            return self._too_large()
        self._in_body = True
        return None

    def _late_size_error(self) -> WireError | None:
        """The error once more, with the request's id, if the start of an oversized body has only now arrived."""
        if not (self._oversized and self._buffer):
            return None
        self._oversized = False
        return self._too_large() if re.match(_LEADING_ID, self._buffer) else None

    def _too_large(self) -> WireError:
        found = re.match(_LEADING_ID, self._buffer)
        message = f"The message's Content-Length is over the limit of {MESSAGE_BYTES >> 20} MiB."
        request_id = found and (found[1][1:-1].decode() if found[1].startswith(b'"') else int(found[1]))
        return WireError(REFUSED, message, request_id, {"reason": "too_large"})

    def _skip_to_next_frame(self) -> bool:
        found = re.search(_NEXT_FRAME, self._buffer)
        start = found.start() if found else max(0, len(self._buffer) - 64)
        self._skipping = found is None
        del self._buffer[:start]
        return not self._skipping
