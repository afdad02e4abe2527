"""How an agent's hooks and its `pillion mcp` agree on one session. All they share is the process that starts them."""

import json
import os
import re
from collections.abc import Generator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from ...base.system.locks import locked
from ...base.vcs.roots import find_root
from ...workspace.state.folders import folder_for

# What stands between an agent and its command. Any other ancestor could be common to two agents, as a terminal is.
_LAUNCHER = re.compile(r"(ba|da|z|k|fi|a|t?c)?sh|busybox|env|timeout|uvx?|pipx|poetry|pdm|pixi|mise|direnv")


@dataclass
class Pairing:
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
    path = str(records / _identity(_agent()))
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
            record.servers[_identity(psutil.Process())] = name
            return name
    except (OSError, psutil.Error):
        return named or fresh  # The tools work all the same, and a hook says why it cannot.


def _agent() -> psutil.Process:
    ancestors = psutil.Process().parents()
    return next((each for each in ancestors if not _is_launcher(each)), psutil.Process(os.getppid()))


def _is_launcher(process: psutil.Process) -> bool:
    # A wrapper script has a name of its own, but its program is the shell.
    try:
        return _LAUNCHER.fullmatch(os.path.basename(process.exe())) is not None
    except psutil.AccessDenied:
        return False


def _identity(process: psutil.Process) -> str:
    # The hash covers the start time, in a form that setting the clock does not change.
    return f"{process.pid}-{hash(process) & 0xFFFFFFFF:08x}"


def _is_running(identity: str) -> bool:
    try:
        process = psutil.Process(int(identity.partition("-")[0]))
        return _identity(process) == identity and process.status() != psutil.STATUS_ZOMBIE
    except (ValueError, psutil.Error):
        return False
