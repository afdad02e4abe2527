"""Starting a daemon, detached from whoever needed it first."""

import os
from contextlib import suppress
from importlib.util import resolve_name

from ...base.system.folders import home
from ...base.system.processes.children import start_detached
from ...base.system.processes.own_python import OWN_PYTHON, daemon_tunables, import_path_outside
from ...base.system.sockets import listen
from .address import Address

_ENTRY = resolve_name("..daemon.daemon_main", __package__)
_MAX_LOG_BYTES = 2**20


def launch(address: Address, lock: int) -> int:
    """Returns where this daemon's output starts in the log.

    The lock and the listening socket are handed over, so clients queue while the daemon loads.
    """
    with suppress(FileNotFoundError):
        if os.path.getsize(address.log) > _MAX_LOG_BYTES:
            os.replace(address.log, address.log + ".1")
    with listen(address.socket) as listener, open(address.log, "ab") as log:
        start = log.tell()
        descriptors = lock, listener.fileno()
        command = [*OWN_PYTHON, "-m", _ENTRY, address.root, *map(str, descriptors)]
        start_detached(command, _environment(address.root), log, descriptors)
    return start


def _environment(root: str) -> dict[str, str]:
    environment = dict(os.environ, GLIBC_TUNABLES=daemon_tunables())
    environment.pop("PYTHONPATH", None)
    if kept := import_path_outside(root):
        environment["PYTHONPATH"] = kept
    if environment.get("PILLION_HOME"):
        environment["PILLION_HOME"] = home("config")
    return environment
