"""`pillion stop`."""

import argparse
import json
import sys
import time
from contextlib import suppress

from ....base.jsonrpc import STOP
from ....base.system.locks import is_locked
from ....base.system.processes.process import Process, end_processes
from ....base.system.processes.suspension import Suspension
from ....base.vcs.roots import find_root
from ....base.waiting import wait_until
from ...client.address import Address
from ...client.link import Link, Unavailable, dial, real_folder

_ANSWER_SECONDS = 5
_GRACE_SECONDS = 10
_CLOSING_SECONDS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")


def run(arguments: argparse.Namespace) -> int:
    try:
        stopped = _stop(Address(find_root(real_folder())))
    except OSError as error:
        raise Unavailable(f"Cannot stop the Pillion daemon: {error}.") from None
    text = "Stopped the daemon." if stopped else "No daemon is running for this workspace."
    print(json.dumps({"text": text, "stopped": stopped}) if arguments.json else text)
    return 0


def _stop(address: Address) -> bool:
    was_suspended = _end_if_suspended(address)
    link = dial(address)
    if link is None and not was_suspended:
        return False
    daemon = Suspension(address.lock).holder()
    if link and not _ask_to_stop(link):
        _end_by_force(daemon, f"has not answered for {_ANSWER_SECONDS} s", address)

    def is_gone() -> object:
        # The lock is free once the process is gone, unless a client has started the next daemon already.
        return not is_locked(address.lock) or dial(address)

    if not wait_until(is_gone, _CLOSING_SECONDS):
        _end_by_force(daemon, f"is still closing after {_CLOSING_SECONDS} s", address)
    return True


def _ask_to_stop(link: Link) -> bool:
    """False if it does not answer. Otherwise this waits for it to close its connections."""
    try:
        link.request(STOP, {}, seconds=_ANSWER_SECONDS)
    except TimeoutError:
        return False
    except ConnectionError:
        return True
    deadline = time.monotonic() + _CLOSING_SECONDS
    with suppress(ConnectionError, TimeoutError):
        while True:
            link.receive(deadline)
    return True


def _end_by_force(daemon: Process | None, problem: str, address: Address) -> None:
    """It is asked by signal first. If it must be killed, the next daemon settles its commit from the journal."""
    if daemon is None:
        raise Unavailable(f"The daemon {problem}, and its process cannot be found. Its log is {address.log}.")
    print(f"pillion: The daemon (pid {daemon.pid}) {problem}. Ending it.", file=sys.stderr, flush=True)
    end_processes(lambda: [daemon] if daemon.is_alive else [], _GRACE_SECONDS)
    if daemon.is_alive:
        raise Unavailable(f"The daemon (pid {daemon.pid}) cannot be ended. Its log is {address.log}.")


def _end_if_suspended(address: Address) -> bool:
    """It is resumed, so that it finishes a commit and stores what it has. Only a debugger's is killed."""
    suspension = Suspension(address.lock)
    daemon = suspension.look() or suspension.look()
    if daemon is None:
        return False
    if daemon.is_held_by_debugger:
        daemon.kill()
        return True
    # It waits for its workers and servers, which a signal to its whole group has stopped too.
    for child in daemon.children(recursive=True):
        child.resume()
    daemon.terminate()
    daemon.resume()
    return True
