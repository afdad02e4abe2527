"""`pillion serve`."""

import argparse

from ...client.link import connect
from ...client.relay import Relay


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="Accepted because editors pass it; always so.")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    parser.add_argument("--standalone", action="store_true", help="Run in this process, and share no buffers.")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.standalone:
        return Relay(connect).run()
    from ...standalone import Standalone

    standalone = Standalone()
    try:
        return Relay(standalone.connect).run()
    finally:
        standalone.close()
