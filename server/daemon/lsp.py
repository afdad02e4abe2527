"""Standard LSP for one connection, on pygls: the handshake and the buffers.

pygls's own document store splits lines at form feeds and its `exit` ends the process, so those
built-ins are replaced. The replacements are plain functions: pygls leaks a future for any other kind.
"""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, cast

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, default_converter

from ...base.file_names import path_in
from ...base.uris import path_from_uri
from ...workspace.view.editor import Editor
from ...workspace.view.paths import resolved
from ...workspace.view.positions import Position, PositionEncoding, TextEdit
from ...workspace.workspace import Workspace
from ..version import VERSION

_shared_converter = cache(default_converter)
_USED_CAPABILITIES = ("general", "positionEncodings"), ("window", "workDoneProgress"), ("workspace", "applyEdit")


class RawRepliesProtocol(LanguageServerProtocol):
    def take_response(self, message: dict[str, Any]) -> None:
        """As plain JSON: pygls would turn a custom request's result into namedtuples that lose keys."""
        error = None
        if (reported := message.get("error")) is not None:
            text = cast(dict[str, Any], reported).get("message") if isinstance(reported, dict) else reported
            error = types.ResponseError(types.ErrorCodes.InternalError.value, str(text))
        self._handle_response(message["id"], message.get("result"), error)

    def fail_requests(self) -> None:
        for future in list(self._request_futures.values()):
            if not future.done():
                future.set_exception(ConnectionError("the client has gone"))


class LspServer(LanguageServer):
    def __init__(self) -> None:
        super().__init__(  # pyright: ignore[reportUnknownMemberType]
            "pillion", VERSION, protocol_cls=RawRepliesProtocol, converter_factory=_shared_converter
        )
        self.wire = cast(RawRepliesProtocol, self.protocol)
        self._handlers: dict[str, Callable[[Any], object]] = cast(Any, self.wire.fm).builtin_features
        self._handlers.clear()

    def on(self, method: str, handler: Callable[[Any], object]) -> None:
        self._handlers[method] = handler

    def handles(self, method: str) -> bool:
        return method in self._handlers

    def report_server_error(self, error: Exception, source: object) -> None:
        logging.error("An LSP message failed: %r", error)


def used_initialize_params(params: dict[str, Any]) -> dict[str, Any]:
    """Clients name values that lsprotocol does not know, and it would refuse the whole handshake for one."""
    capabilities: Any = params.get("capabilities") or {}
    with suppress(AttributeError):  # Then it is no object, and pygls says so.
        capabilities = {
            group: {name: capabilities[group][name]}
            for group, name in _USED_CAPABILITIES
            if capabilities.get(group) and capabilities[group].get(name) is not None
        }
    used = {name: params[name] for name in ("clientInfo", "initializationOptions") if name in params}
    return used | {"capabilities": capabilities}


def server_capabilities(encoding: PositionEncoding) -> types.ServerCapabilities:
    sync = types.TextDocumentSyncOptions(open_close=True, change=types.TextDocumentSyncKind.Incremental, save=True)
    # The relay serves the further folders, each from its own daemon.
    folders = types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
    return types.ServerCapabilities(
        position_encoding=encoding, text_document_sync=sync, workspace=types.WorkspaceOptions(folders)
    )


class BufferSync:
    """Feeds one editor's open, change, save and close notifications to the view."""

    def __init__(self, server: LspServer, workspace: Workspace, editor: Editor) -> None:
        self._workspace = workspace
        self._buffers = workspace.view.buffers
        self._editor = editor
        server.on(types.TEXT_DOCUMENT_DID_OPEN, self._open)
        server.on(types.TEXT_DOCUMENT_DID_CHANGE, self._change)
        server.on(types.TEXT_DOCUMENT_DID_SAVE, self._save)
        server.on(types.TEXT_DOCUMENT_DID_CLOSE, self._close)

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        if (absolute := path_from_uri(document.uri)) is None:
            return
        path = path_in(self._workspace.root, resolved(self._workspace.root, absolute))
        if not os.path.isabs(path):
            self._buffers.open(self._editor, document.uri, path, document.version, document.text)
            self._workspace.visit(path)

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        changes = [_as_edit(change) for change in params.content_changes]
        self._buffers.change(self._editor, params.text_document.uri, params.text_document.version, changes)

    def _save(self, params: types.DidSaveTextDocumentParams) -> None:
        self._buffers.save(self._editor, params.text_document.uri)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._buffers.close(self._editor, params.text_document.uri)


def _as_edit(change: types.TextDocumentContentChangeEvent) -> TextEdit | str:
    if isinstance(change, types.TextDocumentContentChangeWholeDocument):
        return change.text
    start, end = change.range.start, change.range.end
    return TextEdit(Position(start.line, start.character), Position(end.line, end.character), change.text)
