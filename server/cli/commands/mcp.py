"""`pillion mcp`."""

import argparse
import os
import threading
from contextlib import suppress

from ....handlers.tools.table import TOOLS
from ...client.link import Unavailable, connect, real_folder
from ...mcp.remote import Remote, add_ssh_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--group",
        action="append",
        default=["core"],
        choices=[*sorted({tool.group for tool in TOOLS if tool.for_models}), "all"],
        help="Offer this group of tools beside `core`, and those that gates need where they are on. May be repeated.",
    )
    parser.add_argument("--folder", help="The folder to work in. Default: the agent's.")
    parser.add_argument(
        "--session",
        default=os.environ.get("PILLION_SESSION"),
        metavar="NAME",
        help="Whose seen lines and commits these are. Default: $PILLION_SESSION, else one for each conversation.",
    )
    add_ssh_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    remote = Remote.from_arguments(arguments)
    if remote and arguments.folder:
        raise Unavailable("`--ssh` names the folder, so `--folder` cannot.")
    folder = real_folder(arguments.folder and os.path.expanduser(arguments.folder))
    if not remote:
        # The daemon and the SDK each take about a second to load, so they do it side by side.
        threading.Thread(target=_start_daemon, args=(folder,), daemon=True).start()
    from ...mcp.server import serve
    from ...mcp.sessions import Options

    serve(Options(folder, bool(arguments.folder), arguments.session, arguments.group, remote))
    return 0


def _start_daemon(folder: str) -> None:
    # The first request meets the same failure, and reports it.
    with suppress(Unavailable):
        connect(folder, "mcp").socket.close()
