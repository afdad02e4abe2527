"""One client's wire: pygls's protocol, with all that Pillion must do differently.

pygls routes each message to its feature and each reply back. Framing, the checks before routing, raw params,
the order of requests, cancellation and back-pressure are ours. No message, however wrong, may harm another client.
"""

import asyncio
import threading
import uuid
from collections.abc import Callable, Collection
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Protocol, cast

import cattrs
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, JsonRPCResponseMessage, LanguageServerProtocol

from ...base import jsonrpc
from ...base.jsonrpc import Message, WireError
from .host import Host
from .requests import EncodedReply, RequestQueue, RpcRequest

_PAUSE_AT_UNREAD_BYTES = 2**20
_MAX_UNREAD_BYTES = 256 * 2**20
_CLOSING_SECONDS = 10


class ProtocolOwner(Protocol):
    """What the protocol needs from its server, beyond pygls's own interface."""

    host: Host
    # pygls does not know whether a feature is a request or a notification.
    notifications: Collection[str]
    # Each of these requests finishes before any later one starts.
    ordered_methods: Collection[str]

    def connected(self) -> None: ...
    def disconnected(self) -> None: ...
    def reject_notification(self, params: Any, problem: str) -> None: ...


def unknown_method(method: str) -> JsonRpcException:
    problem = f"There is no method {method!r}. `pillion/tools` lists the tools."
    return JsonRpcException(problem, jsonrpc.METHOD_NOT_FOUND)


