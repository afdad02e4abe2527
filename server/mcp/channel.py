"""Many requests at once over one link to the daemon."""

import asyncio
import itertools
import json
from collections.abc import Callable
from contextlib import suppress

from ...base.jsonrpc import Frames, Message, WireError, encode
from ...base.system.processes.suspension import LOOK_SECONDS
from ..client.link import Link, Suspended

# Takes the words for the step that the daemon is at.
OnProgress = Callable[[str], None]


class Lost(Exception):
    """The daemon went away with the request in flight."""


class Channel:
    """An asynchronous link to the daemon, which matches responses to requests by id."""

    def __init__(self, link: Link, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._link = link
        self._writer = writer
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Message | None]] = {}
        self._on_progress: dict[int, OnProgress] = {}
        self._reading = asyncio.create_task(self._read(reader))

    @classmethod
    async def over(cls, link: Link) -> "Channel":
        return cls(link, *await asyncio.open_unix_connection(sock=link.socket))

    @property
    def is_open(self) -> bool:
        return not self._reading.done()

    async def request(self, method: str, params: Message, on_progress: OnProgress | None = None) -> Message:
        """The whole response. The request is cancelled with this coroutine, and if that raises Suspended."""
        if not self.is_open:
            raise Lost
        request_id = next(self._ids)
        answered = self._waiting[request_id] = asyncio.get_running_loop().create_future()
        if on_progress:
            self._on_progress[request_id], params = on_progress, params | {"workDoneToken": request_id}
        self._send({"id": request_id, "method": method, "params": params})
        try:
            while not answered.done():
                if not (await asyncio.wait([answered], timeout=LOOK_SECONDS))[0]:
                    self._link.check_suspension()
            response = answered.result()
        except (asyncio.CancelledError, Suspended):
            self._send({"method": "$/cancelRequest", "params": {"id": request_id}})
            raise
        finally:
            del self._waiting[request_id]
            self._on_progress.pop(request_id, None)
        if response is None:
            raise Lost
        return response

    def close(self) -> None:
        self._writer.close()

    def _send(self, message: Message) -> None:
        if not self._writer.is_closing():
            self._writer.write(encode({"jsonrpc": "2.0"} | message))

    async def _read(self, reader: asyncio.StreamReader) -> None:
        frames = Frames()
        try:
            with suppress(OSError):
                while data := await reader.read(1 << 18):
                    for body in frames.feed(data):
                        self._take(body.reply if isinstance(body, WireError) else json.loads(body))
        finally:
            self.close()
            for request_id in self._waiting:
                self._settle(request_id, None)

    def _take(self, message: Message) -> None:
        if "method" not in message:
            self._settle(message["id"], message)
        elif message["method"] == "$/progress":
            on_progress, step = self._on_progress.get(message["params"]["token"]), message["params"]["value"]
            if on_progress and "message" in step:
                on_progress(step["message"])

    def _settle(self, request_id: int, response: Message | None) -> None:
        answered = self._waiting.get(request_id)
        if answered and not answered.done():
            answered.set_result(response)
