"""How an agent's hooks and its `pillion mcp` agree where the agent tells them nothing. They share its process."""

import os
import re
from collections.abc import Generator
from contextlib import contextmanager
from functools import cache
from typing import TypedDict, cast

from ...base.system.processes.process import Process, living_process, this_process
from .callers import Caller
from .records import record

# What stands between an agent and its command. Any other ancestor could be common to two agents, as a terminal is.
_LAUNCHER = re.compile(r"(ba|da|z|k|fi|a|t?c)?sh|busybox|env|timeout|uvx?|pipx|poetry|pdm|pixi|mise|direnv")


class Pairing(TypedDict):
    """What one agent's hooks and MCP servers have stored for each other."""

    # By its process, the one session of each `pillion mcp`, or "" for one that follows the conversation.
    servers: dict[str, str]
    # The conversation of the last prompt.
    caller: Caller


@contextmanager
def pairing() -> Generator[Pairing]:
    """The record of the agent that started this process."""
    with record("processes", agent_process().identity) as fields:
        servers: dict[str, str] = fields.get("servers", {})
        fields["servers"] = {process: name for process, name in servers.items() if _is_running(process)}
        fields.setdefault("caller", {})
        yield cast(Pairing, fields)


def join_as_server(named: str | None, fresh: str) -> str:
    """The session to serve. The first prompt's hook may have run already, or the server may be starting again."""
    try:
        with pairing() as paired:
            earlier = None if paired["servers"] or not fresh else paired["caller"].get("conversation")
            name = paired["servers"][this_process().identity] = named or earlier or fresh
            return name
    except OSError:
        return named or fresh  # The tools work all the same, and a hook says why it cannot.


@cache
def agent_process() -> Process:
    # A wrapper script has a name of its own, but its program is the shell.
    ancestors = this_process().ancestors()
    if not ancestors:
        raise ProcessLookupError("the process that started this one cannot be seen")
    return next((each for each in ancestors if not _LAUNCHER.fullmatch(os.path.basename(each.program))), ancestors[0])


def _is_running(identity: str) -> bool:
    pid = identity.partition("-")[0]
    process = living_process(int(pid)) if pid.isdecimal() else None
    return process is not None and process.identity == identity
