"""A worker process. It answers the calls on its input, and dies when the server's end of its lifeline closes.

Its arguments are that pipe and the fields of `Setup`. The kernel enforces the limits, since a call may be stuck in C.
"""

import fcntl
import importlib
import os
import pickle
import resource
import signal
import struct
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import BinaryIO

from ..resources import keep_heap_small
from .worker_call import after_reply

# The length of the reply that follows.
HEADER = struct.Struct("Q")
OUT_OF_MEMORY = 3


def _main(lifeline: int, max_seconds: float, max_bytes: int, niceness: int, modules: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    fatal = signal.SIGPIPE, signal.SIGPROF, signal.SIGIO
    for number in fatal:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, fatal)
    _die_with_the_server(lifeline)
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
    with open(0, "rb") as calls, open(channel, "wb") as replies:
        while calls.peek(1):
            function, arguments = pickle.load(calls)
            _answer(function, arguments, replies, max_seconds)
            del arguments
            after_reply()


def _die_with_the_server(lifeline: int) -> None:
    """Nothing is ever written to the lifeline, so it raises SIGIO only when the server's end closes."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with suppress(BlockingIOError):
        os.read(lifeline, 1)
        sys.exit()  # It has closed already.


def _lower_limit(kind: int, value: int) -> None:
    soft, hard = resource.getrlimit(kind)
    if soft == resource.RLIM_INFINITY or soft > value:
        resource.setrlimit(kind, (value, hard))


def _answer(
    function: Callable[..., object], arguments: Sequence[object], replies: BinaryIO, max_seconds: float
) -> None:
    signal.setitimer(signal.ITIMER_PROF, max_seconds, max_seconds)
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
        _main(int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]), sys.argv[5:])
    except MemoryError:
        os._exit(OUT_OF_MEMORY)  # pyright: ignore[reportPrivateUsage]
