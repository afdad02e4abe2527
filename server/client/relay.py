"""`pillion serve`: LSP on standard input and output, passed to and from the server of each workspace folder."""

import json
import re
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from ...base.jsonrpc import NOT_INITIALIZED, Message, WireError, encode, frame, server_failed
from ...base.waiting import SLICE_SECONDS
from ...workspace.view.positions import chosen_encoding
from .folders import DID_CHANGE_FOLDERS, Folders, client_folder, handshake_for, local_folders, merged
from .link import LOST_IN_FLIGHT, Link, Suspended, Unavailable, real_folder
from .open_documents import OpenDocuments
from .stdio import Stdio

_RESULT_HEAD = re.compile(rb'(\{"jsonrpc": "2\.0", "id": \d+), "result"')
# The id of the relay's own `shutdown`, for the daemon of a folder that was removed.
_LEAVING = "pillion/leaving"
_WARNING = 2


class Relay:
    """Passes messages between one LSP client and its servers.

    One thread reads the client and one each server, so a client that stops reading is still heard.
    """

    def __init__(self, connect: Callable[[str, str], Link]) -> None:
        self._connect = connect
        self._client = Stdio()
        # The exit code, or why a server is lost.
        self._end = Future[int]()
        # Guards the three fields below it.
        self._answered = threading.Condition()
        # The client's requests, and the servers that have yet to answer each.
        self._pending: dict[object, set[Link]] = {}
        # The answers so far, for requests that went to several servers.
        self._gathered: dict[object, list[Message]] = {}
        # The servers' requests, and whose each is. Their ids are random.
        self._askers: dict[object, Link] = {}

    def run(self) -> int:
        messages = self._client.messages()
        for message, body in messages:
            method, request_id = message.get("method"), message.get("id")
            if method == "exit":
                return 1
            if method is None or request_id is None:
                continue
            if method != "initialize":
                self._client.fail(WireError(NOT_INITIALIZED, "Send `initialize` first.", request_id))
                continue
            try:
                folder = real_folder(client_folder(message))
                link = self._connect(folder, "lsp")
            except WireError as error:
                self._client.fail(error)
                continue
            except Unavailable as error:
                self._client.fail(server_failed(str(error), request_id))
                raise
            self._start(self._to_client, link)
            self._forward([link], message, body)
            self._start(self._to_servers, Folders(folder, link), message.get("params") or {}, messages)
            return self._await_end()
        return 0

    def _start(self, work: Callable[..., None], *arguments: object) -> None:
        def run() -> None:
            try:
                work(*arguments)
            except Exception as error:  # The main thread reports it.
                with suppress(InvalidStateError):
                    self._end.set_exception(error)

        threading.Thread(target=run, daemon=True).start()

    def _finish(self, exit_code: int) -> None:
        with suppress(InvalidStateError):
            self._end.set_result(exit_code)

    def _await_end(self) -> int:
        try:
            return self._end.result()
        except Suspended as error:
            self._fail_pending(error.in_flight)
            raise
        except OSError:
            self._fail_pending(LOST_IN_FLIGHT)
            raise Unavailable("The Pillion daemon has gone away. Start `pillion serve` again.") from None

    def _fail_pending(self, reason: str) -> None:
        with self._answered:
            for request_id in self._pending:
                self._client.fail(server_failed(reason, request_id))

    def _to_servers(self, folders: Folders, handshake: Message, messages: Iterator[tuple[Message, bytes]]) -> None:
        documents = OpenDocuments(chosen_encoding(handshake.get("capabilities")))
        # They are joined at the next message: before `initialized`, a server may send the client no request.
        unjoined = list(local_folders(handshake, "workspaceFolders"))
        was_shut_down, exit_code = False, 0
        for message, body in messages:
            method, params = message.get("method"), message.get("params")
            if method == "exit":
                exit_code = 0 if was_shut_down else 1
                break
            self._join(folders, unjoined, handshake, documents)
            unjoined.clear()
            if method is None:
                with self._answered:
                    asker = self._askers.pop(message["id"], None)
                self._forward([asker] if asker else [], message, body)
            elif method == DID_CHANGE_FOLDERS and "id" not in message:
                self._leave(folders, local_folders(params, "event", "removed"))
                self._join(folders, local_folders(params, "event", "added"), handshake, documents)
            else:
                was_shut_down |= method == "shutdown"
                self._forward(folders.recipients(message), message, body)
                documents.follow(method, params)
        # A script may close our input and still wait for its answers.
        with self._answered:
            while self._pending and not self._client.is_abandoned:
                self._answered.wait(SLICE_SECONDS)
        self._finish(exit_code)
        for link in folders.links.values():
            with suppress(OSError):
                link.socket.shutdown(socket.SHUT_RDWR)

    def _join(self, folders: Folders, added: Iterable[str], handshake: Message, documents: OpenDocuments) -> None:
        for folder in added:
            try:
                if root := folders.add(folder):
                    folders.links[root] = link = self._initialized(real_folder(folder), handshake)
                    self._start(self._to_client, link)
                    for opening in documents.reopenings():
                        link.send(encode(opening))
            except (Unavailable, OSError) as error:
                params = {"type": _WARNING, "message": f"Agents in {folder} do not see your unsaved text. {error}"}
                self._client.write(encode({"jsonrpc": "2.0", "method": "window/showMessage", "params": params}))

    def _initialized(self, folder: str, handshake: Message) -> Link:
        link = self._connect(folder, "lsp")
        if error := link.request("initialize", handshake_for(folder, handshake)).get("error"):
            link.socket.close()
            raise Unavailable(error["message"])
        return link

    def _leave(self, folders: Folders, removed: Iterable[str]) -> None:
        """The daemon answers what it has been asked, and then releases the buffers."""
        for link in filter(None, map(folders.remove, removed)):
            with suppress(OSError):
                link.send(encode({"jsonrpc": "2.0", "id": _LEAVING, "method": "shutdown"}))

    def _forward(self, links: list[Link], message: Message, body: bytes) -> None:
        if "id" in message and "method" in message:
            with self._answered:
                self._pending[message["id"]] = set(links)
                if len(links) > 1:
                    self._gathered[message["id"]] = []
        for link in links:
            # If the server is gone, its own thread notices.
            with suppress(OSError):
                link.send(frame(body))

    def _to_client(self, link: Link) -> None:
        def is_waiting() -> bool:
            with self._answered:
                return any(link in links for links in self._pending.values())

        while True:
            body = link.receive(is_waiting=is_waiting)
            # A long result is not parsed just for its id: the client wants the processor now.
            head = _RESULT_HEAD.match(body)
            message = json.loads(head[1] + b"}" if head else body)
            if "method" in message:
                if "id" in message:
                    with self._answered:
                        self._askers[message["id"]] = link
                self._tell(frame(body))
            elif message["id"] == _LEAVING:
                link.socket.close()
                return
            else:
                self._answer(link, message["id"], body)

    def _answer(self, link: Link, request_id: object, body: bytes) -> None:
        with self._answered:
            if (responses := self._gathered.get(request_id)) is not None:
                responses.append(json.loads(body))
                awaited = self._pending.get(request_id, set())
                if len(awaited) > 1:
                    awaited.discard(link)
                    return
                body = json.dumps(merged(self._gathered.pop(request_id))).encode()
        self._tell(frame(body))
        with self._answered:
            self._pending.pop(request_id, None)
            self._answered.notify()

    def _tell(self, data: bytes) -> None:
        if not self._client.write(data):
            self._finish(1)
