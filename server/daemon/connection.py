"""One client of the server. No message of its own, however wrong, may harm another client."""

import asyncio
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, cast

import cattrs
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ...base import jsonrpc
from ...base.errors import InvalidParams
from ...base.jsonrpc import Message, WireError
from ...base.vcs.git import adopt_safe_directories
from ...handlers import dispatch
from ...handlers.params import parse_params
from ...handlers.tools.table import TOOLS
from ...handlers.tools.tool import Tool
from ...handlers.workflow.events import log_result
from ...workspace.call import Call, Progress, no_progress
from ...workspace.commit.change import Commit
from ...workspace.state.events import Event
from ...workspace.state.sessions import Session, private_session
from ...workspace.view.paths import Paths
from ...workspace.view.positions import chosen_encoding
from ..client.link import UMASK
from ..version import VERSION, is_newer
from .forwarding import Forwarder, add_capabilities
from .host import Host
from .lsp import BufferSync, LspServer, server_capabilities, used_initialize_params
from .progress import ProgressReporter
from .remote_editor import DID_CHANGE_MODIFIED, DID_CHANGE_WITHHELD, RemoteEditor
from .requests import Requests

_TOOLS_BY_METHOD = {tool.method: tool for tool in TOOLS}
_MAX_UNREAD_BYTES = 256 * 2**20
_LONGEST_SESSION_NAME = 200
_CLOSING_SECONDS = 10
_DID_LOG = "pillion/didLog"


