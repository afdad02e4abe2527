"""One agent's session, which outlives any daemon."""

import asyncio
from contextlib import suppress
from typing import Any

from cachetools import FIFOCache

from ...base.jsonrpc import Message
from ...hashline.ranges import Ranges
from ..client.link import Suspended, Unavailable, connect
from .channel import Channel, Lost

# An entry of `pillion/tools`.
Declaration = dict[str, Any]

_MAX_REVISIONS = 10_000
_ATTEMPTS = 2
_LAST_REPORT_SECONDS = 1
_GOES_AWAY = "The Pillion daemon goes away as soon as it is reached. `pillion status` may say why."


def only_reads(tool: Declaration, params: Message) -> bool:
    action = params.get("action", tool["schema"]["properties"].get("action", {}).get("default"))
    return tool["readOnly"] or action in tool["readOnlyActions"]


class McpSession:
    """An MCP agent's session. It connects again when the daemon dies, and restores the seen lines."""

    def __init__(self, folder: str, name: str) -> None:
        self._folder = folder
        self._name = name
        self._connecting = asyncio.Lock()
        self._channel: Channel | None = None
        self._declarations: list[Declaration] = []
        self._has_started = False
        # The daemon stores sessions behind the requests, so one that is killed forgets its last moments.
        self._shown = FIFOCache[tuple[str, str], Ranges](_MAX_REVISIONS)

    async def declarations(self) -> list[Declaration]:
        await self._open_channel()
        return self._declarations

    async def peek(self, tool: str) -> Message:
        """The result for our own use, which is no part of what the agent did."""
        try:
            return await _result(await self._open_channel(), f"pillion/{tool}", {"housekeeping": True})
        except Lost:
            raise Unavailable(_GOES_AWAY) from None

    async def end(self) -> None:
        """No daemon is started for this."""
        if self._channel and self._has_started:
            self._has_started = False
            with suppress(Lost, Suspended, TimeoutError):
                await asyncio.wait_for(_report(self._channel, "session_end"), _LAST_REPORT_SECONDS)

    async def call(self, tool: Declaration, params: Message) -> Message:
        """The whole response. Only a call that changes nothing is sent again when the daemon dies."""
        try:
            return await self._call_once(tool, params)
        except Lost:
            if not only_reads(tool, params):
                raise
        return await self._call_once(tool, params)

    async def _call_once(self, tool: Declaration, params: Message) -> Message:
        response = await (await self._open_channel()).request(tool["method"], params)
        fields: Message = response.get("result") or response["error"].get("data", {})
        for entry in fields.get("shown", ()):
            key = entry["path"], entry["tag"]
            self._shown[key] = self._shown.pop(key, Ranges()) | Ranges(map(tuple[int, int], entry["ranges"]))
        return response

    async def _open_channel(self) -> Channel:
        async with self._connecting:
            if self._channel is None or not self._channel.is_open:
                self._channel = await self._connect()
            return self._channel

    async def _connect(self) -> Channel:
        for _ in range(_ATTEMPTS):
            channel = await Channel.over(await asyncio.to_thread(connect, self._folder, "mcp"))
            try:
                await self._introduce(channel)
            except Lost:
                continue
            except BaseException:
                channel.close()
                raise
            return channel
        raise Unavailable(_GOES_AWAY)

    async def _introduce(self, channel: Channel) -> None:
        await _result(channel, "initialize", {"initializationOptions": {"session": self._name}})
        self._declarations = (await _result(channel, "pillion/tools", {}))["tools"]
        if shown := [{"path": path, "tag": tag, "ranges": lines.spans} for (path, tag), lines in self._shown.items()]:
            await _result(channel, "pillion/restore", {"shown": shown})
        if not self._has_started:
            await _report(channel, "session_start")
            self._has_started = True


async def _report(channel: Channel, event: str) -> None:
    await channel.request("pillion/event", {"name": event, "housekeeping": True})


async def _result(channel: Channel, method: str, params: Message) -> Message:
    response = await channel.request(method, params)
    if "error" in response:
        raise Unavailable(response["error"]["message"])
    return response["result"]
