"""Standard language features for one editor that asked for them: its requests, and published diagnostics."""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from lsprotocol import types

from ...base.errors import Cancelled, Refusal
from ...base.file_names import path_in
from ...base.jsonrpc import encode
from ...base.uris import path_from_uri
from ...proxy.client.server import Server
from ...proxy.forwarding.forwarding import RUN_COMMAND, EditorBuffer, Forwarding
from ...proxy.proxy import Proxy
from ...workspace.call import Call
from ...workspace.view.paths import resolved
from .remote_editor import RemoteEditor

# Typing is left to pause for this long before a server is asked.
_PAUSE_SECONDS = 0.08
# Servers are not known yet when the editor asks, so these are the characters that most of them use.
_COMPLETION_TRIGGERS = [".", ":", ">", "/", '"', "'"]


def add_capabilities(capabilities: types.ServerCapabilities) -> None:
    capabilities.definition_provider = capabilities.type_definition_provider = True
    capabilities.implementation_provider = capabilities.references_provider = True
    capabilities.hover_provider = capabilities.rename_provider = True
    capabilities.document_symbol_provider = capabilities.workspace_symbol_provider = True
    capabilities.completion_provider = types.CompletionOptions(_COMPLETION_TRIGGERS, resolve_provider=True)
    capabilities.code_action_provider = types.CodeActionOptions(resolve_provider=True)
    capabilities.execute_command_provider = types.ExecuteCommandOptions([RUN_COMMAND])


class Forwarder:
    """Answers one editor's language requests from the language servers, and publishes their diagnostics to it.

    `_changed` guards `_buffers` and `_due`. One thread publishes the diagnostics of the buffers that are due.
    """

    def __init__(
        self,
        proxy: Proxy,
        editor: RemoteEditor,
        write: Callable[[bytes], None],
        new_call: Callable[[threading.Event], Call],
    ) -> None:
        self._proxy, self._editor, self._write, self._new_call = proxy, editor, write, new_call
        self._loop = asyncio.get_running_loop()
        self._changed = threading.Condition()
        self._buffers: dict[str, EditorBuffer] = {}
        # The last is the most urgent.
        self._due: dict[str, None] = {}
        self._published: dict[str, object] = {}
        self._closed = threading.Event()
        self._last_warning = ""
        proxy.change_listeners.append(self._note_change)
        proxy.push_listeners.append(self._note_push)
        threading.Thread(target=self._publish_until_closed, name="diagnostics", daemon=True).start()

    def answer(self, method: str, params: Any, cancelled: threading.Event) -> object:
        call = self._new_call(cancelled)
        call.catch_up_with_editors()
        return self._forwarding(call).answer(method, params)

    def buffer_changed(self, uri: str, version: int | None) -> None:
        """The view has taken an open, a change or a save. A save has no version."""
        path = self._path_of(uri)
        with self._changed:
            if path is None or not self._proxy.workspace.view.buffers.has(path):
                return
            if version is not None:
                self._buffers[path] = EditorBuffer(uri, version)
            self._note_change(path)

    def buffer_closed(self, uri: str) -> None:
        path = self._path_of(uri)
        with self._changed:
            if path is not None and self._buffers.pop(path, None) and self._published.pop(path, None):
                self._notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, {"uri": uri, "diagnostics": []})

    def close(self) -> None:
        self._proxy.change_listeners.remove(self._note_change)
        self._proxy.push_listeners.remove(self._note_push)
        with self._changed:
            self._closed.set()
            self._changed.notify_all()

    def _path_of(self, uri: str) -> str | None:
        root, absolute = self._proxy.workspace.root, path_from_uri(uri)
        return None if absolute is None else path_in(root, resolved(root, absolute))

    def _notify(self, method: str, params: object) -> None:
        """Past pygls, which would not pass on a server's JSON as it is."""
        with suppress(RuntimeError):  # The loop has ended, and the client with it.
            self._loop.call_soon_threadsafe(self._write, encode({"jsonrpc": "2.0", "method": method, "params": params}))

    def _forwarding(self, call: Call) -> Forwarding:
        with self._changed:
            return Forwarding(self._proxy, call, self._editor.encoding, dict(self._buffers))

    def _note_change(self, path: str) -> None:
        """A change in one file may break any other."""
        servers = [server for server in self._proxy.pool.servers if server.documents.is_relevant(path)]
        with self._changed:
            self._due |= {each: None for each in self._buffers if any(s.documents.is_source(each) for s in servers)}
            if path in self._buffers:
                self._due.pop(path, None)
                self._due[path] = None
            self._changed.notify_all()

    def _note_push(self, server: Server) -> None:
        if server.diagnostics_signal == "push":
            with self._changed:
                self._due |= {path: None for path in self._buffers if server.documents.is_source(path)}
                self._changed.notify_all()

    def _publish_until_closed(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._due or self._closed.is_set())
            if self._closed.wait(_PAUSE_SECONDS):
                return
            done: list[str] = []
            while path := self._next_due():
                self._publish(path, compiled=False)
                done.append(path)
            for path in dict.fromkeys(done):
                self._publish(path, compiled=True)

    def _next_due(self) -> str | None:
        with self._changed:
            return self._due.popitem()[0] if self._due and not self._closed.is_set() else None

    def _publish(self, path: str, compiled: bool) -> None:
        buffer = self._buffers.get(path)
        if buffer is None:
            return
        try:
            call = self._new_call(self._closed)
            found = self._forwarding(call).diagnostics(path, compiled=compiled)
            if found is None or found[0].tag != call.load(path).document.tag:
                return
        except Refusal as refusal:
            self._warn(refusal)
            return
        except Cancelled:
            return
        except Exception:  # This thread must outlive one bad file.
            logging.exception("Publishing diagnostics failed")
            return
        params = {"uri": buffer.uri, "version": buffer.version, "diagnostics": found[1]}
        with self._changed, suppress(KeyError):
            if self._buffers[path] == buffer and self._published.get(path) != params:
                self._published[path] = params
                self._notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    def _warn(self, refusal: Refusal) -> None:
        # The end of the message may count down to a restart.
        if refusal.reason in ("server_failed", "untrusted") and refusal.message[:60] != self._last_warning:
            self._last_warning = refusal.message[:60]
            self._notify(
                types.WINDOW_SHOW_MESSAGE, {"type": types.MessageType.Warning.value, "message": refusal.message}
            )
