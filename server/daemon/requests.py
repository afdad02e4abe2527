"""One connection's threaded requests: their order, their cancellation, and a reply to each."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

from pygls.exceptions import JsonRpcException

from ...base.errors import Cancelled, InvalidParams, Refusal
from ...base.jsonrpc import CANCELLED, INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, REFUSED, WireError, encode
from ...base.limits import MESSAGE_BYTES
from ...base.system.resources import return_free_memory
from .host import Host

_MAX_WAITING = 10_000
_MAX_WAITING_BYTES = 256 * 2**20
_MAX_QUERIES_AT_ONCE = 8
# Building one this large leaves holes in the heap.
_LARGE_REPLY_BYTES = 2**18


class RpcRequest(NamedTuple):
    """A client's request, as its feature receives it. `params` is the JSON as it was sent."""

    server: object
    id: int | str
    method: str
    params: Any
    size: int
    ordered: bool
    cancelled: threading.Event


class EncodedReply(NamedTuple):
    """A whole frame, with a result or an error, made on a worker thread."""

    data: bytes


class _Job(NamedTuple):
    """An open request, with its feature and the future that pygls waits on."""

    request: RpcRequest
    feature: Callable[[RpcRequest], object]
    reply: Future[EncodedReply]


class RequestQueue:
    """The executor that pygls gives one connection's threaded features to. It runs them on the host's threads.

    It belongs to the event loop's thread, but for `_work_on`, and its futures are settled there.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self._open: dict[object, _Job] = {}
        self._open_bytes = 0
        self._waiting: deque[_Job] = deque()
        self._queries_ready: deque[_Job] = deque()
        self._ordered_running = False
        self._queries_running = 0
        self._paused = False
        self._none_open = asyncio.Event()

    def submit(self, feature: Callable[[RpcRequest], object], request: RpcRequest) -> Future[EncodedReply]:
        if request.id in self._open:
            raise JsonRpcException(f"A request with id {request.id!r} is still open.", INVALID_REQUEST)
        if len(self._open) >= _MAX_WAITING or self._open_bytes > _MAX_WAITING_BYTES:
            raise JsonRpcException("Too many requests are open. Read the replies.", REFUSED, {"reason": "limit"})
        job = _Job(request, feature, Future())
        self._open[request.id] = job
        self._open_bytes += request.size
        self._waiting.append(job)
        self._advance()
        return job.reply

    def pause(self, paused: bool) -> None:
        """For a client that has stopped reading, nothing more is produced."""
        self._paused = paused
        self._advance()

    def cancel(self, request_id: object) -> None:
        """A change that is already being committed goes through, and its reply says so."""
        if isinstance(request_id, int | str) and request_id in self._open:
            self._open[request_id].request.cancelled.set()

    def cancel_all(self) -> None:
        for job in self._open.values():
            job.request.cancelled.set()
        unstarted = [*self._queries_ready, *self._waiting]
        self._queries_ready.clear()
        self._waiting.clear()
        for job in unstarted:
            self._answer(job, _reply(job))

    async def finished(self) -> None:
        while self._open:
            self._none_open.clear()
            await self._none_open.wait()

    def _advance(self) -> None:
        if self._paused:
            return
        while self._waiting and not self._ordered_running:
            job = self._waiting.popleft()
            if job.request.ordered:
                self._ordered_running = True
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
        if job.request.ordered:
            self._ordered_running = False
        else:
            self._queries_running -= 1
        self._answer(job, reply)
        self._advance()
        self._host.store_soon()

    def _answer(self, job: _Job, reply: bytes) -> None:
        job.reply.set_result(EncodedReply(reply))
        del self._open[job.request.id]
        self._open_bytes -= job.request.size
        if not self._open:
            self._none_open.set()


def _reply(job: _Job) -> bytes:
    request_id, method = job.request.id, job.request.method
    try:
        if job.request.cancelled.is_set():
            raise Cancelled
        reply = encode({"jsonrpc": "2.0", "id": request_id, "result": job.feature(job.request)})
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
