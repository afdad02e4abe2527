"""The same server in this process, for one client and with no daemon."""

import asyncio
import os
import socket
import threading
from concurrent.futures import Future

from ..base.errors import Refusal
from ..base.vcs.roots import find_root
from .client.link import Link, Unavailable
from .daemon.features import serve_client
from .daemon.host import Host


class Standalone:
    """The servers that run in this process, one thread for each workspace."""

    def __init__(self) -> None:
        self._running: list[tuple[Host, threading.Thread]] = []
        # A server takes the workspace off this process's PATH, and checks must still get the whole of it.
        self._environment = dict(os.environ)

    def connect(self, folder: str, name: str) -> Link:
        """Starts a server for the folder's workspace."""
        ours, theirs = socket.socketpair()
        started = Future[Host]()
        thread = threading.Thread(target=lambda: asyncio.run(_serve(find_root(folder), theirs, started)))
        thread.start()
        try:
            self._running.append((started.result(), thread))
        except (Refusal, OSError) as error:
            raise Unavailable(f"The Pillion server could not start: {error}") from None
        link = Link(ours)
        link.attach(folder, name, self._environment)
        return link

    def close(self) -> None:
        for host, thread in self._running:
            if thread.is_alive():
                host.loop.call_soon_threadsafe(host.stopping.set)
                thread.join()


async def _serve(root: str, connection: socket.socket, started: Future[Host]) -> None:
    try:
        host = Host(root)
        host.finish_loading()
    except Exception as error:  # `connect` raises it in the thread that can report it.
        started.set_exception(error)
        return
    started.set_result(host)
    await host.loop.connect_accepted_socket(lambda: serve_client(host), connection)
    await host.stopping.wait()
    await host.close()
