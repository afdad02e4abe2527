"""How an agent's hooks and its `pillion mcp` agree on one session. All they share is the process that starts them."""

import json
import os
import re
from collections.abc import Generator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ...base.system.locks import locked
from ...base.system.processes.process import Process, living_process, this_process
from ...base.vcs.roots import find_root
from ...workspace.state.folders import folder_for

# What stands between an agent and its command. Any other ancestor could be common to two agents, as a terminal is.
_LAUNCHER = re.compile(r"(ba|da|z|k|fi|a|t?c)?sh|busybox|env|timeout|uvx?|pipx|poetry|pdm|pixi|mise|direnv")


@dataclass
class Pairing:
    """What one agent's hooks and MCP servers have stored for each other."""

    # The session of each `pillion mcp`, by its process.
    servers: dict[str, str] = field(default_factory=dict[str, str])
    # The one that the hooks last used.
    session: str | None = None
    # Whether the present prompt was routed for that session.
    is_routed: bool = False
    # How often in a row the agent has been sent back.
    holds: int = 0


@contextmanager
def pairing(folder: str) -> Generator[Pairing]:
    """The record of the agent that started this process. It is locked, and stored afterwards."""
    records = Path(folder_for("state", find_root(folder)), "agents")
    records.mkdir(exist_ok=True)
    for each in records.iterdir():
        if not _is_running(each.name):
            each.unlink(missing_ok=True)
    path = str(records / _agent().identity)
    with locked(path), open(path, "a+", encoding="utf-8") as file:
        file.seek(0)
        record = Pairing()
        with suppress(ValueError, TypeError):  # It is new, or its writer was killed.
            record = Pairing(**json.load(file))
        record.servers = {process: name for process, name in record.servers.items() if _is_running(process)}
        yield record
        file.truncate(0)
        json.dump(asdict(record), file)


def join_as_server(folder: str, named: str | None, fresh: str) -> str:
    """The session to serve. The first prompt's hook may have run already, or the server may be starting again."""
    try:
        with pairing(folder) as record:
            name = named or (None if record.servers else record.session) or fresh
            record.servers[this_process().identity] = name
            return name
    except OSError:
        return named or fresh  # The tools work all the same, and a hook says why it cannot.


def _agent() -> Process:
    # A wrapper script has a name of its own, but its program is the shell.
    ancestors = this_process().ancestors()
    if not ancestors:
        raise ProcessLookupError("the process that started this one cannot be seen")
    return next((each for each in ancestors if not _LAUNCHER.fullmatch(os.path.basename(each.program))), ancestors[0])


def _is_running(identity: str) -> bool:
    pid = identity.partition("-")[0]
    process = living_process(int(pid)) if pid.isdecimal() else None
    return process is not None and process.identity == identity
