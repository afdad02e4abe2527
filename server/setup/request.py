"""What a run of `pillion setup` is to connect, and what a client is made of."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from ..mcp.remote import Remote

# With other values of these, a client would reach another daemon and miss the editors' unsaved text.
LOCATING_VARIABLES = ["PILLION_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"]


class SetupRequest(NamedTuple):
    """How a client is to start Pillion."""

    command: str
    remote: Remote | None = None
    has_hooks: bool = True

    @property
    def server(self) -> str:
        """The MCP server's name. One on another machine stands beside the one for this."""
        if self.remote is None:
            return "pillion"
        return "pillion-" + re.sub(r"[^a-z0-9]+", "-", self.remote.host.rpartition("@")[2].lower()).strip("-")[:24]

    @property
    def arguments(self) -> list[str]:
        return ["mcp", *(self.remote.words if self.remote else ())]


class Installed(NamedTuple):
    """A part as it is found in place."""

    # The program that it starts, and the version of Pillion that it was copied from, where it says so.
    command: str | None
    version: str | None = None
    # Whether it is what setup would put there now.
    is_current: bool = True


class SetupPart(Protocol):
    """One thing that setup puts in place. `install` and `remove` say whether they had anything to change."""

    @property
    def what(self) -> str: ...
    @property
    def path(self) -> Path: ...
    @property
    def heading(self) -> str: ...
    def printed(self) -> str: ...
    def install(self) -> bool: ...
    def remove(self) -> bool: ...
    def examine(self) -> Installed | None: ...


class SetupClient(NamedTuple):
    """An agent or editor that can be set up."""

    title: str
    # It is installed if one of these is on PATH.
    programs: tuple[str, ...]
    parts: Callable[[SetupRequest], Sequence[SetupPart]]
    # What the person must still do, and confirm.
    next_steps: Callable[[SetupRequest], str]
    speaks_mcp: bool = False


def folder_from(variable: str, default: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or default)))
