"""The pygls features that every connection has: the tools, the handshake and the buffers.

pygls passes the server to a feature whose first parameter is named `ls`. Those of notifications are plain functions,
as it leaks a future for any other kind.
"""

import inspect
from collections.abc import Callable
from typing import Any, cast

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ...base import jsonrpc
from ...handlers.tools.table import TOOLS
from ..version import VERSION
from .connection import Connection, shared_converter
from .host import Host
from .protocol import PillionProtocol
from .remote_editor import DID_CHANGE_MODIFIED, DID_CHANGE_WITHHELD
from .requests import RpcRequest

Feature = Callable[[Connection, Any], object]


# Every command is a new connection, and to register all the tools for each would cost it half a millisecond.
# So they are registered once, here, and each connection's server takes them over.
_tools = LanguageServer("pillion", VERSION, converter_factory=shared_converter)


@_tools.thread()
def _run_tool(request: RpcRequest) -> object:
    return cast(Connection, request.server).run_tool(request)


for _tool in TOOLS:
    _tools.feature(_tool.method)(_run_tool)


async def _shut_down(ls: Connection, _: RpcRequest) -> None:
    await ls.finish_requests()


_REQUESTS: dict[str, Feature] = {
    jsonrpc.ATTACH: lambda ls, request: ls.attach(request),
    jsonrpc.STOP: lambda ls, _: ls.stop(),
    types.INITIALIZE: lambda ls, request: ls.initialize(request),
    types.SHUTDOWN: _shut_down,
}
_NOTIFICATIONS: dict[str, Feature] = {
    types.TEXT_DOCUMENT_DID_OPEN: lambda ls, params: ls.buffers.open(params),
    types.TEXT_DOCUMENT_DID_CHANGE: lambda ls, params: ls.buffers.change(params),
    types.TEXT_DOCUMENT_DID_SAVE: lambda ls, params: ls.buffers.save(params),
    types.TEXT_DOCUMENT_DID_CLOSE: lambda ls, params: ls.buffers.close(params),
    DID_CHANGE_MODIFIED: lambda ls, params: ls.editor.take_modified_flag(params),
    DID_CHANGE_WITHHELD: lambda ls, params: ls.editor.take_withheld(params),
}

# pygls asks for the signature at each registration, so it is worked out once.
for _feature in (*_REQUESTS.values(), *_NOTIFICATIONS.values()):
    cast(Any, _feature).__signature__ = inspect.signature(_feature)


def serve_client(host: Host) -> PillionProtocol:
    """A new server with its features. Its protocol is for asyncio to connect to the client's socket."""
    server = Connection(host, notifications=_NOTIFICATIONS.keys())
    for method, feature in (_REQUESTS | _NOTIFICATIONS).items():
        server.feature(method)(feature)
    server.protocol.features.update(cast(Any, _tools.protocol.fm).features)
    return server.protocol
