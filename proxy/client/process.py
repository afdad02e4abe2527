"""One server's process and its JSON-RPC stream. Nothing that it does or fails to do can block a caller.

Messages stay plain JSON: real servers stray from the specification in ways that typed clients reject.
"""

import itertools
import json
import os
import queue
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any, cast

from ...base.errors import Refusal
from ...base.jsonrpc import Frames, WireError, frame
from ...base.system.pipes import is_writable
from ...base.system.processes.children import ProcessGroup
from ..detection.table import Json

_MAX_UNREAD_BYTES = 256 * 2**20
# What reading JSON of an unexpected shape raises.
MISSHAPEN = (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError)


class ServerFailed(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__("server_failed", message)


class ErrorReply(ServerFailed):
    def __init__(self, message: str, code: object) -> None:
        super().__init__(message)
        self.code = code


class ServerProcess:
    """`receive` gets the server's requests and notifications, and `ended` is called once. Neither may block."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        folder: str,
        environment: Mapping[str, str],
        receive: Callable[[Json], None],
        ended: Callable[[], None],
    ) -> None:
        self.name = name
        # Why it is gone, once it is.
        self.failure: str | None = None
        self._receive, self._ended = receive, ended
        self._lock = threading.Lock()
        self._ids = itertools.count(1)
        self._waiting: dict[object, tuple[str, Future[Any]]] = {}
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._unread_bytes = 0
        self._last_words: deque[str] = deque(maxlen=6)
        try:
            self._group = ProcessGroup(command, folder, environment, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        except (OSError, ValueError) as error:
            raise ServerFailed(f"{name} could not be run: {error}.") from None
        self._child = self._group.child
        self.pid = self._child.pid
        self._input = cast(IO[bytes], self._child.stdin).fileno()
        os.set_blocking(self._input, False)
        self._draining = self._spawn(self._drain, self._child.stderr)
        self._reading = self._spawn(self._read, self._child.stdout)
        self._spawn(self._write, self._child.stdin)
        self._reaping = self._spawn(self._reap)

    def request(self, method: str, params: object) -> Future[Any]:
        """Cancelling the future cancels the request."""
        future: Future[Any] = Future()
        number = next(self._ids)
        with self._lock:
            if self.failure:
                raise ServerFailed(self.failure)
            self._waiting[number] = method, future
        future.add_done_callback(lambda _: self._withdraw(number))
        self.send({"id": number, "method": method} | ({} if params is None else {"params": params}))
        return future

    def notify(self, method: str, params: object) -> None:
        self.send({"method": method} | ({} if params is None else {"params": params}))

    def send(self, message: Json) -> None:
        unsent = frame(json.dumps({"jsonrpc": "2.0"} | message, default=str).encode())
        with self._lock:
            if self.failure:
                return
            # What the pipe takes at once does not wait for the writing thread to wake.
            if not self._unread_bytes:
                with suppress(OSError):
                    unsent = unsent[os.write(self._input, unsent) :]
            if unsent:
                self._unread_bytes += len(unsent)
                self._outgoing.put(unsent)
        if self._unread_bytes > _MAX_UNREAD_BYTES:
            self.kill("has stopped reading its input")

    def kill(self, cause: str) -> None:
        """`cause` continues a sentence that starts with the server's name. The first one given stands."""
        with self._lock:
            if self.failure:
                return
            said = f" Its last output: {' | '.join(self._last_words).removesuffix('.')}." if self._last_words else ""
            self.failure = f"{self.name} {cause}.{said}"
            waiting, self._waiting = self._waiting, {}
            self._group.kill()
        self._outgoing.put(None)
        self._ended()
        for _, future in waiting.values():
            if future.set_running_or_notify_cancel():
                future.set_exception(ServerFailed(self.failure))

    def wait(self, seconds: float) -> None:
        self._reaping.join(seconds)

    def _spawn(self, job: Callable[..., None], *arguments: object) -> threading.Thread:
        thread = threading.Thread(target=job, args=arguments, name=f"{self.name}{job.__name__}", daemon=True)
        thread.start()
        return thread

    def _withdraw(self, number: int) -> None:
        with self._lock:
            unanswered = self._waiting.pop(number, None)
        if unanswered:
            self.notify("$/cancelRequest", {"id": number})

    def _write(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:
            while (unsent := self._outgoing.get()) is not None:
                rest = memoryview(unsent)
                while rest:
                    is_writable(self._input)
                    with suppress(BlockingIOError):
                        rest = rest[os.write(self._input, rest) :]
                with self._lock:
                    self._unread_bytes -= len(unsent)

    def _drain(self, stream: IO[bytes]) -> None:
        with stream:
            while line := stream.readline(300):
                if words := line.decode(errors="replace").strip():
                    with self._lock:
                        self._last_words.append(words)

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            for body in _bodies(stream):
                if problem := str(body).removesuffix(".") if isinstance(body, WireError) else self._take_body(body):
                    self.kill(f"printed something that is not LSP ({problem}), and was stopped")
                    break
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(1)
            return
        self.kill("closed its output")

    def _take_body(self, body: bytes) -> str | None:
        """Returns the start of one that is no message."""
        try:
            self._take(json.loads(body))
        except MISSHAPEN:
            return repr(body[:120].decode(errors="replace").strip())
        return None

    def _take(self, message: Json) -> None:
        if "method" in message:
            self._receive(message)
            return
        if "result" not in message and "error" not in message and "id" not in message:
            raise ValueError
        error = cast(Json | None, message.get("error"))
        problem = None if error is None else (str(error.get("message"))[:1000].removesuffix("."), error.get("code"))
        with self._lock:
            method, future = self._waiting.pop(message.get("id"), ("", None))
        if future and future.set_running_or_notify_cancel():
            if problem:
                future.set_exception(ErrorReply(f"{self.name} refused {method}: {problem[0]}.", problem[1]))
            else:
                future.set_result(message.get("result"))

    def _reap(self) -> None:
        code = self._child.wait()
        # Its last answer and its last words may still be in the pipes, which its children may hold open.
        self._draining.join(0.2)
        self._reading.join(0.2)
        self.kill(f"exited with code {code}" if code >= 0 else f"was ended by a signal ({signal.strsignal(-code)})")
        self._group.close()


def _bodies(stream: IO[bytes]) -> Iterator[bytes | WireError]:
    frames = Frames()
    while data := os.read(stream.fileno(), 2**16):
        yield from frames.feed(data)
