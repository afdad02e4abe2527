"""One conversation's work in one folder, which outlives any daemon."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cachetools import FIFOCache

from ...base.jsonrpc import Message
from ...hashline.ranges import Ranges
from ..client.link import Link, Suspended, Unavailable
from .channel import Channel, Lost, OnProgress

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
    """A conversation's link to a daemon. It connects again when that dies, and restores the seen lines.

    With no name it is for the server's own questions, and leaves no trace.
    """

    def __init__(self, connect: Callable[[], Link], name: str | None, began: float | None = None) -> None:
        """`began` is on the monotonic clock, if the conversation may be older than its first call."""
        self._began = began
        self._connect_link = connect
        self._name = name
        self._connecting = asyncio.Lock()
        self._channel: Channel | None = None
        self._declarations: list[Declaration] = []
        self._has_started = False
        # By session, path and tag. The daemon stores them behind the requests, so a kill loses its last moments.
        self._shown = FIFOCache[tuple[str | None, str, str], Ranges](_MAX_REVISIONS)
        self._windows: dict[str | None, str] = {}
        self.calls_open = 0

    @property
    def is_connected(self) -> bool:
        return bool(self._channel and self._channel.is_open)

    async def declarations(self) -> list[Declaration]:
        await self._open_channel()
        return self._declarations

    async def peek(self, tool: str) -> Message:
        """The result for our own use, which is no part of what the agent did."""
        return await self.tell(tool, {"housekeeping": True})

    async def tell(self, tool: str, params: Message) -> Message:
        """A request of our own, which no model has made."""
        try:
            return await _result(await self._open_channel(), f"pillion/{tool}", params)
        except Lost:
            raise Unavailable(_GOES_AWAY) from None

    async def end(self) -> None:
        """No daemon is started for this."""
        if self._channel and self._has_started:
            self._has_started = False
            with suppress(Lost, Suspended, TimeoutError):
                await asyncio.wait_for(_report(self._channel, "session_end"), _LAST_REPORT_SECONDS)
        if self._channel:
            self._channel.close()

    async def call(self, tool: Declaration, params: Message, window: str, on_progress: OnProgress) -> Message:
        """The whole response. Only a call that changes nothing is sent again when the daemon dies.

        `params` name a sub-agent's session. Another `window` means that the model has lost what it was shown.
        """
        self.calls_open += 1
        try:
            try:
                return await self._call_once(tool, params, window, on_progress)
            except Lost:
                if not only_reads(tool, params):
                    raise
            return await self._call_once(tool, params, window, on_progress)
        finally:
            self.calls_open -= 1

    async def _call_once(self, tool: Declaration, params: Message, window: str, on_progress: OnProgress) -> Message:
        channel, session = await self._open_channel(), params.get("session")
        if window != self._windows.get(session, ""):
            for key in [key for key in self._shown if key[0] == session]:
                del self._shown[key]
            await self._restore(channel, session)
            self._windows[session] = window
        response = await channel.request(tool["method"], params, on_progress)
        fields: Message = response.get("result") or response["error"].get("data", {})
        for entry in fields.get("shown", ()):
            key = session, entry["path"], entry["tag"]
            self._shown[key] = self._shown.pop(key, Ranges()) | Ranges(map(tuple[int, int], entry["ranges"]))
        return response

    async def _open_channel(self) -> Channel:
        async with self._connecting:
            if self._channel is None or not self._channel.is_open:
                self._channel = await self._connect()
            return self._channel

    async def _connect(self) -> Channel:
        for _ in range(_ATTEMPTS):
            channel = await Channel.over(await asyncio.to_thread(self._connect_link))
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
        options = {"session": self._name, "shortReplies": True}
        await _result(channel, "initialize", {"initializationOptions": options})
        self._declarations = (await _result(channel, "pillion/tools", {}))["tools"]
        for session in {session for session, _, _ in self._shown}:
            await self._restore(channel, session)
        if self._name and not self._has_started:
            age = {"durationMs": int((time.monotonic() - self._began) * 1000)} if self._began else {}
            await _report(channel, "session_start", **age)
            self._has_started = True

    async def _restore(self, channel: Channel, session: str | None) -> None:
        own = ((path, tag, lines) for (whose, path, tag), lines in self._shown.items() if whose == session)
        shown = [{"path": path, "tag": tag, "ranges": lines.spans} for path, tag, lines in own]
        await _result(channel, "pillion/restore", {"shown": shown, "session": session})


async def _report(channel: Channel, event: str, **fields: int) -> None:
    await channel.request("pillion/event", {"name": event, "housekeeping": True, **fields})


async def _result(channel: Channel, method: str, params: Message) -> Message:
    response = await channel.request(method, params)
    if "error" in response:
        raise Unavailable(response["error"]["message"])
    return response["result"]
