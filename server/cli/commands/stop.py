"""`pillion stop`."""

import argparse
import json
import time
from contextlib import suppress

from ....base.jsonrpc import STOP
from ....base.system.locks import is_locked
from ....base.system.processes.suspension import Suspension
from ....base.vcs.roots import find_root
from ....base.waiting import wait_until
from ...client.address import Address
from ...client.link import Unavailable, dial, real_folder

_WAIT_SECONDS = 60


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
    if link := dial(address):
        deadline = time.monotonic() + _WAIT_SECONDS
        with suppress(ConnectionError):
            link.request(STOP, {}, seconds=_WAIT_SECONDS)
            while True:
                link.receive(deadline)
    elif not was_suspended:
        return False
    # The lock is free once the process is gone, unless a client has started the next daemon already.
    if not wait_until(lambda: not is_locked(address.lock) or dial(address), _WAIT_SECONDS):
        raise Unavailable(f"The daemon is still closing after {_WAIT_SECONDS} s. Its log is {address.log}.")
    return True


def _end_if_suspended(address: Address) -> bool:
    """It is resumed, so that it finishes a commit and stores what it has. Only a debugger's is killed."""
    suspension = Suspension(address.lock)
    if (daemon := suspension.look() or suspension.look()) is None:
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
