"""`ypi`: Pi with this installation's extension and commands, as the root of a new tree of agents."""

import os
import secrets
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from ....base.system.folders import home
from ....base.system.processes.children import write_launcher
from ....workspace.state.state_folder import digest
from ...setup.own_files import SHIPPED
from ..main import exit_with

# Pi knows these only as its first argument, and they start no agent.
_PIS_COMMANDS = ("install", "remove", "uninstall", "update", "list", "config", "auth", "mcp")


def main() -> NoReturn:
    exit_with(_start_pi)


def _start_pi(words: list[str]) -> int:
    if os.environ.get("PILLION_JOB"):
        print("ypi: A child agent cannot start a new tree. Use `rlm_query`.", file=sys.stderr)
        return 1
    if not (pi := shutil.which("pi")):
        print("ypi: There is no `pi` on PATH. Run `npm install -g @earendil-works/pi-coding-agent`.", file=sys.stderr)
        return 127
    return _become(pi, words)


def _become(pi: str, words: list[str]) -> NoReturn:
    if words and words[0] in _PIS_COMMANDS:
        os.execv(pi, [pi, *words])
    # Given the folder, Pi would also load its skills, and warn if an installed package has them too.
    extension = str(SHIPPED / "pi" / "index.ts")
    path = os.pathsep.join([str(_own_commands()), os.environ.get("PATH", os.defpath)])
    variables = {"PATH": path, "RLM_DEPTH": "0", "RLM_TRACE_ID": secrets.token_hex(4)}
    os.execve(pi, [pi, "--extension", extension, *words], os.environ | variables)


def _own_commands() -> Path:
    """A folder with only `pillion` and the `rlm_*` commands. The one that holds them would bring its Python along."""
    scripts = Path(sys.argv[0]).resolve().parent
    folder = Path(home("state"), "commands", digest(str(scripts)))
    os.makedirs(home("state"), mode=0o700, exist_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    # Another ypi may be running them.
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        for script in scripts / "pillion", *scripts.glob("rlm_*"):
            write_launcher(Path(staging, script.name), [str(script)])
            os.replace(Path(staging, script.name), folder / script.name)
    return folder
