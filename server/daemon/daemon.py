"""The daemon's life: it listens until it is stopped, idle, or can no longer be found."""

import asyncio
import logging
import os
import socket
import sys
from contextlib import suppress

from ...base.errors import Refusal
from ...base.system.pipes import keep_from_children
from ...base.system.processes.signals import when_asked_to_end
from ...base.system.sockets import accept_on
from .host import Host

_MAX_SLEEP_SECONDS = 5.0


def main(root: str, lock: int, listener: int) -> None:
    for descriptor in (lock, listener):
        keep_from_children(descriptor)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        asyncio.run(_serve(root, socket.socket(fileno=listener)))
    except Refusal as refusal:
        sys.exit(refusal.message)
    # Whatever still runs is a query that nobody waits for.
    os._exit(0)  # pyright: ignore[reportPrivateUsage]


async def _serve(root: str, listener: socket.socket) -> None:
    host = Host(root)
    # LSP's types take a third of a second to import, and meanwhile the files are being listed.
    from .features import serve_client

    host.finish_loading()
    loop = asyncio.get_running_loop()
    when_asked_to_end(lambda _: host.stopping.set(), loop)
    path: str = listener.getsockname()
    anchors = path, root, host.services.workspace.store.path
    identity = list(map(_identity, anchors))
    server = await accept_on(listener, loop, lambda: serve_client(host))
    while not host.stopping.is_set():
        limit = host.services.workspace.settings.refresh().daemon.idle_seconds
        # With its socket, workspace or state gone, it only stands in the way of a new daemon.
        if list(map(_identity, anchors)) != identity or host.services.workspace.has_left:
            break
        if host.idle_seconds >= limit:
            break
        with suppress(TimeoutError):
            await asyncio.wait_for(host.stopping.wait(), min(_MAX_SLEEP_SECONDS, limit - host.idle_seconds))
    server.close()
    if _identity(path) == identity[0]:
        with suppress(OSError):
            os.unlink(path)
    await host.close()


def _identity(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None
