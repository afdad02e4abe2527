"""The pygls server of one client: who it is, and what its requests do."""

import logging
import os
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, cast

from lsprotocol import types
from pygls.exceptions import FeatureRequestError, JsonRpcException, JsonRpcInternalError
from pygls.lsp.server import LanguageServer
from pygls.protocol import default_converter

from ...base import jsonrpc
from ...base.errors import InvalidParams
from ...base.jsonrpc import Message
from ...base.system.permissions import UMASK
from ...base.vcs.git import adopt_safe_directories
from ...handlers import dispatch
from ...handlers.params import parse_params
from ...handlers.tools.table import TOOLS
from ...handlers.workflow.learning.events import log_result
from ...proxy.forwarding.forwarding import METHODS as FORWARDED_METHODS
from ...workspace.call import Call, Progress, no_progress
from ...workspace.commit.change import Commit
from ...workspace.state.events import Event
from ...workspace.state.sessions import Session, private_session
from ...workspace.view.access import Rules, inherited_rules
from ...workspace.view.paths import Paths
from ...workspace.view.positions import chosen_encoding
from ..version import VERSION, is_newer
from .buffer_sync import BufferSync
from .forwarding import Forwarder, add_capabilities
from .handshake import server_capabilities, used_initialize_params
from .host import Host
from .progress import ProgressReporter
from .protocol import PillionProtocol, unknown_method
from .remote_editor import RemoteEditor
from .requests import RpcRequest

_TOOLS_BY_METHOD = {tool.method: tool for tool in TOOLS}
_MAX_SESSION_NAME = 200
_DID_LOG = "pillion/didLog"
# Making one takes far longer than a command does.
shared_converter = cache(default_converter)


