"""A connected client as the workspace sees it: something that holds buffers and can be asked to edit them.

Its methods are called from any thread, and hand their messages to the event loop.
"""

import asyncio
import os
import secrets
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, cast

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ...base.file_names import path_in
from ...base.uris import path_from_uri, uri_from_path
from ...workspace.commit.change import Change, Commit
from ...workspace.commit.journal import kind_of
from ...workspace.view.editor import VersionedEdit
from ...workspace.view.paths import resolved
from ...workspace.view.positions import PositionEncoding, TextEdit
from ...workspace.workspace import Workspace
from .progress import ProgressReporter
from .protocol import PillionProtocol

FLUSH = "pillion/flush"
DID_CHANGE_MODIFIED = "pillion/didChangeModified"
DID_CHANGE_WITHHELD = "pillion/didChangeWithheld"
DID_COMMIT = "pillion/didCommit"


class RemoteEditor:
    """The workspace's `Editor` for one connection."""

    def __init__(self, workspace: Workspace, protocol: PillionProtocol, loop: asyncio.AbstractEventLoop) -> None:
        self.name = "client"
        self.encoding: PositionEncoding = "utf-16"
        self.applies_edits = False
        # Whether it speaks Pillion's own editor messages.
        self.is_plugin = False
        self.shows_progress = False
        self.is_connected = True
        self._workspace = workspace
        self._protocol = protocol
        self._loop = loop
        self._progress: dict[str, ProgressReporter | None] = {}

    def flush(self) -> Future[None] | None:
        return asyncio.run_coroutine_threadsafe(self._flush(), self._loop) if self.is_plugin else None

    def apply(self, label: str, edit: VersionedEdit) -> Future[str | None]:
        return asyncio.run_coroutine_threadsafe(self._apply(label, edit), self._loop)

    def notify(self, method: str, params: object) -> None:
        with suppress(RuntimeError):  # The loop has ended, and the client with it.
            self._loop.call_soon_threadsafe(self._protocol.notify, method, params)

    def take_modified_flag(self, state: Any) -> None:
        with suppress(KeyError, TypeError):
            if type(state["modified"]) is bool:
                self._workspace.view.buffers.report_modified(self, state["uri"], state["version"], state["modified"])

    def take_withheld(self, params: Any) -> None:
        root = self._workspace.root
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            files = filter(None, map(path_from_uri, params["uris"]))
            self._workspace.view.withhold(self, frozenset(path_in(root, resolved(root, each)) for each in files))

    def release_buffers(self) -> None:
        self._workspace.view.buffers.release(self)
        self._workspace.view.withhold(self, frozenset())

    def tell_commit(self, commit: Commit) -> None:
        if self.is_plugin:
            files = [self._committed_file(change.stored) for change in commit.changes]
            self.notify(DID_COMMIT, {"id": commit.id, "session": commit.session, "tool": commit.tool, "files": files})

    def tell_progress(self, title: str, done: int, total: int) -> None:
        if self.shows_progress:
            with suppress(RuntimeError):
                asyncio.run_coroutine_threadsafe(self._show_progress(title, done, total), self._loop)

    async def _ask(self, method: str, params: object) -> Any:
        if not self.is_connected:
            raise ConnectionError
        return await asyncio.wrap_future(self._protocol.send_request(method, params))

    async def _flush(self) -> None:
        with suppress(ConnectionError, JsonRpcException, KeyError, TypeError):
            for state in (await self._ask(FLUSH, {}))["buffers"]:
                self.take_modified_flag(state)

    async def _apply(self, label: str, edit: VersionedEdit) -> str | None:
        document = types.OptionalVersionedTextDocumentIdentifier(uri=edit.uri, version=edit.version)
        change = types.TextDocumentEdit(text_document=document, edits=[_as_lsp(each) for each in edit.edits])
        params = types.ApplyWorkspaceEditParams(edit=types.WorkspaceEdit(document_changes=[change]), label=label)
        try:
            answer = await self._ask(types.WORKSPACE_APPLY_EDIT, params)
        except JsonRpcException as error:
            return str(error.message)
        fields = cast(dict[str, Any], answer) if isinstance(answer, dict) else {}
        # An answer that says neither is settled by what the buffer then shows.
        return str(fields.get("failureReason") or "it gave no reason") if fields.get("applied") is False else None

    async def _show_progress(self, title: str, done: int, total: int) -> None:
        if title not in self._progress and done < total:
            self._progress[title] = None
            token = secrets.token_hex(8)
            with suppress(ConnectionError, JsonRpcException):
                await self._ask(types.WINDOW_WORK_DONE_PROGRESS_CREATE, types.WorkDoneProgressCreateParams(token))
                if title in self._progress:
                    self._progress[title] = ProgressReporter(token, self._protocol.notify)
        if done >= total:
            if reporter := self._progress.pop(title, None):
                reporter.end()
        elif reporter := self._progress.get(title):
            reporter.report(title, done, total)

    def _committed_file(self, change: Change) -> dict[str, object]:
        root = self._workspace.root
        return {
            "uri": uri_from_path(os.path.join(root, change.path)),
            "kind": kind_of(change),
            "movedFrom": None if change.moved_to is None else uri_from_path(os.path.join(root, change.before.path)),
            "tag": change.document and change.document.tag,
            "unsaved": change.in_buffer,
            "changed": [[region.new_start + 1, region.new_end] for region in change.line_map.regions],
        }


def _as_lsp(edit: TextEdit) -> types.TextEdit:
    return types.TextEdit(types.Range(types.Position(*edit.start), types.Position(*edit.end)), edit.text)
