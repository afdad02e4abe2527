"""One worker process, as the server sees it."""

import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from ..workspace._root import import_path_outside
from ._worker_main import HEADER, OUT_OF_MEMORY

T = TypeVar("T")
Cause = Literal["time", "memory", "crash", "outside"]

_POLLING_SECONDS = 0.05
# A worker that is suspended uses no processor time, so it is also given up after this many times its limit.
_STALL_FACTOR = 20
_CAUSES: dict[int, Cause] = {
    -signal.SIGPROF: "time",
    OUT_OF_MEMORY: "memory",
    **dict.fromkeys((-signal.SIGSEGV, -signal.SIGBUS, -signal.SIGABRT, -signal.SIGILL, -signal.SIGFPE), "crash"),
}


class Setup(NamedTuple):
    """How a worker runs. A limit of 0 is none."""

    # Processor time for each call, so that a loaded machine does not make a call fail.
    max_seconds: float = 0
    max_bytes: int = 0
    niceness: int = 0
    # Imported at the start, so that the first call need not.
    modules: Sequence[str] = ()


class WorkerFailed(Exception):
    """The process ended without an answer. The cause `outside` means that the call is not to blame."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause: Cause = cause


class Worker:
    """A process that runs one call at a time. Functions travel by name, and all else by pickle."""

    def __init__(self, root: str, setup: Setup) -> None:
        self.has_answered = False
        self._max_seconds = setup.max_seconds
        arguments = map(str, (setup.max_seconds, setup.max_bytes, setup.niceness, *setup.modules))
        self._socket, theirs = socket.socketpair()
        with theirs:
            try:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", f"{__package__}._worker_main", *arguments],
                    cwd="/",
                    env=dict(os.environ, PYTHONPATH=import_path_outside(root), OPENBLAS_NUM_THREADS="1"),
                    stdin=subprocess.PIPE,
                    stdout=theirs.fileno(),
                )
            except OSError:
                self._socket.close()
                raise
        self._socket.settimeout(_POLLING_SECONDS)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Callable[..., T], arguments: Sequence[object], waiting: Callable[[], None]) -> T:
        """Returns or raises what the function does.

        `waiting` is called now and then during a slow call. If it raises, the process is killed.
        """
        request = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        deadline = time.monotonic() + _STALL_FACTOR * self._max_seconds

        def still_waiting() -> None:
            if self._max_seconds and time.monotonic() > deadline:
                raise WorkerFailed("outside", "it stopped answering")
            waiting()

        try:
            self._transfer(self._socket.send, HEADER.pack(len(request)) + request, still_waiting)
            (size,) = HEADER.unpack(self._receive(HEADER.size, still_waiting))
            reply = self._receive(size, still_waiting)
        except ConnectionError:
            status = self._process.wait()
            raise WorkerFailed(_CAUSES.get(status, "outside"), f"it ended with status {status}") from None
        except BaseException:
            self.kill()
            raise
        self.has_answered = True
        error: Exception | None
        result: Any
        error, result = pickle.loads(reply)
        if error:
            raise error
        return result

    def kill(self) -> None:
        """Safe from any thread. A call under way fails."""
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        with self._process, self._socket:
            self._process.kill()

    def _receive(self, size: int, waiting: Callable[[], None]) -> bytearray:
        data = bytearray(size)
        self._transfer(self._socket.recv_into, data, waiting)
        return data

    def _transfer(
        self, move: Callable[[memoryview], int], data: bytes | bytearray, waiting: Callable[[], None]
    ) -> None:
        left = memoryview(data)
        while left:
            try:
                count = move(left)
            except TimeoutError:
                waiting()
                continue
            if not count:
                raise ConnectionResetError
            left = left[count:]
