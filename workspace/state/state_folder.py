"""One workspace's folder of state: whose it is, and whether a daemon is using it."""

import os
import sys
from importlib import import_module
from typing import NamedTuple

from ...base.system.sockets import is_listening, socket_path
from .identity import Identity


class Owner(NamedTuple):
    """The workspace that a state folder belongs to, as it was last seen."""

    root: str
    host: str
    # Whether that host reaches the folder over a network.
    is_remote: bool
    identity: Identity
    # Where the workspace stood before, while stored paths may still say so.
    former_roots: tuple[str, ...] = ()

    @property
    def is_gone(self) -> bool:
        """Deleted, replaced, moved or unmounted: nothing tells these apart."""
        return not self.identity.is_at(self.root)


class StateFolder:
    """The folder that holds one workspace's state, socket and lock."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.name = os.path.basename(path)
        self.record = os.path.join(path, "owner")

    def owner(self) -> Owner | None:
        """None for a folder that is new, or that only the first release has used."""
        try:
            with open(self.record, "rb") as file:
                root, host, is_remote, token, born, inode, *former = os.fsdecode(file.read()).split("\0")
        except (OSError, ValueError):
            return None
        return Owner(root, host, bool(is_remote), Identity(token, born, inode), tuple(former))

    def set_owner(self, owner: Owner) -> None:
        from ...base.system.whole_files import replace_whole  # Slow to import for a command, which seldom comes here.

        fields = owner.root, owner.host, "remote" if owner.is_remote else "", *owner.identity, *owner.former_roots
        replace_whole(self.record, os.fsencode("\0".join(fields)), 0o600)

    def has_lost(self, root: str) -> bool:
        """Whether the workspace that it was found for has left that path since."""
        owner = self.owner()
        return owner is not None and (owner.root != root or owner.is_gone)

    @property
    def socket(self) -> str:
        return socket_path(os.path.join(self.path, "socket"), digest(self.path))

    @property
    def lock(self) -> str:
        """A daemon holds it for its whole life."""
        return os.path.join(self.path, "daemon.lock")

    def has_daemon(self) -> bool:
        """On any host."""
        from ...base.system.locks import is_locked

        return is_locked(self.lock)

    def has_daemon_here(self) -> bool:
        """A socket connects only within one running system."""
        return is_listening(self.socket)


def digest(text: str) -> str:
    # `hashlib` loads OpenSSL, which would be a fifteenth of a command's time. Some builds have nothing else.
    try:
        hashes = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256")
    except ImportError:
        hashes = import_module("hashlib")
    return hashes.sha256(os.fsencode(text)).hexdigest()[:16]
