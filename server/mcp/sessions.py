"""The conversations that one `pillion mcp` serves."""

import asyncio
import secrets
import time
from functools import partial
from typing import NamedTuple

from ...base.jsonrpc import Message
from ..agents.callers import Caller, session_name
from ..agents.pairing import join_as_server
from ..client.link import Link, connect, real_folder
from .clients import McpClient
from .remote import Remote, for_remote
from .session import McpSession

_MAX_SESSIONS = 16


class Options(NamedTuple):
    """What `pillion mcp` was started with."""

    folder: str
    is_folder_fixed: bool
    session: str | None
    groups: list[str]
    remote: Remote | None


class McpSessions:
    """A session for each conversation and folder. One that has long been idle is ended, and can begin again."""

    def __init__(self, options: Options, client: McpClient) -> None:
        self._options = options
        self._fresh = f"mcp-{secrets.token_hex(4)}"
        unnamed = "" if client.agent else self._fresh
        # The one session of all calls, unless they follow the conversation.
        self._fixed = (options.session or unnamed) if options.remote else join_as_server(options.session, unnamed)
        self._open: dict[tuple[str | None, str], McpSession] = {}
        # The first conversation is the one that this server was started for.
        self._began: float | None = time.monotonic()
        self._ending: set[asyncio.Task[None]] = set()

    @property
    def latest(self) -> McpSession:
        """The one that was used last. Before any call, no conversation is known."""
        return next(reversed(self._open.values()), None) or self._session(self._fixed or None, self._options.folder)

    def for_call(self, caller: Caller) -> tuple[McpSession, Message]:
        """The session, and the params that say more of the caller."""
        name, remote = self._fixed or caller.get("conversation") or self._fresh, self._options.remote
        folder, rules = caller.get("folder", self._options.folder), caller.get("rules", [])
        params: Message = {"access": [for_remote(each, folder) for each in rules] if remote else rules}
        if sub_agent := caller.get("subAgent"):
            params["session"] = session_name(name, sub_agent)
        return self._session(name, self._options.folder if remote else folder), params

    async def end(self) -> None:
        await asyncio.gather(*(session.end() for session in self._open.values()), *self._ending)

    def _session(self, name: str | None, folder: str) -> McpSession:
        remote = self._options.remote
        session = self._open.pop((name, folder), None)
        session = session or McpSession(remote.connect if remote else partial(_connect_here, folder), name, self._began)
        self._began = None if name else self._began
        idle = [key for key, each in self._open.items() if not each.calls_open]
        if len(self._open) >= _MAX_SESSIONS and idle:
            self._ending.add(task := asyncio.create_task(self._open.pop(idle[0]).end()))
            task.add_done_callback(self._ending.discard)
        self._open[name, folder] = session
        return session


def _connect_here(folder: str) -> Link:
    """A worktree may have been removed since."""
    return connect(real_folder(folder), "mcp")
