"""One running language server: its handshake, whose turn it is, and questions that always end."""

import os
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress

from ...base.file_names import is_within, path_in
from ...base.system.files import signature
from ...base.uris import path_from_uri
from ...base.waiting import Timeout
from ...workspace.settings.servers import DiagnosticsSignal
from ...workspace.view.paths import resolved
from ...workspace.view.positions import PositionEncoding
from ...workspace.view.view import View
from ..detection.detection import Launch, find_project
from ..detection.packages import places_of_change
from ..replies.capabilities import Capabilities, parse_capabilities
from ..replies.diagnostics import ServerDiagnostic
from ..replies.fields import BadField, Json, Parser, T
from ..replies.messages import ServerMessage, parse_registrations, parse_sections, parse_unregistrations
from ..replies.notifications import NOTIFICATION_PARSERS, PUBLISH_DIAGNOSTICS
from .documents import Documents
from .handshake import Handshake
from .ignored_sources import IgnoredSources
from .process import BadMessage, ErrorReply, ServerFailed, ServerProcess
from .signals import Signals

# Content modified, server cancelled and request cancelled: the server asks to be asked again.
_TRY_AGAIN = (-32801, -32802, -32800)
_METHOD_NOT_FOUND = -32601
_STALLED_SECONDS, _IDLE_PROCESSOR_SECONDS = 30, 0.02
_MAX_TIMEOUTS_IN_A_ROW = 2
_SHUTDOWN_SECONDS = 0.5

# The caller's own work, done while the server does its.
Meanwhile = Callable[[], object] | None


