"""The MCP server: its instructions, its progress reports, and word of changes to the list of tools."""

import asyncio
import itertools
import signal
import time
from contextlib import suppress
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from ...base.jsonrpc import INTERNAL_ERROR
from ...base.system.processes.signals import when_asked_to_end
from ...base.wording import printable
from ..agents.instructions import INSTRUCTIONS
from ..client.link import Unavailable
from ..version import VERSION
from .clients import SANDBOX_STATE
from .listing import listing
from .sessions import Options
from .tools import Tools

# Settings and quests change with no word to this process, so it looks this often.
_LOOK_SECONDS = 2
# Some clients give up on a call that has been silent for long.
_PROGRESS_SECONDS = 2

_Context = ServerRequestContext[Any]


def serve(options: Options) -> None:
    asyncio.run(_McpServer(options).run())


class _Server(Server[Any]):
    """The SDK's server. Its newer handshake has no other way to declare an experimental capability."""

    def get_capabilities(self, *_: Any, **options: Any) -> types.ServerCapabilities:
        return super().get_capabilities(NotificationOptions(tools_changed=True), {SANDBOX_STATE: {}}, **options)


class _McpServer:
    """Serves one client on standard input and output."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._tools: Tools | None = None
        self._bus = InMemorySubscriptionBus()
        # The client's side, and the names that it was last given or told to fetch.
        self._peer: ServerSession | None = None
        self._listed: list[str] = []

    async def run(self) -> None:
        remote = self._options.remote
        place = f"\n\nThese tools work on {remote.host}, in {remote.folder}. Your own do not." if remote else ""
        server = _Server(
            "pillion",
            version=VERSION,
            instructions=INSTRUCTIONS + place,
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=ListenHandler(self._bus),
        )
        # Some clients end a server by closing its input, and others with a signal.
        when_asked_to_end(self._end_by_signal, asyncio.get_running_loop())
        watching = asyncio.create_task(self._watch_list())
        try:
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        finally:
            watching.cancel()
            await self._end()

    async def _end(self) -> None:
        if self._tools:
            await self._tools.sessions.end()

    def _end_by_signal(self, number: signal.Signals) -> None:
        signal.signal(number, signal.SIG_DFL)
        asyncio.create_task(self._end()).add_done_callback(lambda _: signal.raise_signal(number))

    def _tools_for(self, context: _Context) -> Tools:
        """The client is known only from its first request."""
        if self._tools is None:
            client = context.session.client_params
            self._tools = Tools(self._options, client.client_info.name if client else "")
        return self._tools

    async def _list(self, context: _Context, _params: object) -> types.ListToolsResult:
        try:
            offered = await self._tools_for(context).offered()
        except Unavailable as error:
            raise MCPError(INTERNAL_ERROR, printable(str(error))) from None
        self._peer, self._listed = context.session, [tool["name"] for tool in offered]
        return types.ListToolsResult(tools=listing(offered))

    async def _call(self, context: _Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        tools, steps = self._tools_for(context), [params.name]
        reporting = asyncio.create_task(_report_progress(context.session, steps))
        try:
            reply = await tools.call(params.name, dict(params.arguments or {}), dict(context.meta or {}), steps.append)
        finally:
            reporting.cancel()
        # So that the model's very next request has them, as when it has just switched gates on.
        if "pillion.toml" in reply.text:
            await self._tell_if_list_changed()
        return reply.as_result(marks_failure=tools.client.shows_errors_as_text)

    async def _watch_list(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await self._tell_if_list_changed()

    async def _tell_if_list_changed(self) -> None:
        """A daemon that has been stopped is not started for this."""
        if not (self._tools and self._peer and self._tools.sessions.latest.is_connected):
            return
        with suppress(Unavailable):
            names = [tool["name"] for tool in await self._tools.offered()]
            if names == self._listed:
                return
            self._listed = names
            if self._peer.protocol_version in MODERN_PROTOCOL_VERSIONS:
                await self._bus.publish(ToolsListChanged())
            else:
                await self._peer.send_tool_list_changed()


async def _report_progress(peer: ServerSession, steps: list[str]) -> None:
    """The daemon's latest step, for as long as the call takes. A count of its own, as progress must always rise."""
    began = time.monotonic()
    for count in itertools.count(1):
        await asyncio.sleep(_PROGRESS_SECONDS)
        del steps[:-1]
        await peer.report_progress(count, message=f"{steps[-1]} ({time.monotonic() - began:.0f} s)")
