"""`pillion setup`."""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Sequence

from ..cli.asking import agrees
from ..cli.calling import print_text
from ..mcp.remote import Remote, add_ssh_arguments
from .agents import AGENTS, generic_entry
from .editors import EDITORS
from .files import SetupError
from .request import SetupClient, SetupPart, SetupRequest

_CLIENTS = AGENTS | EDITORS
_OTHER_NAMES = {"claude": "claude-code"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "client",
        nargs="?",
        choices=[*_CLIENTS, *_OTHER_NAMES, "mcp", "semantic"],
        help="Default: offer each that is installed. `mcp` prints an entry for any other MCP client. "
        "`semantic` fetches the model with which `explore` ranks by meaning too.",
    )
    parser.add_argument("--print", action="store_true", help="Print what the client needs, and change nothing.")
    parser.add_argument("--remove", action="store_true", help="Take back all that setup has put in place.")
    parser.add_argument(
        "--hook",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="Whether an agent gets the hooks that guard its own tools and hold its finish at the gate.",
    )
    parser.add_argument("--model", metavar="FOLDER", help="For `semantic`: take this model, and download nothing.")
    add_ssh_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    remote = Remote.from_arguments(arguments)
    # The hooks are about this machine's files.
    wanted = SetupRequest(_this_command(), remote, has_hooks=(arguments.hook or arguments.remove) and not remote)
    name = _OTHER_NAMES.get(arguments.client, arguments.client)
    if problem := _wrong_usage(arguments, name):
        print(f"pillion: {problem}", file=sys.stderr)
        return 2
    if name == "semantic":
        return _run_for_model(arguments)
    if name == "mcp":
        print_text(json.dumps({"mcpServers": {wanted.server: generic_entry(wanted)}}, indent=2))
        return 0
    if name:
        return _run_for(name, wanted, arguments)
    names = [name for name, client in _CLIENTS.items() if client.speaks_mcp or not remote]
    if arguments.remove:
        return max(_run_for(name, wanted, arguments) for name in names)
    return _offer([name for name in names if any(map(shutil.which, _CLIENTS[name].programs))], wanted, arguments)


def _wrong_usage(arguments: argparse.Namespace, name: str | None) -> str | None:
    if arguments.remove and arguments.print:
        return "Give `--remove` or `--print`, not both."
    if arguments.remove and name == "mcp":
        return "`pillion setup mcp` only prints an entry. Remove it from your client's settings yourself."
    if arguments.model and (name != "semantic" or arguments.remove):
        return "`--model` is only for setting up `semantic`."
    if arguments.ssh and name == "semantic":
        return "Run `pillion setup semantic` on the machine that has the files."
    if arguments.ssh and name in EDITORS:
        return f"`--ssh` is for MCP agents. Run {_CLIENTS[name].title} on that machine, or through its remote mode."
    return None


def _offer(names: Sequence[str], wanted: SetupRequest, arguments: argparse.Namespace) -> int:
    if not names:
        print_text(f"No agent or editor was found on PATH. Name one: {', '.join(_CLIENTS)}, or mcp for any other.")
        return 1
    if arguments.print:
        return max(_run_for(name, wanted, arguments) for name in names)
    print_text(f"Found {', '.join(_CLIENTS[name].title for name in names)}.")
    if not sys.stdin.isatty():
        flags = "".join(f" {word}" for word in wanted.arguments[1:])
        print_text("\n".join(["Nothing was changed. To set them up:", *(f"  pillion setup {n}{flags}" for n in names)]))
        return 0
    chosen = (name for name in names if agrees(f"Set up {_CLIENTS[name].title}?", "Nothing was set up"))
    return max((_run_for(name, wanted, arguments) for name in chosen), default=0)


def _run_for(name: str, wanted: SetupRequest, arguments: argparse.Namespace) -> int:
    client = _CLIENTS[name]
    try:
        parts = client.parts(wanted)
        if arguments.print:
            _print(parts)
        elif arguments.remove:
            _remove(client, parts, is_named=bool(arguments.client))
        else:
            _install(client, parts, wanted)
    except (SetupError, OSError) as error:
        problem = f"Cannot set up {error.filename}: {error.strerror}." if isinstance(error, OSError) else error
        print(f"pillion: {problem} `pillion setup {name} --print` shows what it puts in place.", file=sys.stderr)
        return 1
    return 0


def _run_for_model(arguments: argparse.Namespace) -> int:
    # Imported late: it brings the indexers.
    from . import semantic

    try:
        if arguments.print:
            print_text(semantic.printed(arguments.model or f"A FOLDER WITH {semantic.MODEL}").rstrip())
        elif arguments.remove:
            print_text(semantic.remove() or "No model was set up.")
        else:
            print_text(semantic.set_up(arguments.model))
    except (SetupError, OSError) as error:
        print(f"pillion: {error}", file=sys.stderr)
        return 1
    return 0


def _print(parts: Sequence[SetupPart]) -> None:
    for part in parts:
        print(part.heading, file=sys.stderr)
        print_text(part.printed())
        sys.stdout.flush()


def _install(client: SetupClient, parts: Sequence[SetupPart], wanted: SetupRequest) -> None:
    for part in parts:
        print_text(f"{'Set up' if part.install() else 'Found already set up'} {part.what}, in {part.path}.")
    print_text(client.next_steps(wanted))


def _remove(client: SetupClient, parts: Sequence[SetupPart], *, is_named: bool) -> None:
    has_changed = False
    for part in parts:
        if part.remove():
            has_changed = True
            print_text(f"Removed {part.what}, from {part.path}.")
    if has_changed or is_named:
        print_text(f"Restart {client.title}." if has_changed else f"{client.title} has nothing of Pillion's to remove.")


def _this_command() -> str:
    """`pillion` if a client started from another shell would find this very program by that name."""
    this, found = os.path.abspath(sys.argv[0]), shutil.which("pillion")
    is_activated = sys.prefix in (os.environ.get("VIRTUAL_ENV"), os.environ.get("CONDA_PREFIX"))
    if found and os.path.isabs(found) and os.path.samefile(found, this) and not is_activated:
        return "pillion"
    return this
