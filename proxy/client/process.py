"""One server's process and its JSON-RPC stream. Nothing that it does or fails to do can block a caller.

Messages stay plain JSON: real servers stray from the specification in ways that typed clients reject.
"""

import itertools
import json
import os
import queue
import re
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any, cast

from ...base.errors import Refusal
from ...base.limits import MESSAGE_BYTES
from ...base.system.pipes import is_writable
from ...base.system.processes.children import ProcessGroup
from ..detection.table import Json

_HEADER = re.compile(rb"(?i)content-(?:length:\s*(\d{1,12})|type:.*)\s*")
_MOST_UNREAD_BYTES = 256 * 2**20
# What reading JSON of an unexpected shape raises.
MISSHAPEN = (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError)


class ServerFailed(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__("server_failed", message)


class ErrorReply(ServerFailed):
    def __init__(self, message: str, code: object) -> None:
        super().__init__(message)
        self.code = code


class Process:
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
        body = json.dumps({"jsonrpc": "2.0"} | message, default=str).encode()
        frame = b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
        with self._lock:
            if self.failure:
                return
            # What the pipe takes at once does not wait for the writing thread to wake.
            if not self._unread_bytes:
                with suppress(OSError):
                    frame = frame[os.write(self._input, frame) :]
            if frame:
                self._unread_bytes += len(frame)
                self._outgoing.put(frame)
        if self._unread_bytes > _MOST_UNREAD_BYTES:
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
            while (frame := self._outgoing.get()) is not None:
                rest = memoryview(frame)
                while rest:
                    is_writable(self._input)
                    with suppress(BlockingIOError):
                        rest = rest[os.write(self._input, rest) :]
                with self._lock:
                    self._unread_bytes -= len(frame)

    def _drain(self, stream: IO[bytes]) -> None:
        with stream:
            while line := stream.readline(300):
                if words := line.decode(errors="replace").strip():
                    with self._lock:
                        self._last_words.append(words)

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            length, received = None, b""
            try:
                while received := stream.readline(1024):
                    if header := _HEADER.fullmatch(received):
                        length = int(header[1]) if header[1] else length
                    elif received.strip() or (length or 0) > MESSAGE_BYTES:
                        raise ValueError
                    elif length is not None:
                        if len(received := stream.read(length)) < length:
                            break
                        length = None
                        self._take(json.loads(received))
            except MISSHAPEN:
                what = repr(received[:120].decode(errors="replace").strip() or f"Content-Length: {length}")
                self.kill(f"printed something that is not LSP, {what}, and was stopped")
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(1)
            return
        self.kill("closed its output")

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
