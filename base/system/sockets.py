"""Local sockets, which only this user's processes on this machine can reach."""

import os
import socket
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import asyncio

# Not TMPDIR, which may be too long for a socket's path, and differs between clients.
SHORT_FOLDER = "/tmp"
# macOS allows 104 bytes, Linux 108.
_MAX_PATH_BYTES = 100


def socket_path(wanted: str, short_name: str) -> str:
    """The wanted path, or if that is too long, the short name in a private folder."""
    if len(os.fsencode(wanted)) <= _MAX_PATH_BYTES:
        return wanted
    folder = f"{SHORT_FOLDER}/pillion-{os.getuid()}"
    os.makedirs(folder, mode=0o700, exist_ok=True)
    status = os.lstat(folder)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} must be a folder of yours with mode 0700; or set a shorter PILLION_HOME")
    return os.path.join(folder, short_name)


def listen(path: str) -> socket.socket:
    """In the place of any socket that was left there."""
    with suppress(FileNotFoundError):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(path)
        listener.listen(socket.SOMAXCONN)
    except OSError:
        listener.close()
        raise
    return listener


async def accept_on(
    listener: socket.socket, loop: "asyncio.AbstractEventLoop", connected: Callable[[], "asyncio.Protocol"]
) -> "asyncio.Server":
    return await loop.create_unix_server(connected, sock=listener, backlog=socket.SOMAXCONN)


def connect_to(path: str) -> socket.socket | None:
    """None if nothing on this machine listens there."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(path)
    except (FileNotFoundError, ConnectionError):
        connection.close()
        return None
    except BaseException:
        connection.close()
        raise
    return connection


def is_listening(path: str) -> bool:
    """It never waits, not even for a listener whose queue is full. A socket that cannot be used counts as none."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.setblocking(False)
        return connection.connect_ex(path) == 0
