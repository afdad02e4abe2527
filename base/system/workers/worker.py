"""One worker process, as the server sees it."""

import os
import pickle
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from ...waiting import block_until
from ..pipes import is_writable, readable
from ..processes.own_python import OWN_PYTHON, import_path_outside
from .worker_main import HEADER, OUT_OF_MEMORY

T = TypeVar("T")
Cause = Literal["time", "memory", "crash", "outside"]

_PIPE_BYTES = 2**16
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
    """A worker ended without an answer. The cause `outside` means that the call is not at fault."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause: Cause = cause


class Worker:
    """A process that runs one call at a time. Functions travel by name, and all else by pickle."""

    def __init__(self, root: str, setup: Setup) -> None:
        self.has_answered = False
        self._max_seconds = setup.max_seconds
        theirs, self._lifeline = os.pipe()
        arguments = map(str, (theirs, setup.max_seconds, setup.max_bytes, setup.niceness, *setup.modules))
        try:
            self._process = subprocess.Popen(
                [*OWN_PYTHON, "-m", f"{__package__}.worker_main", *arguments],
                cwd="/",
                env=dict(os.environ, PYTHONPATH=import_path_outside(root), OPENBLAS_NUM_THREADS="1"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[theirs],
            )
        except OSError:
            os.close(self._lifeline)
            raise
        finally:
            os.close(theirs)
        assert self._process.stdin and self._process.stdout
        self._calls, self._replies = self._process.stdin.fileno(), self._process.stdout.fileno()
        os.set_blocking(self._calls, False)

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
            self._send(request, still_waiting)
            reply = self._receive(still_waiting)
        except (BrokenPipeError, EOFError):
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
        with self._process:
            self._process.kill()
        os.close(self._lifeline)

    def _send(self, message: bytes, waiting: Callable[[], None]) -> None:
        left = memoryview(message)
        while left:
            try:
                left = left[os.write(self._calls, left) :]
            except BlockingIOError:
                block_until(lambda seconds: is_writable(self._calls, seconds), waiting)

    def _receive(self, waiting: Callable[[], None]) -> memoryview:
        message = bytearray()
        while len(message) < HEADER.size or len(message) < HEADER.size + HEADER.unpack_from(message)[0]:
            block_until(lambda seconds: readable([self._replies], seconds), waiting)
            if not (more := os.read(self._replies, _PIPE_BYTES)):
                raise EOFError
            message += more
        return memoryview(message)[HEADER.size :]
