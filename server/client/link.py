"""A front end's connection to its workspace's server. Standard library only, for start-up time."""

import json
import os
import socket
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping

from ...base.jsonrpc import ATTACH, Frames, Message, WireError, encode
from ...base.system.permissions import UMASK
from ...base.system.processes.suspension import LOOK_SECONDS, Suspension
from ...base.system.sockets import connect_to
from ...base.vcs.roots import find_root
from ..version import VERSION, is_newer
from .address import Address

_CONNECT_SECONDS = 60
# A client that is starting the daemon holds the lock too, but only for a moment before the socket is there.
_MAX_UNKNOWN_HOLDER_LOOKS = 5

LOST_IN_FLIGHT = (
    "The Pillion server went away before it answered. A change may or may not have been made and "
    "is not sent again: check `history`."
)


class Unavailable(Exception):
    """There is no server to talk to. The message says why."""


class Suspended(Unavailable):
    """The daemon is there, but cannot answer until it is resumed."""

    def __init__(self, pid: int) -> None:
        super().__init__(
            f"The Pillion daemon (pid {pid}) is suspended. `kill -CONT {pid}` resumes it, and `pillion stop` ends it."
        )
        self.pid = pid

    @property
    def in_flight(self) -> str:
        """The message for a request that has been sent."""
        return f"{self} A change that was sent may still be made: check `history` before you repeat it."


class Link:
    """A blocking connection to a server.

    While it waits for the daemon at `address`, it raises Suspended if that is why there is no answer.
    """

    def __init__(self, connection: socket.socket, address: Address | None = None) -> None:
        self.socket = connection
        self.socket.settimeout(LOOK_SECONDS)
        self._suspension = address and Suspension(address.lock)
        self._frames = Frames()
        self._received: deque[bytes] = deque()
        self._next_id = 0

    def check_suspension(self) -> None:
        """To be called after each `LOOK_SECONDS` of silence."""
        if self._suspension and (daemon := self._suspension.look()):
            raise Suspended(daemon.pid)

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self.socket.send(rest) :]
            except TimeoutError:
                self.check_suspension()

    def receive(self, deadline: float = float("inf"), is_waiting: Callable[[], object] = lambda: True) -> bytes:
        """The next message's body. Raises ConnectionError at the end, and TimeoutError past the monotonic deadline."""
        while not self._received:
            try:
                data = self.socket.recv(1 << 18)
            except TimeoutError:
                if is_waiting():
                    self.check_suspension()
                if time.monotonic() > deadline:
                    raise
                continue
            if not data:
                raise ConnectionResetError
            self._received.extend(body for body in self._frames.feed(data) if not isinstance(body, WireError))
        return self._received.popleft()

    def request(
        self,
        method: str,
        params: object,
        notified: Callable[[Message], None] | None = None,
        seconds: float = float("inf"),
    ) -> Message:
        """The whole response, with its `result` or `error`."""
        self._next_id += 1
        deadline = time.monotonic() + seconds
        self.send(encode({"jsonrpc": "2.0", "id": self._next_id, "method": method, "params": params}))
        while "method" in (message := json.loads(self.receive(deadline))):
            if notified:
                notified(message)
        return message

    def attach(self, folder: str, name: str, environment: Mapping[str, str] = os.environ) -> Message:
        hello = {"version": VERSION, "folder": folder, "name": name, "environment": dict(environment), "umask": UMASK}
        response = self.request(ATTACH, hello, seconds=_CONNECT_SECONDS)
        if "error" in response:
            raise Unavailable(response["error"]["message"])
        return response["result"]


def real_folder(folder: str | None = None) -> str:
    try:
        real = os.path.realpath(os.getcwd() if folder is None else folder)
    except (OSError, ValueError):
        raise Unavailable(f"The folder {folder or 'that you are in'} does not exist.") from None
    if not os.path.isdir(real):
        raise Unavailable(f"{real} is not a folder, so it cannot be a workspace.")
    return real


def dial(address: Address) -> Link | None:
    connection = connect_to(address.socket)
    return Link(connection, address) if connection else None


def connect(folder: str, name: str) -> Link:
    """Attach to the daemon for the client's folder, starting it if there is none."""
    try:
        return _Connector(Address(find_root(folder)), folder, name).link()
    except OSError as error:
        raise Unavailable(f"Cannot reach or start the Pillion daemon: {error}.") from None


class _Connector:
    """One front end's tries to reach the daemon. The first that finds none starts it."""

    def __init__(self, address: Address, folder: str, name: str) -> None:
        self._address, self._folder, self._name = address, folder, name
        self._link: Link | None = None
        self._is_listening = False
        # Where the output of the daemon that this front end has started begins in the log.
        self._log_start: int | None = None
        self._suspension = Suspension(address.lock)
        self._next_look = time.monotonic() + LOOK_SECONDS
        self._unknown_holder_looks = 0

    def link(self) -> Link:
        if not self._join():
            from ...base.waiting import wait_until  # A warm command's time is mostly imports.

            wait_until(lambda: self._join() or self._bring_up(), _CONNECT_SECONDS)
        if self._link is None:
            raise Unavailable(f"The Pillion daemon does not answer. Its log is {self._address.log}.")
        return self._link

    def _join(self) -> bool:
        link = dial(self._address)
        self._is_listening = link is not None
        if link and _attach(link, self._folder, self._name):
            self._link = link
        elif link:
            link.socket.close()
        return self._link is not None

    def _bring_up(self) -> None:
        from ...base.system.locks import try_lock

        if self._is_listening:
            return
        if lock := try_lock(self._address.lock):
            try:
                self._start_daemon(lock.descriptor)
            finally:
                lock.close()
        elif time.monotonic() > self._next_look:
            self._look_at_holder()

    def _start_daemon(self, lock: int) -> None:
        if self._log_start is not None:
            raise Unavailable(_failure_to_start(self._address, self._log_start))
        from .launch import launch  # `subprocess` is slow to import, and rarely needed.

        self._log_start = launch(self._address, lock)

    def _look_at_holder(self) -> None:
        """It has closed its socket, and may have been suspended on its way out."""
        if daemon := self._suspension.look():
            raise Suspended(daemon.pid)
        self._unknown_holder_looks = 0 if self._suspension.holder() else self._unknown_holder_looks + 1
        if self._unknown_holder_looks > _MAX_UNKNOWN_HOLDER_LOOKS:
            raise Unavailable(
                f"{self._address.lock} is held by a process that cannot be reached from here, as on another host of "
                "the same name. Run `pillion stop` there, or set PILLION_HOME to a folder of this host's own."
            )
        self._next_look = time.monotonic() + LOOK_SECONDS


def _attach(link: Link, folder: str, name: str) -> bool:
    """False if the daemon is on its way out."""
    try:
        daemon = link.attach(folder, name)
    except ConnectionError:
        return False
    except Suspended:
        link.socket.close()
        raise
    if not daemon["retiring"] and is_newer(VERSION, daemon["version"]):
        print(
            f"pillion: using the running {daemon['version']} daemon, as it has other clients. "
            f"After `pillion stop`, {VERSION} takes over.",
            file=sys.stderr,
        )
    return not daemon["retiring"]


def _failure_to_start(address: Address, log_start: int) -> str:
    with open(address.log, encoding="utf-8", errors="replace") as log:
        log.seek(log_start)
        last_words = log.read().strip().rpartition("\n")[2]
    return f"The Pillion daemon could not start: {last_words or 'it gave no reason'} (log: {address.log})"
