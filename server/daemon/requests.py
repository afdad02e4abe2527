"""One connection's requests: their order, their cancellation, and a reply to each."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ...base.errors import Cancelled, InvalidParams, Refusal
from ...base.jsonrpc import (
    CANCELLED,
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    REFUSED,
    Message,
    WireError,
    encode,
)
from ...base.limits import MESSAGE_BYTES
from ...base.system.resources import return_free_memory
from .host import Host

# Runs in a thread, and is given the event that cancels it.
Work = Callable[[threading.Event], object]

_MAX_WAITING = 10_000
_MAX_WAITING_BYTES = 256 * 2**20
_MAX_QUERIES_AT_ONCE = 8
# Building one this large leaves holes in the heap.
_LARGE_REPLY_BYTES = 2**18


class _Job(NamedTuple):
    request: Message
    size: int
    work: Work
    ordered: bool
    cancelled: threading.Event


class Requests:
    """Belongs to the event loop's thread, but for `_work_on`."""

    def __init__(self, host: Host, send: Callable[[bytes], None]) -> None:
        self._host = host
        self._send = send
        self._open: dict[object, _Job] = {}
        self._open_bytes = 0
        self._in_line: deque[_Job] = deque()
        self._queries_ready: deque[_Job] = deque()
        self._ordered_running = self._queries_running = 0
        self._paused = False
        self._none_open = asyncio.Event()

    def start(self, request: Message, size: int, work: Work, *, ordered: bool) -> None:
        request_id = request["id"]
        if request_id in self._open:
            raise WireError(INVALID_REQUEST, f"A request with id {request_id!r} is still open.", request_id)
        if len(self._open) >= _MAX_WAITING or self._open_bytes > _MAX_WAITING_BYTES:
            raise WireError(REFUSED, "Too many requests are open. Read the replies.", request_id, {"reason": "limit"})
        self._open[request_id] = job = _Job(request, size, work, ordered, threading.Event())
        self._open_bytes += size
        self._in_line.append(job)
        self._advance()

    def pause(self, paused: bool) -> None:
        """For a client that has stopped reading, nothing more is produced."""
        self._paused = paused
        self._advance()

    def cancel(self, request_id: object) -> None:
        """A change that is already being committed goes through, and its reply says so."""
        if isinstance(request_id, int | str) and (job := self._open.get(request_id)):
            job.cancelled.set()

    def cancel_all(self) -> None:
        for job in self._open.values():
            job.cancelled.set()
        unstarted = [*self._queries_ready, *self._in_line]
        self._queries_ready.clear()
        self._in_line.clear()
        for job in unstarted:
            self._answer(job, _reply(job))

    async def finished(self) -> None:
        while self._open:
            self._none_open.clear()
            await self._none_open.wait()

    def _advance(self) -> None:
        if self._paused:
            return
        while self._in_line and not self._ordered_running:
            if (job := self._in_line.popleft()).ordered:
                self._ordered_running += 1
                self._host.ordered_threads.submit(self._work_on, job)
            else:
                self._queries_ready.append(job)
        while self._queries_ready and self._queries_running < _MAX_QUERIES_AT_ONCE:
            self._queries_running += 1
            self._host.query_threads.submit(self._work_on, self._queries_ready.popleft())

    def _work_on(self, job: _Job) -> None:
        reply = _reply(job)
        with suppress(RuntimeError):  # The loop has ended, and the client with it.
            self._host.loop.call_soon_threadsafe(self._finish, job, reply)
        if len(reply) > _LARGE_REPLY_BYTES:
            return_free_memory()

    def _finish(self, job: _Job, reply: bytes) -> None:
        self._ordered_running -= job.ordered
        self._queries_running -= not job.ordered
        self._answer(job, reply)
        self._advance()
        self._host.store_soon()

    def _answer(self, job: _Job, reply: bytes) -> None:
        self._send(reply)
        del self._open[job.request["id"]]
        self._open_bytes -= job.size
        if not self._open:
            self._none_open.set()


def _reply(job: _Job) -> bytes:
    request_id, method = job.request["id"], job.request["method"]
    try:
        if job.cancelled.is_set():
            raise Cancelled
        reply = encode({"jsonrpc": "2.0", "id": request_id, "result": job.work(job.cancelled)})
        if len(reply) > MESSAGE_BYTES:
            advice = "Ask for less. If this was a change it was made: see `history`."
            raise Refusal("too_large", f"The reply is over the limit of {MESSAGE_BYTES >> 20} MiB. {advice}")
        return reply
    except Refusal as refusal:
        error = WireError(REFUSED, refusal.message, request_id, {"reason": refusal.reason, **refusal.data})
    except InvalidParams as invalid:
        error = WireError(INVALID_PARAMS, f"Invalid params for {method}: {invalid}.", request_id)
    except Cancelled:
        error = WireError(CANCELLED, "The request was cancelled. Nothing was changed.", request_id)
    except MemoryError:
        message = f"The server has too little memory for this {method}. If it was a change, check `history`."
        error = WireError(REFUSED, message, request_id, {"reason": "too_large"})
    except WireError as passed_on:
        error = passed_on
        error.reply["id"] = request_id
    except Exception as bug:
        logging.exception("%s failed", method)
        message = f"Pillion has a bug: {method} raised {bug!r}. If this was a change, check `history`."
        error = WireError(INTERNAL_ERROR, message, request_id)
    return encode(error.reply)