class Connection(asyncio.Protocol):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._workspace = host.services.workspace
        self._frames = jsonrpc.Frames()
        self._transport: asyncio.Transport | None = None
        self._requests = Requests(host, self.write)
        self._lsp = LspServer()
        self._lsp.wire.set_writer(cast(Any, self))
        self._lsp.on(types.INITIALIZE, self._initialize)
        self._editor = RemoteEditor(self._workspace, self._lsp.wire, host.loop)
        BufferSync(self._lsp, self._workspace, self._editor)
        self._paths = Paths(self._workspace.root, self._workspace.root, self._workspace.may_read_outside)
        self._environment: Mapping[str, str] = os.environ
        self._umask: int | None = None
        self._private_session = private_session()
        self._default_session: str | None = None
        self._wanted_events: list[object] = []
        self._forwarder: Forwarder | None = None
        self._is_attached = self._is_initialized = False
        self._shutting_down: asyncio.Task[None] | None = None

    @property
    def name(self) -> str:
        return self._editor.name

    @property
    def _is_agent(self) -> bool:
        """Its session ends when it leaves. A command's goes on, and an editor's is a person's."""
        return self._is_initialized and self._editor.is_connected and not self._editor.is_plugin

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(high=2**20)
        self._host.clients.append(self)
        if self._host.stopping.is_set():
            self._transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self._editor.is_connected = False
        self._requests.cancel_all()
        self._lsp.wire.fail_requests()
        if self._forwarder:
            self._forwarder.close()
        self._editor.release_buffers()
        is_orderly = self._shutting_down is not None or self._host.stopping.is_set()
        for subscriber in self._host.services.subscriptions.client_left:
            subscriber(self, not is_orderly)
        self._host.leave(self)
        self._host.store_soon()

    def pause_writing(self) -> None:
        self._requests.pause(True)

    def resume_writing(self) -> None:
        self._requests.pause(False)

    def data_received(self, data: bytes) -> None:
        for body in self._frames.feed(data):
            try:
                if isinstance(body, WireError):
                    raise body
                self._receive(jsonrpc.decode(body), len(body))
            except WireError as error:
                self.write(jsonrpc.encode(error.reply))

    def write(self, data: bytes) -> None:
        if self._transport and not self._transport.is_closing():
            if self._transport.get_write_buffer_size() > _MAX_UNREAD_BYTES:
                self._transport.abort()
            else:
                self._transport.write(data)

    def tell_commit(self, commit: Commit) -> None:
        self._editor.tell_commit(commit)

    def tell_event(self, event: Event) -> None:
        if event.name in self._wanted_events:
            self._editor.notify(_DID_LOG, {"name": event.name, "session": event.session, "data": event.data})

    def tell_progress(self, title: str, done: int, total: int) -> None:
        self._editor.tell_progress(title, done, total)

    async def close(self) -> None:
        """Let a commit that is under way finish and be answered."""
        self._requests.cancel_all()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._requests.finished(), _CLOSING_SECONDS)
        if self._transport:
            self._transport.close()

    def _receive(self, message: Message, size: int) -> None:
        method = message.get("method")
        if method is None:
            self._lsp.wire.take_response(message)
        elif "id" not in message:
            self._take_notification(method, message)
        elif self._shutting_down:
            raise WireError(jsonrpc.INVALID_REQUEST, "No request may follow `shutdown`.", message["id"])
        elif self._host.stopping.is_set():
            return  # The connection is about to close, and the front end answers for it.
        elif tool := _TOOLS_BY_METHOD.get(method):
            self._requests.start(message, size, partial(self._run, tool, message.get("params")), ordered=tool.ordered)
        elif self._forwarder and self._forwarder.handles(method):
            work = partial(self._forwarder.answer, method, message.get("params"))
            self._requests.start(message, size, work, ordered=False)
        elif method == jsonrpc.ATTACH and not self._is_attached:
            self._respond(message, self._attach(message["params"]))
        elif method == jsonrpc.STOP:
            self._respond(message, {"pid": os.getpid()})
            self._host.stopping.set()
        elif method == types.SHUTDOWN:
            self._shutting_down = self._host.loop.create_task(self._shut_down(message))
        elif method == types.INITIALIZE:
            params = message.get("params") or dict[str, Any]()
            if self._is_initialized or not hasattr(params, "keys"):
                raise WireError(jsonrpc.INVALID_REQUEST, "`initialize` comes once, with an object.", message["id"])
            self._editor.encoding = chosen_encoding(params.get("capabilities"))
            self._pass_to_pygls(message | {"params": used_initialize_params(params)})
        else:
            problem = f"There is no method {method!r}. `pillion/tools` lists the tools."
            raise WireError(jsonrpc.METHOD_NOT_FOUND, problem, message["id"])

    def _take_notification(self, method: str, message: Message) -> None:
        params: Any = message.get("params")
        if method == types.CANCEL_REQUEST:
            with suppress(KeyError, TypeError):
                self._requests.cancel(params["id"])
        elif method == DID_CHANGE_MODIFIED:
            self._editor.take_modified_flag(params)
        elif method == DID_CHANGE_WITHHELD:
            self._editor.take_withheld(params)
        elif method != types.INITIALIZE and self._lsp.handles(method):
            try:
                self._pass_to_pygls(message)
                if self._forwarder:
                    self._forwarder.observe(method, params)
            except WireError as error:
                # Our copy has missed a change, and to go on showing it would be silently wrong.
                with suppress(KeyError, TypeError):
                    self._workspace.view.buffers.close(self._editor, params["textDocument"]["uri"])
                warning = f"Pillion follows this buffer again once it is reopened. {error}"
                self._lsp.window_show_message(types.ShowMessageParams(types.MessageType.Warning, warning))

    def _pass_to_pygls(self, message: Message) -> None:
        try:
            structured: Any = self._lsp.wire.structure_message(message)
        except JsonRpcException as error:
            cause = "; ".join(cattrs.transform_error(error.__cause__ or error, path=""))
            problem = f"Invalid params for {message['method']}: {cause}."
            raise WireError(jsonrpc.INVALID_PARAMS, problem, message.get("id")) from None
        self._lsp.wire.handle_message(structured)

    def _respond(self, request: Message, result: object) -> None:
        self.write(jsonrpc.encode({"jsonrpc": "2.0", "id": request["id"], "result": result}))

    def _attach(self, hello: Message) -> Message:
        self._paths = Paths(self._workspace.root, hello["folder"], self._workspace.may_read_outside)
        self._environment, self._editor.name = hello["environment"], hello["name"]
        self._umask = None if hello["umask"] == UMASK else hello["umask"]
        self._is_attached = True
        adopt_safe_directories(self._environment)
        is_outdated = is_newer(hello["version"], VERSION) and self._host.clients == [self]
        retiring = is_outdated or self._workspace.has_left
        if retiring:
            self._host.stopping.set()
        return {"version": VERSION, "retiring": retiring}

    def _initialize(self, params: types.InitializeParams) -> types.InitializeResult:
        given: Any = params.initialization_options
        options = cast(dict[str, Any], given) if isinstance(given, dict) else {}
        if (session := options.get("session")) is not None and (problem := _problem_with_session(session)):
            raise JsonRpcException(f"`initializationOptions.session` {problem}.", jsonrpc.INVALID_PARAMS)
        if not isinstance(events := options.get("events") or [], list):
            raise JsonRpcException("`initializationOptions.events` must be a list of names.", jsonrpc.INVALID_PARAMS)
        self._default_session, self._is_initialized = session, True
        self._wanted_events = cast(list[object], events)
        editor, window = self._editor, params.capabilities.window
        editor.name = params.client_info.name if params.client_info else editor.name
        editor.applies_edits = bool(params.capabilities.workspace and params.capabilities.workspace.apply_edit)
        editor.is_plugin = options.get("editor") is True
        editor.shows_progress = bool(window and window.work_done_progress)
        capabilities = server_capabilities(editor.encoding)
        if options.get("forward", self._workspace.settings.refresh().lsp.forward) is True:
            self._forwarder = Forwarder(self._host.services.proxy, editor, self.write, self._editor_call)
            add_capabilities(capabilities)
        return types.InitializeResult(capabilities, types.ServerInfo("pillion", VERSION))

    async def _shut_down(self, request: Message) -> None:
        await self._requests.finished()
        self._editor.release_buffers()
        self._respond(request, None)

    def _run(self, tool: Tool, raw: Any, cancelled: threading.Event) -> object:
        token = raw.pop("workDoneToken", None) if hasattr(raw, "keys") else None
        reporter = ProgressReporter(token, self._editor.notify) if isinstance(token, int | str) else None
        progress = reporter.report if reporter else no_progress
        try:
            params = parse_params(tool, raw)
            call = self._call(tool.name, params.session, cancelled, progress)
            return dispatch.run(self._host.services, tool, call, params, self if self._is_agent else None)
        except InvalidParams as invalid:
            named: Any = raw.get("session") if hasattr(raw, "keys") else None
            session = None if _problem_with_session(named) else named
            log_result(self._call(tool.name, session, cancelled, progress), tool, None, (), ("params", str(invalid)))
            raise
        finally:
            if reporter:
                reporter.end()

    def _editor_call(self, cancelled: threading.Event) -> Call:
        return self._call("lsp", None, cancelled, no_progress)

    def _call(self, tool: str, session: str | None, cancelled: threading.Event, progress: Progress) -> Call:
        guards = self._host.services.subscriptions.change_guards
        call = Call(
            self._workspace, tool, self._session(session), self._paths, self._environment, cancelled, progress, guards
        )
        call.umask = self._umask
        return call

    def _session(self, requested: str | None) -> Session:
        name = self._default_session if requested is None else requested
        if name is None:
            return self._private_session
        if problem := _problem_with_session(name):
            raise InvalidParams(f"`session` {problem}")
        return self._workspace.sessions.named(name)


def _problem_with_session(name: object) -> str | None:
    if isinstance(name, str) and name.isprintable() and 0 < len(name) <= _LONGEST_SESSION_NAME:
        return None
    return f"must be a string of 1 to {_LONGEST_SESSION_NAME} printable characters"
