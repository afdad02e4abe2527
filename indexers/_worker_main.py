"""A worker process. It answers calls on the socket that is its standard output, and dies when its input closes.

Its arguments are the fields of `Setup`. The kernel enforces the limits, since a call may be stuck in C.
"""

import fcntl
import importlib
import os
import pickle
import resource
import select
import signal
import struct
import sys
import traceback
from typing import BinaryIO

from ._heap import keep_heap_small

# The length of the message that follows.
HEADER = struct.Struct("Q")
OUT_OF_MEMORY = 3


def _main(max_seconds: float, max_bytes: int, niceness: int, modules: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    fatal = signal.SIGPIPE, signal.SIGPROF, signal.SIGIO
    for number in fatal:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, fatal)
    _die_with_the_server()
    os.nice(niceness)
    _lower_limit(resource.RLIMIT_CORE, 0)
    if max_bytes:
        _lower_limit(resource.RLIMIT_DATA, max_bytes)
    keep_heap_small()
    channel = os.dup(1)
    # Whatever a library prints must not be taken for a reply.
    os.dup2(2, 1)
    for module in modules:
        importlib.import_module(module)
    with open(channel, "rb", closefd=False) as calls, open(channel, "wb", closefd=False) as replies:
        while header := calls.read(HEADER.size):
            _answer(calls.read(*HEADER.unpack(header)), replies, max_seconds)


def _die_with_the_server() -> None:
    """Nothing is ever written to standard input, so it raises SIGIO only when the server's end closes."""
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([0], [], [], 0)[0]:
        sys.exit()


def _lower_limit(kind: int, value: int) -> None:
    soft, hard = resource.getrlimit(kind)
    if soft == resource.RLIM_INFINITY or soft > value:
        resource.setrlimit(kind, (value, hard))


def _answer(request: bytes, replies: BinaryIO, max_seconds: float) -> None:
    function, arguments = pickle.loads(request)
    signal.setitimer(signal.ITIMER_PROF, max_seconds)
    try:
        reply = pickle.dumps((None, function(*arguments)), pickle.HIGHEST_PROTOCOL)
    except MemoryError:
        raise
    except Exception as error:  # The caller raises it.
        error.add_note(traceback.format_exc())
        reply = pickle.dumps((error, None), pickle.HIGHEST_PROTOCOL)
    signal.setitimer(signal.ITIMER_PROF, 0)
    replies.write(HEADER.pack(len(reply)) + reply)
    replies.flush()


if __name__ == "__main__":
    try:
        _main(float(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
    except MemoryError:
        os._exit(OUT_OF_MEMORY)  # pyright: ignore[reportPrivateUsage]
    except ConnectionError:
        pass  # The server has gone.
