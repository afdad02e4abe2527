"""Reaching the daemon of a workspace on another machine, through `ssh` and `pillion serve` there."""

import argparse
import os
import shlex
import socket
import subprocess
import tempfile
import threading
from typing import NamedTuple

from ...base.file_names import is_within
from ...base.patterns.globs import escaped_glob
from ..agents.callers import RulesFields
from ..client.link import Link, Unavailable

# Nobody could answer a prompt, and a link that has gone silent must end so that the next call can make another.
_OPTIONS = "BatchMode=yes", "ConnectTimeout=15", "ServerAliveInterval=5", "ServerAliveCountMax=3"
_READY = b"pillion: ready\n"
_CONNECT_SECONDS = 60


class Remote(NamedTuple):
    """A folder on another machine, and the `pillion` program there."""

    host: str
    folder: str
    program: str = "pillion"

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> "Remote | None":
        place: str | None = arguments.ssh
        if place is None:
            if arguments.ssh_program:
                raise Unavailable("`--ssh-program` needs `--ssh`.")
            return None
        # An IPv6 address stands in brackets, as for scp.
        host, _, folder = place.partition("]:") if "[" in place.partition(":")[0] else place.partition(":")
        host = host.replace("[", "")
        if not host or not folder or host.startswith("-") or not place.isprintable() or " " in host:
            raise Unavailable(f"`--ssh` takes HOST:FOLDER, as in `devbox:src/app`, and not {place!r}.")
        return cls(host, folder, arguments.ssh_program or "pillion")

    @property
    def words(self) -> list[str]:
        """The flags that name it."""
        user, at, host = self.host.rpartition("@")
        place = f"{user}{at}[{host}]:{self.folder}" if ":" in host else f"{self.host}:{self.folder}"
        return ["--ssh", place, *(["--ssh-program", self.program] if self.program != "pillion" else [])]

    def connect(self) -> Link:
        ours, theirs = socket.socketpair()
        options = [word for option in _OPTIONS for word in ("-o", option)]
        with theirs, tempfile.TemporaryFile() as errors:
            try:
                command = ["ssh", "-T", *options, "--", self.host, self._command()]
                process = subprocess.Popen(command, stdin=theirs.fileno(), stdout=theirs.fileno(), stderr=errors)
            except OSError as error:
                ours.close()
                raise Unavailable(f"`ssh` cannot be run: {error.strerror}.") from None
            theirs.close()
            if not _becomes_ready(ours):
                ours.close()
                process.kill()
                process.wait()
                errors.seek(0)
                cause = errors.read().decode(errors="replace").strip().rpartition("\n")[2] or "it does not answer"
                raise Unavailable(f"Cannot reach Pillion at {self.host}:{self.folder}: {cause.rstrip('.')}.")
        threading.Thread(target=process.wait, daemon=True).start()
        return Link(ours)

    def _command(self) -> str:
        """For any login shell. One that is not interactive seldom has the folder that pipx and uv install into."""
        program = _quoted(self.program)
        missing = f"{self.program} is not installed there. `--ssh-program` names it."
        script = (
            f'PATH="$PATH:$HOME/.local/bin"; cd -- {_quoted(self.folder)} || exit; '
            f"command -v {program} >/dev/null || {{ echo {shlex.quote(missing)} >&2; exit 1; }}; "
            f"echo {_READY.decode().strip()}; exec {program} serve"
        )
        return f"sh -c {shlex.quote(script)}"


def add_ssh_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ssh", metavar="HOST:FOLDER", help="Work in this folder on another machine.")
    parser.add_argument("--ssh-program", metavar="PATH", help="The `pillion` there, if it is not on PATH.")


def for_remote(rules: RulesFields, folder: str) -> RulesFields:
    """What the person has ruled for the agent's own folder holds for the folder there."""
    here = escaped_glob(folder)

    def moved(patterns: list[str]) -> list[str]:
        signed = (("!" if each.startswith("!") else "", each.removeprefix("!")) for each in patterns)
        return [sign + (f".{glob[len(here) :]}" if is_within(glob, here) else glob) for sign, glob in signed]

    return {"source": rules["source"], "hidden": moved(rules["hidden"]), "readOnly": moved(rules["readOnly"])}


def _quoted(path: str) -> str:
    return f'"$HOME"{shlex.quote(path[1:] or os.sep)}' if path == "~" or path.startswith("~/") else shlex.quote(path)


def _becomes_ready(connection: socket.socket) -> bool:
    """A login script may print anything first. Nothing follows until the server is asked."""
    connection.settimeout(_CONNECT_SECONDS)
    received = b""
    try:
        while not received.endswith(_READY) and (more := connection.recv(4096)):
            received = received[-len(_READY) :] + more
    except OSError:
        return False
    return received.endswith(_READY)
