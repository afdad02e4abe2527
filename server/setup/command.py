"""`pillion setup`: what each client needs, and where it keeps it."""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..cli.calling import print_text
from .files import SetupError
from .hooks import HookEntries
from .plugin import Plugin
from .settings import JSON, TOML, ServerEntry

# With other values of these, a client would reach another daemon and miss the editors' unsaved text.
_LOCATING_VARIABLES = ["PILLION_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"]


class _Client(NamedTuple):
    """An agent or editor that can be set up."""

    # Takes the command that starts Pillion.
    needs: Callable[[str], Plugin | ServerEntry]
    next_step: str
    hooks: Callable[[str], HookEntries] | None = None


def _pi(command: str) -> Plugin:
    return Plugin("pi", _folder("PI_CODING_AGENT_DIR", "~/.pi/agent") / "extensions/pillion", command)


def _neovim(command: str) -> Plugin:
    data = _folder("XDG_DATA_HOME", "~/.local/share") / (os.environ.get("NVIM_APPNAME") or "nvim")
    return Plugin("neovim", data / "site/pack/pillion/start/pillion", command)


def _claude_code(command: str) -> ServerEntry:
    # Claude Code goes on using the file of its early versions wherever there is one.
    older = _folder("CLAUDE_CONFIG_DIR", "~/.claude") / ".config.json"
    in_use = os.path.isfile(older) and os.path.getsize(older) > 0
    path = older if in_use else _folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json"
    return ServerEntry(path, JSON, "mcpServers", {"type": "stdio", "command": command, "args": ["mcp"]})


def _claude_code_hooks(command: str) -> HookEntries:
    return HookEntries(_folder("CLAUDE_CONFIG_DIR", "~/.claude") / "settings.json", command)


def _codex(command: str) -> ServerEntry:
    # Codex passes a server only a few basic variables, and those named here.
    fields = {"command": command, "args": ["mcp"], "env_vars": _LOCATING_VARIABLES}
    return ServerEntry(_folder("CODEX_HOME", "~/.codex") / "config.toml", TOML, "mcp_servers", fields)


_CLAUDE_CODE = _Client(_claude_code, "Restart Claude Code; `/mcp` then lists pillion.", _claude_code_hooks)
_CLIENTS = {
    "pi": _Client(_pi, "Start Pi, or type /reload in it."),
    "neovim": _Client(_neovim, "Restart Neovim, then run `:checkhealth pillion`."),
    "claude-code": _CLAUDE_CODE,
    "claude": _CLAUDE_CODE,
    "codex": _Client(_codex, "Restart Codex; `/mcp` then lists pillion."),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("client", choices=[*_CLIENTS, "mcp"], help="`mcp` prints an entry for any other MCP client.")
    parser.add_argument("--print", action="store_true", help="Print what the client needs, and change nothing.")
    parser.add_argument(
        "--hook", action="store_true", help="For Claude Code: also hold its finish at the gate, where gates are on."
    )


def run(arguments: argparse.Namespace) -> int:
    command = _this_command()
    client = _CLIENTS.get(arguments.client)
    if arguments.hook and not (client and client.hooks):
        print("pillion: `--hook` is for claude-code. Pi's extension holds a finish by itself.", file=sys.stderr)
        return 2
    if client is None:
        print_text(_generic_entry(command))
        return 0
    parts = [client.needs(command), *([client.hooks(command)] if arguments.hook and client.hooks else [])]
    if arguments.print:
        for part in parts:
            print(part.heading, file=sys.stderr)
            print_text(part.printed())
            sys.stdout.flush()
        return 0
    any_changed = False
    for part in parts:
        try:
            changed = part.install()
        except (SetupError, OSError) as error:
            problem = f"Cannot set up {part.path}: {error.strerror}." if isinstance(error, OSError) else error
            flag = " --hook" if arguments.hook else ""
            advice = f"`pillion setup {arguments.client}{flag} --print` shows what is needed."
            print(f"pillion: {problem} {advice}", file=sys.stderr)
            return 1
        print_text(f"Set up {part.path}." if changed else f"{part.path} is already set up.")
        any_changed |= changed
    if any_changed:
        print_text(client.next_step)
    return 0


def _generic_entry(command: str) -> str:
    variables = {name: str(_folder(name, "")) for name in _LOCATING_VARIABLES if os.environ.get(name)}
    entry = {"command": command, "args": ["mcp"]} | ({"env": variables} if variables else {})
    return json.dumps({"mcpServers": {"pillion": entry}}, indent=2)


def _this_command() -> str:
    """`pillion` if a client started from another shell would find this very program by that name."""
    this, found = os.path.abspath(sys.argv[0]), shutil.which("pillion")
    is_activated = sys.prefix in (os.environ.get("VIRTUAL_ENV"), os.environ.get("CONDA_PREFIX"))
    if found and os.path.isabs(found) and os.path.samefile(found, this) and not is_activated:
        return "pillion"
    return this


def _folder(variable: str, default: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or default)))
