"""An editor's open, change, save and close notifications, applied to the workspace's buffers."""

import os

from lsprotocol import types

from ...base.file_names import path_in
from ...base.uris import path_from_uri
from ...workspace.view.editor import Editor
from ...workspace.view.paths import resolved
from ...workspace.view.positions import Position, TextEdit
from ...workspace.workspace import Workspace
from .forwarding import Forwarder


class BufferSync:
    """Feeds one editor's buffers to the view, in place of pygls's document store, and then tells its forwarder."""

    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        self.forwarder: Forwarder | None = None
        self._workspace = workspace
        self._buffers = workspace.view.buffers
        self._editor = editor

    def open(self, params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        absolute = path_from_uri(document.uri)
        if absolute is None:
            return
        path = path_in(self._workspace.root, resolved(self._workspace.root, absolute))
        if not os.path.isabs(path):
            self._buffers.open(self._editor, document.uri, path, document.version, document.text)
            self._workspace.visit(path)
        if self.forwarder:
            self.forwarder.buffer_changed(document.uri, document.version)

    def change(self, params: types.DidChangeTextDocumentParams) -> None:
        document = params.text_document
        changes = [_as_edit(change) for change in params.content_changes]
        self._buffers.change(self._editor, document.uri, document.version, changes)
        if self.forwarder:
            self.forwarder.buffer_changed(document.uri, document.version)

    def save(self, params: types.DidSaveTextDocumentParams) -> None:
        self._buffers.save(self._editor, params.text_document.uri)
        if self.forwarder:
            self.forwarder.buffer_changed(params.text_document.uri, None)

    def close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._buffers.close(self._editor, params.text_document.uri)
        if self.forwarder:
            self.forwarder.buffer_closed(params.text_document.uri)


def _as_edit(change: types.TextDocumentContentChangeEvent) -> TextEdit | str:
    if isinstance(change, types.TextDocumentContentChangeWholeDocument):
        return change.text
    start, end = change.range.start, change.range.end
    return TextEdit(Position(start.line, start.character), Position(end.line, end.character), change.text)
