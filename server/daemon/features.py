"""The pygls features that every connection has: the tools, the handshake and the buffers.

pygls passes the server to a feature whose first parameter is named `ls`. Those of notifications are plain functions,
as it leaks a future for any other kind.
"""

import inspect
from collections.abc import Callable
from typing import Any, cast

from lsprotocol import types
from pygls.feature_manager import FeatureManager

from ...base import jsonrpc
from ...handlers.tools.table import TOOLS
from .connection import Connection
from .host import Host
from .protocol import PillionProtocol
from .remote_editor import DID_CHANGE_MODIFIED, DID_CHANGE_WITHHELD
from .requests import Request

Feature = Callable[[Connection, Any], object]


# Marked once, before any server has it: `server.thread()` would look for it among that server's features.
@FeatureManager().thread()
def _run_tool(ls: Connection, request: Request) -> object:
    return ls.run_tool(request)


async def _shut_down(ls: Connection, _: Request) -> None:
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

# pygls asks for the signature at each registration, and every command is a new connection.
for _feature in (_run_tool, *_REQUESTS.values(), *_NOTIFICATIONS.values()):
    cast(Any, _feature).__signature__ = inspect.signature(_feature)


def serve_client(host: Host) -> PillionProtocol:
    """A new server with its features. Its protocol is for asyncio to connect to the client's socket."""
    server = Connection(host, notifications=_NOTIFICATIONS.keys())
    for method, feature in (_REQUESTS | _NOTIFICATIONS).items():
        server.feature(method)(feature)
    for tool in TOOLS:
        server.feature(tool.method)(_run_tool)
    return server.protocol