class Unsupported(ServerFailed):
    """A server does not offer the method that it was asked."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.reason = "no_server"


class Server:
    """One running language server."""

    def __init__(self, launch: Launch, root: str, view: View, handshake: Handshake) -> None:
        self.launch = launch
        self.name = launch.kind.name
        self.root = root
        self.capabilities = Capabilities()
        self.has_started = False
        self.signals = Signals(launch)
        self.documents = Documents(root, view, launch, self.owns, self.notify, self._pushed_version)
        # Set while a command of ours runs. It takes the params of `workspace/applyEdit` and gives the answer.
        self.take_edit: Callable[[object], Json] | None = None
        # Called after each push of diagnostics. They must not block.
        self.push_listeners: Sequence[Callable[[Server], None]] = ()
        # By path: the findings of the last compiler check that was seen to its end.
        self.last_check: dict[str, Sequence[ServerDiagnostic]] | None = None
        # By path: the version that a server which compiles on opening is known to be done with.
        self.compiled: dict[str, int] = {}
        self.ignored = IgnoredSources(root, launch.project.root, self.documents)
        self._handshake = handshake
        self._installed = launch.executable, *places_of_change(handshake.package_folders, launch.kind.language.packages)
        self._packages = self._package_signatures()
        self._has_registered_pulls = False
        self._turn = threading.Lock()
        self._timeouts = 0
        # These last until the next lease or turn.
        self._paths: dict[str, str | None] = {}
        self._owned: dict[str, bool] = {}
        try:
            handshake.prepare_cache()
        except OSError as error:
            raise ServerFailed(f"{self.name} has no cache folder: {error}.") from None
        with self.signals.changed:
            self.process = ServerProcess(
                self.name, handshake.command, launch.project.root, handshake.environment, self._receive, self._wake
            )
        self._spawned = time.monotonic()
        with suppress(ServerFailed):
            self.process.request("initialize", handshake.params).add_done_callback(self._finish_handshake)

    @property
    def encoding(self) -> PositionEncoding:
        return self.capabilities.encoding

    @property
    def state(self) -> str:
        if self.process.failure:
            return "failed"
        return (self.signals.indexing or "ready") if self.has_started else "starting"

    @property
    def is_outdated(self) -> bool:
        return self.documents.needs_restart or self._packages != self._package_signatures()

    @property
    def package_folders(self) -> list[str]:
        return self._handshake.package_folders

    @property
    def diagnostics_signal(self) -> DiagnosticsSignal:
        pulls = self.capabilities.pulls_diagnostics or self._has_registered_pulls
        return self.launch.kind.diagnostics or ("pull" if pulls else "push")

    def owns(self, path: str) -> bool:
        """Another project's file must not be opened here: its imports would resolve to this project's modules."""
        folder = os.path.dirname(self.documents.absolute(path))
        if (owned := self._owned.get(folder)) is None:
            project = find_project(self.root, folder, self.launch.kind.language)
            owned = self._owned[folder] = project.root == self.launch.project.root
        return owned and self.documents.is_source(path)

    def is_concerned(self, path: str) -> bool:
        """Whether it is one of this project's sources, or configuration in the project or above it."""
        if self.documents.is_source(path):
            return self.owns(path)
        folder, root = os.path.dirname(self.documents.absolute(path)), self.launch.project.root
        if not self.documents.is_relevant(path):
            return False
        return is_within(root, folder) or find_project(self.root, folder, self.launch.kind.language).root == root

    def runs(self, command: str) -> bool:
        """Other commands are meant for a particular editor, such as one that starts a rename."""
        return command in self.capabilities.commands

    def path_of(self, uri: str) -> str | None:
        """None for what is not a file. A file outside the workspace has its absolute path."""
        if uri not in (paths := self._paths):
            absolute = path_from_uri(uri)
            paths[uri] = absolute and path_in(self.root, resolved(self.root, absolute))
        return paths[uri]

    def forget_places(self) -> None:
        """Links and markers come and go between requests."""
        self._paths, self._owned = {}, {}

    def await_start(self, timeout: Timeout) -> None:
        left = self._spawned + timeout.seconds - time.monotonic()
        if not self.wait_for(lambda: self.has_started, timeout, left):
            self.process.kill(f"did not answer `initialize` within {timeout.seconds:g} s")
            raise ServerFailed(str(self.process.failure))

    def wait_for(self, condition: Callable[[], object], timeout: Timeout, seconds: float | None = None) -> bool:
        def attempt(slice_seconds: float) -> object:
            with self.signals.changed:
                return self.signals.changed.wait_for(lambda: self.process.failure or condition(), slice_seconds)

        came_true = timeout.until(attempt, seconds)
        if self.process.failure:
            raise ServerFailed(self.process.failure)
        return came_true

    def await_work(self, is_done: Callable[[], object], timeout: Timeout) -> None:
        """For work that may take long. A server that owes it and does nothing has stalled, and is stopped."""
        deadline, spell = time.monotonic() + timeout.seconds, min(timeout.seconds, _STALLED_SECONDS)
        # Most answers come before it is worth asking the system.
        if self.wait_for(is_done, timeout, spell / 10):
            return
        while (left := deadline - time.monotonic()) > 0:
            before = self._processor_seconds()
            if self.wait_for(is_done, timeout, min(left, spell)):
                return
            if left > spell / 2 and before and abs(self._processor_seconds() - before) < _IDLE_PROCESSOR_SECONDS:
                self.process.kill("owed diagnostics and did nothing, so it was stopped")
                raise ServerFailed(str(self.process.failure))

    def await_ready(self, path: str, timeout: Timeout, *, indexed: bool, in_full: bool = False) -> str | None:
        """What the server is still doing, if the wait ran out. Unless `in_full`, one long task is waited for once."""

        def busy() -> str | None:
            return self.signals.indexing if indexed else self.signals.loading

        if busy():
            # Some servers only begin once a file is open.
            with self.turn(timeout):
                self.documents.show([path])
            spent = 0 if in_full or self.signals.loading else time.monotonic() - self.signals.busy_since
            self.wait_for(lambda: not busy(), timeout, timeout.seconds - spent)
        return (doing := busy()) and f"{self.name} is still {doing}"

    @contextmanager
    def turn(self, timeout: Timeout) -> Generator[None]:
        """Nobody else sends text meanwhile, so each answer is about exactly the text that was shown."""
        if not timeout.until(lambda seconds: self._turn.acquire(timeout=seconds)):
            raise ServerFailed(f"{self.name} has been busy with another request for {timeout.seconds:g} s.")
        try:
            self.forget_places()
            yield
        finally:
            self._turn.release()

    def notify(self, method: str, params: object) -> None:
        if method == "textDocument/didOpen":
            self.signals.note_open()
        self.process.notify(method, params)

    def start_check(self) -> None:
        """Loading cancels the compiler, so then the check is left until that has ended."""
        with self.signals.changed:
            if (compiler := self.launch.kind.compiler) and not self.signals.loading:
                self.signals.check_asked = time.monotonic()
                self.notify(compiler.notification, {"textDocument": None})

    def ask(self, method: str, params: object, parse: Parser[T], timeout: Timeout, meanwhile: Meanwhile = None) -> T:
        return self.ask_each(method, [params], parse, timeout, meanwhile)[0]

    def ask_each(
        self, method: str, each: Sequence[object], parse: Parser[T], timeout: Timeout, meanwhile: Meanwhile = None
    ) -> list[T]:
        futures = [self.process.request(method, params) for params in each]
        try:
            if meanwhile:
                meanwhile()
            results = [self._answer(method, *pair, timeout) for pair in zip(each, futures, strict=True)]
        finally:
            for future in futures:
                future.cancel()
        return [self.parse(method, parse, result) for result in results]

    def parse(self, method: str, parse: Parser[T], value: object, whole: str = "result") -> T:
        """Only a wrong shape is the server's fault. Any other exception is our own bug, and passes through."""
        try:
            return parse(value)
        except BadField as error:
            raise BadMessage(self.name, method, error.describe(whole)) from None

    def stop(self) -> None:
        """Returns once the process is gone."""
        if self.has_started:
            with suppress(ServerFailed, TimeoutError):
                self.process.request("shutdown", None).result(_SHUTDOWN_SECONDS)
                self.process.notify("exit", None)
                self.process.wait(_SHUTDOWN_SECONDS)
        self.process.kill("was stopped")
        self.process.wait(5)

    def _answer(self, method: str, params: object, future: Future[object], timeout: Timeout) -> object:
        deadline = time.monotonic() + timeout.seconds
        while True:
            try:
                return self._result(method, future, timeout, deadline)
            except ErrorReply as error:
                if error.code == _METHOD_NOT_FOUND:
                    raise Unsupported(f"{self.name} does not offer {method}.") from None
                if error.code not in _TRY_AGAIN or time.monotonic() > deadline:
                    raise
            with self.signals.changed:
                self.signals.changed.wait(0.02)
            future = self.process.request(method, params)

    def _result(self, method: str, future: Future[object], timeout: Timeout, deadline: float) -> object:
        def attempt(seconds: float) -> bool:
            with suppress(TimeoutError):
                future.exception(seconds)
            return future.done()

        try:
            if timeout.until(attempt, deadline - time.monotonic()):
                self._timeouts = 0
                return future.result()
        finally:
            future.cancel()
        self._timeouts += 1
        late = f"did not answer {method} within {timeout.seconds:g} s"
        if self._timeouts >= _MAX_TIMEOUTS_IN_A_ROW:
            self.process.kill(f"{late}, again, and was stopped")
        raise ServerFailed(self.process.failure or f"{self.name} {late}. `[lsp] timeout_seconds` sets the limit.")

    def _finish_handshake(self, answer: Future[object]) -> None:
        try:
            self.capabilities = self.parse("initialize", parse_capabilities, answer.result())
            self.notify("initialized", {})
            if self._handshake.settings:
                self.notify("workspace/didChangeConfiguration", {"settings": self._handshake.settings})
        except Exception as error:  # A future would swallow what its callback raises.
            self.process.kill_for(error)
        else:
            self.has_started = True
            self._wake()

    def _receive(self, message: ServerMessage) -> None:
        method, parser = message.method, NOTIFICATION_PARSERS.get(message.method)
        notification = self.parse(method, parser, message.params, "params") if parser else None
        with self.signals.changed:
            was_loading = self.signals.loading
            self.signals.take(notification)
            if was_loading:
                self.start_check()
        if message.is_request:
            # Always a success: an error crashes some servers, and silence hangs others.
            self.process.send({"id": message.id, "result": self._reply_to(method, message.params)})
        elif method == PUBLISH_DIAGNOSTICS:
            for listener in self.push_listeners:
                listener(self)

    def _reply_to(self, method: str, params: object) -> object:
        if method == "workspace/configuration":
            return [self._handshake.section(name) for name in self.parse(method, parse_sections, params, "params")]
        if method == "workspace/workspaceFolders":
            return self._handshake.folders
        if method == "workspace/applyEdit":
            take = self.take_edit
            return take(params) if take else {"applied": False, "failureReason": "Nobody asked for this edit."}
        if method == "window/showDocument":
            return {"success": False}
        self._take_registrations(method, params)
        return None

    def _take_registrations(self, method: str, params: object) -> None:
        if method == "client/registerCapability":
            for each in self.parse(method, parse_registrations, params, "params"):
                self._has_registered_pulls |= each.method == "textDocument/diagnostic"
                if each.method == "workspace/didChangeWatchedFiles":
                    self.documents.watchers.register(each.id, each.watchers)
        elif method == "client/unregisterCapability":
            for name in self.parse(method, parse_unregistrations, params, "params"):
                self.documents.watchers.unregister(name)

    def _wake(self) -> None:
        with self.signals.changed:
            self.signals.changed.notify_all()

    def _processor_seconds(self) -> float:
        """With its children's, as it may be only a launcher. 0 if the system does not say."""
        from ...base.system.processes.process import living_process  # psutil is slow to import.

        process = living_process(self.process.pid)
        family = [process, *process.children(recursive=True)] if process else []
        return sum(each.processor_seconds or 0 for each in family)

    def _pushed_version(self, absolute: str) -> int:
        """Of the text that the server last published diagnostics for, or 0."""
        push = self.signals.pushed.get(absolute)
        return (push and push.version) or 0

    def _package_signatures(self) -> list[object]:
        return [signature(place) for place in self._installed]