class PillionProtocol(LanguageServerProtocol, asyncio.Protocol):
    """The pygls protocol of one connection. It belongs to the event loop's thread.

    A request's feature is given an `RpcRequest`. A notification's is given lsprotocol's type, or else plain JSON.
    """

    # A built-in hides the feature of the same name, and overriding it is how pygls lets one go. Its document store
    # splits lines at form feeds, its `shutdown` cancels requests that we must finish, and its `exit` ends the process.
    # The other built-ins are never reached, as only messages with a feature are passed on. Each would leak a future.
    lsp_initialize = lsp_shutdown = lsp_exit = lsp_workspace__execute_command = cast(Any, None)
    lsp_text_document__did_open = lsp_text_document__did_change = lsp_text_document__did_close = cast(Any, None)

    def __init__(self, server: LanguageServer, converter: cattrs.Converter) -> None:
        super().__init__(server, converter)
        self._owner = cast(ProtocolOwner, server)
        self.requests = RequestQueue(self._owner.host)
        self.is_shutting_down = False
        self.features = cast(dict[str, object], cast(Any, self.fm).features)
        self._frames = jsonrpc.Frames()
        self._transport: asyncio.Transport | None = None
        # Our requests that the client has yet to answer.
        self._sent: dict[object, Future[Any]] = {}

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(high=_PAUSE_AT_UNREAD_BYTES)
        self.set_writer(self)
        self._owner.connected()
        if self._owner.host.stopping.is_set():
            self.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self.requests.cancel_all()
        for future in list(self._sent.values()):
            if not future.done():
                future.set_exception(ConnectionError("the client has gone"))
        self._owner.disconnected()

    def pause_writing(self) -> None:
        self.requests.pause(True)

    def resume_writing(self) -> None:
        self.requests.pause(False)

    def data_received(self, data: bytes) -> None:
        """In place of pygls's read loop, which stalls at a bad header and leaves bad JSON unanswered."""
        for body in self._frames.feed(data):
            try:
                if isinstance(body, WireError):
                    raise body
                self._receive(jsonrpc.decode(body), len(body))
            except WireError as error:
                self.write(jsonrpc.encode(error.reply))

    def write(self, data: bytes) -> None:
        if self._transport is None or self._transport.is_closing():
            return
        if self._transport.get_write_buffer_size() > _MAX_UNREAD_BYTES:
            self._transport.abort()
        else:
            self._transport.write(data)

    def close(self) -> None:
        if self._transport:
            self._transport.close()

    async def finish_and_close(self) -> None:
        """Let a commit that is under way finish and be answered."""
        self.requests.cancel_all()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.requests.finished(), _CLOSING_SECONDS)
        self.close()

    def structure_params(self, message: Message) -> Any:
        """The params as lsprotocol's type. If they do not fit, the error names the field, which pygls's does not."""
        try:
            return cast(Any, self.structure_message(message)).params
        except JsonRpcException as error:
            cause = "; ".join(cattrs.transform_error(error.__cause__ or error, path=""))
            problem = f"Invalid params for {message['method']}: {cause}."
            raise JsonRpcException(problem, jsonrpc.INVALID_PARAMS) from None

    def send_request(
        self,
        method: str,
        params: Any | None = None,
        callback: Callable[[Any], None] | None = None,
        msg_id: int | str | None = None,
    ) -> Future[Any]:
        request_id = str(uuid.uuid4()) if msg_id is None else msg_id
        future = self._sent[request_id] = super().send_request(method, params, callback, request_id)
        future.add_done_callback(lambda _: self._sent.pop(request_id, None))
        return future

    def _send_response(
        self, msg_id: int | str, result: Any | None = None, error: types.ResponseError | None = None
    ) -> None:
        # The one private method that is overridden, for pygls has no public hook between a result and its bytes.
        # It would copy the result through cattrs on the event loop, and send nothing if it could not be encoded.
        if isinstance(result, EncodedReply):
            self.write(result.data)
        else:
            super()._send_response(msg_id, result, error)

    def _receive(self, message: Message, size: int) -> None:
        if "method" not in message:
            self._receive_response(message)
        elif "id" in message:
            self._receive_request(message, size)
        else:
            self._receive_notification(message)

    def _receive_request(self, message: Message, size: int) -> None:
        request_id, method = message["id"], message["method"]
        if self.is_shutting_down:
            raise WireError(jsonrpc.INVALID_REQUEST, "No request may follow `shutdown`.", request_id)
        if self._owner.host.stopping.is_set():
            return  # The connection is about to close, and the front end answers for it.
        if method not in self.features or method in self._owner.notifications:
            raise WireError(jsonrpc.METHOD_NOT_FOUND, unknown_method(method).message, request_id)
        self.is_shutting_down = method == types.SHUTDOWN
        # Not through `structure_message`: it turns a tool's params into namedtuples that lose keys, and drops
        # from a forwarded request what lsprotocol does not know.
        ordered = method in self._owner.ordered_methods
        request = RpcRequest(self._owner, request_id, method, message.get("params"), size, ordered, threading.Event())
        self.handle_message(JsonRPCRequestMessage(request_id, method, self.VERSION, request))

    def _receive_notification(self, message: Message) -> None:
        method = message["method"]
        params: Any = message.get("params")
        if method == types.CANCEL_REQUEST:
            # pygls would answer "cancelled" at once, even for a change that then goes through.
            with suppress(KeyError, TypeError):
                self.requests.cancel(params["id"])
        elif method in self._owner.notifications:
            try:
                structured = self.structure_params(message) if self.get_message_type(method) else params
            except JsonRpcException as error:
                self._owner.reject_notification(params, error.message)
            else:
                self.handle_message(JsonRPCNotification(method, self.VERSION, structured))

    def _receive_response(self, message: Message) -> None:
        # pygls keeps both sides' requests in one table, where a stray response could settle the client's own.
        if message["id"] not in self._sent:
            return
        reported = message.get("error")
        if reported is None:
            self.handle_message(JsonRPCResponseMessage(message["id"], self.VERSION, message.get("result")))
        else:
            text = cast(dict[str, Any], reported).get("message") if isinstance(reported, dict) else reported
            error = types.ResponseError(jsonrpc.INTERNAL_ERROR, str(text))
            self.handle_message(cast(Any, types.ResponseErrorMessage(message["id"], error)))
