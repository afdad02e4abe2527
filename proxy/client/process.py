"""One server's process and its JSON-RPC stream. Nothing that it does or fails to do can block a caller."""

import itertools
import json
import logging
import os
import queue
import re
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, cast

from ...base.errors import Refusal
from ...base.jsonrpc import Frames, WireError, frame
from ...base.system.pipes import is_writable, never_block
from ...base.system.processes.children import ProcessGroup
from ...base.system.processes.signals import ended_by
from ..replies.fields import BadField, Json
from ..replies.messages import Response, ServerMessage, parse_message

_MAX_UNREAD_BYTES = 256 * 2**20
# Rust, Node and Java print the cause first, and so many frames after it that it would leave the last lines of output.
_STACK_FRAME = re.compile(rb"\s+(at|\d+:) ")


class ServerFailed(Refusal):
    """A language server has crashed, hung, or given an answer that cannot be used."""

    def __init__(self, message: str) -> None:
        super().__init__("server_failed", message)


class ErrorReply(ServerFailed):
    """A server has answered a request with a JSON-RPC error."""

    def __init__(self, message: str, code: object) -> None:
        super().__init__(message)
        self.code = code


class BadMessage(ServerFailed):
    """A server has sent JSON of the wrong shape. `problem` names the field."""

    def __init__(self, server: str, method: str, problem: str) -> None:
        super().__init__(f"{server} sent a message for {method} that cannot be understood: {problem}.")


class ServerProcess:
    """A server's process, with the threads that feed and read it.

    `receive` gets the server's requests and notifications, and `ended` is called once. Neither may block.
    """

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        folder: str,
        environment: Mapping[str, str],
        receive: Callable[[ServerMessage], None],
        ended: Callable[[], None],
    ) -> None:
        self.name = name
        # Why it is gone, once it is.
        self.failure: str | None = None
        self._receive, self._ended = receive, ended
        self._lock = threading.Lock()
        self._ids = itertools.count(1)
        self._waiting: dict[object, tuple[str, Future[object]]] = {}
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._unread_bytes = 0
        self._stderr_tail: deque[str] = deque(maxlen=6)
        try:
            self._group = ProcessGroup(command, folder, environment, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        except (OSError, ValueError) as error:
            raise ServerFailed(f"{name} could not be run: {error}.") from None
        self._child = self._group.child
        self.pid = self._child.pid
        self._input = cast(IO[bytes], self._child.stdin).fileno()
        never_block(self._input)
        self._draining = self._spawn(self._drain, self._child.stderr)
        self._reading = self._spawn(self._read, self._child.stdout)
        self._spawn(self._write, self._child.stdin)
        self._reaping = self._spawn(self._reap)

    def request(self, method: str, params: object) -> Future[object]:
        """Cancelling the future cancels the request."""
        future: Future[object] = Future()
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
            said = f" Its last output: {' | '.join(self._stderr_tail).removesuffix('.')}." if self._stderr_tail else ""
            self.failure = f"{self.name} {cause}.{said}"
            waiting, self._waiting = self._waiting, {}
            self._group.kill()
        self._outgoing.put(None)
        self._ended()
        for _, future in waiting.values():
            if future.set_running_or_notify_cancel():
                future.set_exception(ServerFailed(self.failure))

    def kill_for(self, error: Exception) -> None:
        """For an error in handling a message, where there is no caller to raise it to."""
        if isinstance(error, ServerFailed):
            self.kill(error.message.removeprefix(f"{self.name} ").removesuffix("."))
        else:
            logging.error("Handling a message from %s failed", self.name, exc_info=error)
            self.kill(f"was stopped because Pillion has a bug: {error!r}")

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
                if not _STACK_FRAME.match(line) and (words := line.decode(errors="replace").strip()):
                    with self._lock:
                        self._stderr_tail.append(words)

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            for body in _bodies(stream):
                if not self._take(body):
                    break
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(1)
            return
        self.kill("closed its output")

    def _take(self, body: bytes | WireError) -> bool:
        """Whether the stream can be read on."""
        if isinstance(body, WireError):
            self._kill_for_garbage(str(body).removesuffix("."))
            return False
        try:
            message = parse_message(body)
        except BadField:
            self._kill_for_garbage(repr(body[:120].decode(errors="replace").strip()))
            return False
        try:
            if isinstance(message, ServerMessage):
                self._receive(message)
            else:
                self._settle(message)
        except Exception as error:  # Without this thread every request would wait in vain.
            self.kill_for(error)
            return False
        return True

    def _kill_for_garbage(self, sample: str) -> None:
        self.kill(f"printed something that is not LSP ({sample}), and was stopped")

    def _settle(self, response: Response) -> None:
        with self._lock:
            method, future = self._waiting.pop(response.id, ("", None))
        if future and future.set_running_or_notify_cancel():
            if error := response.error:
                future.set_exception(ErrorReply(f"{self.name} refused {method}: {error.message}.", error.code))
            else:
                future.set_result(response.result)

    def _reap(self) -> None:
        code = self._child.wait()
        # Its last answer and its last error output may still be in the pipes, which its children may hold open.
        self._draining.join(0.2)
        self._reading.join(0.2)
        self.kill(f"exited with code {code}" if code >= 0 else ended_by(code))
        self._group.close()


def _bodies(stream: IO[bytes]) -> Iterator[bytes | WireError]:
    frames = Frames()
    while data := os.read(stream.fileno(), 2**16):
        yield from frames.feed(data)
