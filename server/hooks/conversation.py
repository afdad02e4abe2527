"""The conversation that a hook runs for, and what its hooks remember of it."""

import os
from collections.abc import Generator
from contextlib import contextmanager
from typing import TypedDict, cast

from ...base.jsonrpc import Message
from ..agents.callers import Caller, RulesFields, conversation_name, followed, session_name
from ..agents.records import record
from ..client.link import LOST_IN_FLIGHT, Link, Unavailable, real_folder
from .events import HookEvent


class HookMemory(TypedDict):
    """What one conversation's hooks have stored for each other. A sub-agent is known by its id, the main one by ""."""

    # Where an MCP server has a session of its own, that one.
    session: str | None
    # The folders in which each has worked since it was prompted, and whether its task was routed there.
    folders: dict[str, dict[str, bool]]
    # The protocol that the person has named.
    kind: str | None
    # The checks that the person has been asked to trust.
    untrusted: list[str]
    # How often in a row the agent has been sent back.
    holds: int
    # The folder whose mode the final answer is held to, if the person has chosen one.
    guarded: str | None
    compactions: dict[str, int]
    was_suspended: bool
    # From Claude Code's command line, which only the hook of a prompt has the time to look up.
    flag_rules: list[RulesFields]


class Conversation:
    """Who an event is from, and where that agent works."""

    def __init__(self, event: HookEvent) -> None:
        self.event = event
        self.sub_agent = event.text("agent_id")
        self.own_name = conversation_name(event.agent, event.text("session_id"))
        self.working_folder = os.path.abspath(event.text("cwd") or ".")
        # Claude Code's `cwd` follows its shell, and Codex's is that of one command.
        start = os.environ.get("CLAUDE_PROJECT_DIR") if event.agent == "claude-code" else event.text("workspace_cwd")
        self.start = real_folder(start or self.working_folder)
        self.folder = followed(self.start, self.working_folder) if start else self.start
        with self.remembering() as memory:
            self.memory = memory

    @contextmanager
    def remembering(self) -> Generator[HookMemory]:
        blank = HookMemory(
            session=None,
            folders={},
            kind=None,
            untrusted=[],
            holds=0,
            guarded=None,
            compactions={},
            was_suspended=False,
            flag_rules=[],
        )
        with record("conversations", self.own_name) as fields:
            fields.update(dict(blank) | fields)
            self.memory = cast(HookMemory, fields)
            yield self.memory

    @property
    def name(self) -> str:
        return self.memory["session"] or self.own_name

    @property
    def session(self) -> str:
        return session_name(self.name, self.sub_agent)

    @property
    def caller(self) -> Caller:
        window = str(self.memory["compactions"].get(self.sub_agent, ""))
        return {"conversation": self.name, "subAgent": self.sub_agent, "folder": self.folder, "window": window}

    def ask(self, link: Link, tool: str, /, **params: object) -> Message:
        try:
            response = link.request(f"pillion/{tool}", {"session": self.session} | params)
        except OSError:
            raise Unavailable(LOST_IN_FLIGHT.partition(". ")[0] + ".") from None
        if "error" in response:
            raise Unavailable(response["error"]["message"])
        return response["result"]
