"""The way in: from a file to a running server for it."""

import os
import shutil
import threading
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from cachetools import FIFOCache

from ..base.file_names import is_within
from ..base.waiting import Timeout
from ..workspace.call import Call
from ..workspace.commit.change import Commit
from ..workspace.state.trust import Trust
from ..workspace.workspace import Workspace
from .client.documents import DocumentEvent
from .client.handshake import Handshake
from .client.pool import Pool
from .client.server import Server
from .client.watched_places import WatchedPlaces
from .detection.detection import Detection, Detector, Launch
from .diagnostics.hidden_warnings import OldWarnings
from .diagnostics.unrecorded.inventory import Inventory
from .workspace_index import WorkspaceIndex

_MAX_REMEMBERED = 2000


class Proxy:
    """Finds, starts and leases the language server for a file, and tells the servers what has changed."""

    def __init__(self, workspace: Workspace, index: WorkspaceIndex, trust: Trust) -> None:
        self.workspace = workspace
        self.index = index
        self.pool = Pool(workspace.settings)
        self.watched = WatchedPlaces(workspace.root, workspace.cache_folder)
        self.old_warnings = OldWarnings()
        self.inventory = Inventory(workspace.root, workspace.store)
        # Called when a server has pushed diagnostics, and with a path when a file has changed. They must not block.
        self.push_listeners: list[Callable[[Server], None]] = []
        self.change_listeners: list[Callable[[str], None]] = []
        self._trust = trust
        self._lock = threading.Lock()
        self._told = FIFOCache[tuple[str, str], None](_MAX_REMEMBERED)
        self._pointed_from = FIFOCache[str, str](_MAX_REMEMBERED)
        workspace.commit_listeners.append(self._note_commit)
        workspace.view.buffers.listeners.append(lambda path: self.note(path, DocumentEvent.BUFFER))

    def note(self, path: str, event: DocumentEvent) -> None:
        for server in self.pool.servers:
            server.documents.note(path, event)
        for listener in list(self.change_listeners):
            listener(path)

    def detector(self, environment: Mapping[str, str]) -> Detector:
        return Detector(self.workspace.root, self.workspace.settings, self._trust, environment)

    def detect(self, call: Call, path: str, detector: Detector | None = None) -> Detection:
        """A file outside the workspace belongs to the server that pointed at it."""
        detector = detector or self.detector(call.environment)
        with self._lock:
            path = self._pointed_from.get(path, path)
        detection = detector.detect(path)
        if not detection.off:
            for problem in detector.catalogue.problems:
                self.tell_once(call, problem)
            if detection.untrusted and detection.launches:
                self.tell_once(call, detection.trust_notice)
            if detection.second and detection.second.untrusted:
                self.tell_once(call, detection.second.trust_notice)
        return detection

    def tell_once(self, call: Call, notice: str) -> None:
        with self._lock:
            if (call.session.name, notice) not in self._told:
                self._told[call.session.name, notice] = None
                call.note(notice)

    def admit(self, outside: str, asked_about: str) -> None:
        """A server pointed at this file while answering about that one."""
        self.workspace.allow_reading(outside)
        with self._lock:
            self._pointed_from[outside] = self._pointed_from.get(asked_about, asked_about)

    def lease(self, call: Call, detection: Detection, timeout: Timeout) -> AbstractContextManager[Server]:
        def start(launch: Launch) -> Server:
            handshake = Handshake(launch, self.workspace.root, self.workspace.cache_folder, call.environment)
            cache = handshake.environment.get(launch.kind.cache_by_time or "")
            if cache and is_within(os.path.normpath(cache), os.path.join(self.workspace.cache_folder, "servers")):
                shutil.rmtree(cache, ignore_errors=True)
            server = Server(launch, self.workspace.root, self.workspace.view, handshake)
            server.push_listeners = self.push_listeners
            server.documents.watchers.on_place = partial(self.watched.add, launch)
            return server

        return self.pool.lease(detection.launches, start, timeout)

    @contextmanager
    def server_for(self, call: Call, path: str, *, by_stat: bool = False, second: bool = False) -> Generator[Server]:
        """`second` asks for the one that lints and formats, if there is one."""
        detection = self.detect(call, path)
        if second and detection.second and detection.second.launches:
            detection = detection.second
        if not detection.launches:
            raise detection.refusal(call.paths.name(path))
        self.index.catch_up(by_stat)
        with self.lease(call, detection, timeout_for(call)) as server:
            server.ignored.catch_up(self.index.is_listed, "all" if by_stat else "glance")
            yield server

    def _note_commit(self, commit: Commit) -> None:
        for change in commit.changes:
            if change.in_buffer:
                self.note(change.path, DocumentEvent.BUFFER)
            elif change.moved_to is not None:
                self.note(change.before.path, DocumentEvent.DELETED)
                self.note(change.moved_to, DocumentEvent.CREATED)
            else:
                self.note(change.path, DocumentEvent.CHANGED if change.before.disk else DocumentEvent.CREATED)


def timeout_for(call: Call) -> Timeout:
    return Timeout(call.settings.lsp.timeout_seconds, call.check_cancelled)