class Connection(LanguageServer):
    """The server for one client. `features.py` registers its features, but for those that `initialize` switches on."""

    protocol: PillionProtocol  # pyright: ignore[reportIncompatibleVariableOverride]
    ordered_methods = frozenset(tool.method for tool in TOOLS if tool.ordered)

    def __init__(self, host: Host, notifications: Collection[str]) -> None:
        self.host = host
        self.notifications = notifications
        super().__init__(  # pyright: ignore[reportUnknownMemberType]
            "pillion", VERSION, protocol_cls=PillionProtocol, converter_factory=shared_converter
        )
        self._workspace = host.services.workspace
        self.editor = RemoteEditor(self._workspace, self.protocol, host.loop)
        self.buffers = BufferSync(self._workspace, self.editor)
        self._paths = Paths(self._workspace.root, self._workspace.root, self._workspace.may_read_outside)
        self._environment: Mapping[str, str] = os.environ
        self._umask: int | None = None
        self._inherited_rules: list[Rules] = []
        self._private_session = private_session()
        self._default_session: str | None = None
        self._wanted_events: list[object] = []
        self._forwarder: Forwarder | None = None
        self._is_attached = self._is_initialized = self._wants_short_replies = False

    @property
    def thread_pool(self) -> Any:
        """pygls submits threaded features here. Its own pool would run a client's requests in any order."""
        return self.protocol.requests

    def report_server_error(self, error: Exception, source: object) -> None:
        is_clients_mistake = source is FeatureRequestError and not isinstance(error, JsonRpcInternalError)
        if not is_clients_mistake:
            logging.error("An LSP message failed: %r", error)

    @property
    def client_name(self) -> str:
        return self.editor.name

    @property
    def _is_agent(self) -> bool:
        """Its session ends when it leaves. A command's goes on, and an editor's is a person's."""
        return self._is_initialized and self.editor.is_connected and not self.editor.is_plugin

    def connected(self) -> None:
        self.host.clients.append(self)

    def disconnected(self) -> None:
        self.editor.is_connected = False
        if self._forwarder:
            self._forwarder.close()
        self.editor.release_buffers()
        is_orderly = self.protocol.is_shutting_down or self.host.stopping.is_set()
        for subscriber in self.host.services.subscriptions.client_left:
            subscriber(self, not is_orderly)
        self.host.leave(self)
        self.host.store_soon()

    def reject_notification(self, params: Any, problem: str) -> None:
        """Our copy of the buffer has missed a change, and to go on showing it would be silently wrong."""
        with suppress(KeyError, TypeError):
            self._workspace.view.buffers.close(self.editor, params["textDocument"]["uri"])
        warning = f"Pillion follows this buffer again once it is reopened. {problem}"
        self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, warning))

    def tell_commit(self, commit: Commit) -> None:
        self.editor.tell_commit(commit)

    def tell_event(self, event: Event) -> None:
        if event.name in self._wanted_events:
            self.editor.notify(_DID_LOG, {"name": event.name, "session": event.session, "data": event.data})

    def tell_progress(self, title: str, done: int, total: int) -> None:
        self.editor.tell_progress(title, done, total)

    async def close(self) -> None:
        await self.protocol.finish_and_close()

    def attach(self, request: RpcRequest) -> Message:
        if self._is_attached:
            raise unknown_method(request.method)
        hello = request.params
        self._paths = Paths(self._workspace.root, hello["folder"], self._workspace.may_read_outside)
        self._environment, self.editor.name = hello["environment"], hello["name"]
        self._umask = None if hello["umask"] == UMASK else hello["umask"]
        self._inherited_rules, self._is_attached = inherited_rules(self._environment), True
        adopt_safe_directories(self._environment)
        is_outdated = is_newer(hello["version"], VERSION) and self.host.clients == [self]
        retiring = is_outdated or self._workspace.has_left
        if retiring:
            self.host.stopping.set()
        return {"version": VERSION, "retiring": retiring}

    def stop(self) -> Message:
        self.host.stopping.set()
        return {"pid": os.getpid()}

    def initialize(self, request: RpcRequest) -> types.InitializeResult:
        raw: Any = request.params or {}
        if self._is_initialized or not hasattr(raw, "keys"):
            raise JsonRpcException("`initialize` comes once, with an object.", jsonrpc.INVALID_REQUEST)
        self.editor.encoding = chosen_encoding(raw.get("capabilities"))
        message = {"jsonrpc": "2.0", "id": request.id, "method": request.method, "params": used_initialize_params(raw)}
        params: types.InitializeParams = self.protocol.structure_params(message)
        given: Any = params.initialization_options
        options = cast(dict[str, Any], given) if isinstance(given, dict) else {}
        self._default_session, self._wanted_events = _session_option(options), _events_option(options)
        self._is_initialized, self._wants_short_replies = True, options.get("shortReplies") is True
        editor, window = self.editor, params.capabilities.window
        editor.name = params.client_info.name if params.client_info else editor.name
        editor.applies_edits = bool(params.capabilities.workspace and params.capabilities.workspace.apply_edit)
        editor.is_plugin = options.get("editor") is True
        editor.shows_progress = bool(window and window.work_done_progress)
        capabilities = server_capabilities(editor.encoding)
        if options.get("forward", self._workspace.settings.refresh().lsp.forward) is True:
            self._start_forwarding()
            add_capabilities(capabilities)
        return types.InitializeResult(capabilities, self.protocol.server_info)

    def _start_forwarding(self) -> None:
        forwarder = Forwarder(self.host.services.proxy, self.editor, self.protocol.write, self._editor_call)
        self._forwarder = self.buffers.forwarder = forwarder

        @self.thread()
        def forward(request: RpcRequest) -> object:
            return forwarder.answer(request.method, request.params, request.cancelled)

        for method in FORWARDED_METHODS:
            self.feature(method)(forward)

    async def finish_requests(self) -> None:
        await self.protocol.requests.finished()
        self.editor.release_buffers()

    def run_tool(self, request: RpcRequest) -> object:
        tool, raw, cancelled = _TOOLS_BY_METHOD[request.method], request.params, request.cancelled
        token = raw.pop("workDoneToken", None) if hasattr(raw, "keys") else None
        reporter = ProgressReporter(token, self.editor.notify) if isinstance(token, int | str) else None
        progress = reporter.report if reporter else no_progress
        try:
            params = parse_params(tool, raw)
            rules = [Rules(each.source, tuple(each.hidden), tuple(each.read_only)) for each in params.access or ()]
            call = self._call(tool.name, params.session, cancelled, progress, rules + self._inherited_rules)
            return dispatch.run(self.host.services, tool, call, params, self if self._is_agent else None)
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

    def _call(
        self,
        tool: str,
        session: str | None,
        cancelled: threading.Event,
        progress: Progress,
        rules: list[Rules] | None = None,
    ) -> Call:
        call = Call(
            self._workspace,
            tool,
            self._session(session),
            self._paths,
            self._environment,
            cancelled,
            progress,
            self.host.services.subscriptions.change_guards,
            rules=rules,
            is_short=self._wants_short_replies,
        )
        call.umask = self._umask
        return call

    def _session(self, requested: str | None) -> Session:
        name = self._default_session if requested is None else requested
        if name is None:
            return self._private_session
        problem = _problem_with_session(name)
        if problem:
            raise InvalidParams(f"`session` {problem}")
        return self._workspace.sessions.named(name)


def _problem_with_session(name: object) -> str | None:
    if isinstance(name, str) and name.isprintable() and 0 < len(name) <= _MAX_SESSION_NAME:
        return None
    return f"must be a string of 1 to {_MAX_SESSION_NAME} printable characters"


def _session_option(options: Mapping[str, Any]) -> str | None:
    session = options.get("session")
    problem = None if session is None else _problem_with_session(session)
    if problem:
        raise JsonRpcException(f"`initializationOptions.session` {problem}.", jsonrpc.INVALID_PARAMS)
    return session


def _events_option(options: Mapping[str, Any]) -> list[object]:
    events: object = options.get("events") or []
    if not isinstance(events, list):
        raise JsonRpcException("`initializationOptions.events` must be a list of names.", jsonrpc.INVALID_PARAMS)
    return cast(list[object], events)
