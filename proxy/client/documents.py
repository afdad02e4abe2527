"""Keeping one server's picture of the workspace equal to the shared view.

Changes are only noted as they happen, and sent when somebody next has a question. A server gets
normalised text, so its lines and columns are those of `Document.lines`.
"""

import itertools
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.file_names import is_within
from ...base.system.files import signature
from ...base.uris import uri_from_path
from ...base.wording import printable
from ...hashline.document import Document
from ...workspace.view.view import View
from ..detection.detection import Launch
from .links import Links
from .watchers import Watchers

MAX_OPEN = 64
# A server reads changed files in its own time. Opening them puts their text ahead of the next question.
_MAX_OPENED_FOR_CHANGING = 16
_MAX_NOTED = 20_000
CLOCK_SLACK_NANOSECONDS = 50_000_000
# A file that is written and then renamed into place has a slightly earlier time too.
_BACKDATED_NANOSECONDS = 500_000_000


class DocumentEvent(IntEnum):
    """A way in which a file has changed.

    The numbers are LSP's, apart from that for a buffer.
    """

    BUFFER = 0
    CREATED = 1
    CHANGED = 2
    DELETED = 3


class Opened(NamedTuple):
    """A text that a server has open."""

    document: Document
    version: int
    at: float
    epoch: int
    unsaved: bool
    disk: object


class Documents:
    """The files that one server has open, and the changes that it has yet to be told of.

    `note` may be called from any thread. The rest needs the server's turn.
    """

    def __init__(
        self,
        root: str,
        view: View,
        launch: Launch,
        is_ours: Callable[[str], bool],
        notify: Callable[[str, object], None],
        pushed_version: Callable[[str], int],
    ) -> None:
        language = launch.kind.language
        self._root, self._view, self._language = root, view, language
        self._project_root = launch.project.root
        self._false_line_ends = launch.kind.false_line_ends
        self._ignores_lone_cr = launch.kind.ignores_lone_cr
        self._needs_folder_events = launch.kind.needs_folder_events
        self._misses_new_packages = launch.kind.misses_new_packages
        self._misses_open_creations = launch.kind.misses_open_creations
        self._stalls_on_early_change = launch.kind.stalls_on_early_change
        self._pushed_version = pushed_version
        # By path: the version under which an open file was opened.
        self._first_versions: dict[str, int] = {}
        self._trusts_times = launch.kind.cache_by_time is not None
        self._folders_told: set[str] = set()
        # On the file system's clock, which may lag.
        self.started_ns = time.time_ns() - CLOCK_SLACK_NANOSECONDS
        self._is_ours, self._notify = is_ours, notify
        self._endings = language.endings
        self._versions = itertools.count(1)
        self._lock = threading.Lock()
        self._noted = dict.fromkeys(filter(self.is_source, view.buffers.paths()), DocumentEvent.BUFFER)
        self.links = Links(root)
        self.watchers = Watchers(launch.project.root)
        # The changes that only a watcher has asked for.
        self._watched: dict[str, DocumentEvent] = {}
        self.opened: OrderedDict[str, Opened] = OrderedDict()
        # Rises with every change that the server is told of. While it stands, so do the server's answers.
        self.epoch = 0
        # When the server last learned of a change on disk. A compiler check that was asked for earlier is outdated.
        self.saved_at = time.monotonic()
        # Changed on disk, and not opened since: the server's index may still have their old text.
        self.unread: set[str] = set()
        self._deleted: set[str] = set()
        # Open files whose text has been changed. A server may put off reading those.
        self.rewritten: set[str] = set()
        # By path, once it is known: whether the server's configuration lets it look at the file.
        self.is_analysed: dict[str, bool] = {}
        # More has changed than is worth telling, or than the server would believe. It must give way to a new one.
        self.needs_restart = False

    def is_source(self, path: str) -> bool:
        return os.path.splitext(path)[1] in self._language.ids

    def is_relevant(self, path: str) -> bool:
        return path.endswith(self._endings)

    def absolute(self, path: str) -> str:
        return os.path.join(self._root, path)

    def identifier(self, path: str) -> dict[str, str]:
        return {"uri": uri_from_path(self.absolute(path))}

    def note(self, path: str, event: DocumentEvent) -> None:
        if self.is_relevant(path):
            if self._trusts_times and event is not DocumentEvent.BUFFER and self._is_backdated(path):
                self.needs_restart = True
            if self._misses_new_packages and event is DocumentEvent.CREATED and self._begins_package(path):
                self.needs_restart = True
            with self._lock:
                if len(self._noted) + len(self.unread) + len(self._deleted) >= _MAX_NOTED:
                    self.needs_restart = True
                elif (
                    self._noted.get(path, DocumentEvent.BUFFER) is DocumentEvent.BUFFER
                    or event is DocumentEvent.CREATED
                ):
                    self._noted[path] = event
        elif event is not DocumentEvent.BUFFER:
            self._note_if_watched(path, event)

    def _note_if_watched(self, path: str, event: DocumentEvent) -> None:
        if self.watchers.wants(self.absolute(path), event):
            with self._lock:
                if len(self._watched) >= _MAX_NOTED:
                    self.needs_restart = True
                elif self._watched.get(path) is not DocumentEvent.CREATED:
                    self._watched[path] = event

    def note_link(self, path: str, changed_at: int) -> None:
        """One to a folder has no name that `note` would heed."""
        if self.links.add(path) and changed_at > self.started_ns:
            with self._lock:
                self._noted[path] = DocumentEvent.CREATED

    def has_noted(self, path: str) -> bool:
        return path in self._noted

    def is_gone(self, path: str) -> bool:
        """A server forgets a deleted file in its own time."""
        return path in self._deleted and path not in self.opened and not os.path.exists(self.absolute(path))

    def is_miscounted(self, document: Document) -> bool:
        """Whether the server numbers the lines otherwise than we do, if it reads this text from disk."""
        text = document.text
        has_lone_cr = self._ignores_lone_cr and "\r" in text and text.count("\r") > text.count("\r\n")
        return has_lone_cr or any(character in text for character in self._false_line_ends)

    @property
    def is_behind(self) -> bool:
        """Whether a file that is not open has changed since the server last caught up."""
        with self._lock:
            return any(event and path not in self.opened for path, event in self._noted.items())

    def show(
        self,
        paths: Iterable[str],
        instead: Mapping[str, Document | None] | None = None,
        just_read: tuple[str, Document] | None = None,
    ) -> dict[str, Opened]:
        """Catch up with the view, and open those of `paths` that are text.

        `instead` stands in for the view until the next call, to learn what was true before a commit.
        `just_read` is a text that the request has loaded. If that is open, only a known change loads it again.
        """
        wanted, instead = dict.fromkeys(paths), self.links.spread(instead or {})
        noted = self._take_noted(keep=instead)
        on_disk = {path: event for path, event in noted.items() if event is not DocumentEvent.BUFFER}
        self._close_come_or_gone(on_disk)
        self._tell_of_disk(on_disk)
        self._tell_watchers()
        few = len(on_disk) <= _MAX_OPENED_FOR_CHANGING
        moved_on = [path for path, opened in self.opened.items() if opened.disk != signature(self.absolute(path))]
        current = just_read[0] if just_read and self._has_open(*just_read) else None
        for path in dict.fromkeys([*noted, *moved_on, *(path for path in wanted if path != current)]):
            if path in instead:
                continue
            if path in wanted or path in self.opened or (few and path in on_disk and self._is_ours(path)):
                self._follow(path, only_if_unsaved=False)
            elif self._view.buffers.has(self.links.real(path)) and self._may_import(path):
                self._follow(path, only_if_unsaved=True)
        for path, document in instead.items():
            if document and self.is_source(path):
                self._send(path, document, unsaved=True, disk=None)
        shown = {path: self.opened[path] for path in wanted if path in self.opened}
        self._close_least_used(keep=shown)
        return shown

    def reopen(self, paths: Iterable[str], between: Callable[[], object] = lambda: None) -> dict[str, Opened]:
        """Some servers look at a file again only when it is sent again."""
        closed = {path: self.opened[path] for path in paths}
        for path in closed:
            self._close(path)
        try:
            between()
        finally:
            for path, opened in closed.items():
                self._open(path, opened.document, opened.unsaved, opened.disk)
        return {path: self.opened[path] for path in closed}

    def _take_noted(self, keep: Collection[str]) -> Mapping[str, DocumentEvent]:
        """The changes to send now, under all of their names. Those of `keep` stay noted for the next call."""
        with self._lock:
            noted = {path: event for path, event in self._noted.items() if path not in keep}
            self._noted = {path: self._noted.get(path, DocumentEvent.BUFFER) for path in keep}
        for path, event in noted.items():
            if event is not DocumentEvent.BUFFER and os.path.islink(self.absolute(path)):
                self.links.add(path)
        return self.links.spread(noted)

    def _close_come_or_gone(self, on_disk: Mapping[str, DocumentEvent]) -> None:
        """gopls misses the removal of a file that is still open, and tsserver its creation."""
        for path in on_disk.keys() & self.opened.keys():
            event = self._as_on_disk(path, on_disk[path])
            if event is DocumentEvent.DELETED:
                self._follow(path, only_if_unsaved=False)
            elif event is DocumentEvent.CREATED and self._misses_open_creations:
                self._close(path)

    def _close_least_used(self, keep: Collection[str]) -> None:
        for path in keep:
            self.opened.move_to_end(path)
        spare = [path for path, opened in self.opened.items() if path not in keep and not opened.unsaved]
        for path in spare[: max(0, len(self.opened) - MAX_OPEN)]:
            self._close(path)

    def _is_backdated(self, path: str) -> bool:
        """Whether the file has come with a time from before it was put there, as `cp -p` and `mv` leave it."""
        with suppress(OSError):
            status = os.stat(self.absolute(path))
            return (
                status.st_ctime_ns > self.started_ns
                and status.st_mtime_ns < status.st_ctime_ns - _BACKDATED_NANOSECONDS
            )
        return False

    def _begins_package(self, path: str) -> bool:
        """Whether all sources in the file's folder may be younger than the server."""
        with suppress(OSError), os.scandir(os.path.dirname(self.absolute(path))) as entries:
            times = [entry.stat().st_ctime_ns for entry in entries if self.is_source(entry.name)]
            return self.is_source(path) and min(times, default=0) > self.started_ns
        return False

    def _has_open(self, path: str, document: Document) -> bool:
        opened = self.opened.get(path)
        return opened is not None and (opened.document.data, opened.document.codec) == (document.data, document.codec)

    def _may_import(self, path: str) -> bool:
        """That includes the files of a project nested in this one."""
        return self.is_source(path) and is_within(self.absolute(path), self._project_root)

    def _tell_of_disk(self, events: Mapping[str, DocumentEvent]) -> None:
        if not events:
            return
        if len(self.is_analysed) > _MAX_NOTED or not all(map(self.is_source, events)):
            self.is_analysed = {}
        changes: list[dict[str, object]] = []
        came_or_went: list[str] = []
        for path, noted in events.items():
            event = self._as_on_disk(path, noted)
            if event is not DocumentEvent.CHANGED:
                came_or_went.append(path)
            if event is DocumentEvent.DELETED:
                self.unread.discard(path)
                self._deleted.add(path)
            elif path not in self.opened and self.is_source(path):
                self.unread.add(path)
            changes.append({**self.identifier(path), "type": int(event)})
        if self._needs_folder_events:
            folders = self._folder_events(came_or_went)
            changes[:0] = ({**self.identifier(folder), "type": int(event)} for folder, event in folders)
        self._notify("workspace/didChangeWatchedFiles", {"changes": changes})
        if events.keys() - self.opened.keys():
            self.epoch += 1
            self.saved_at = time.monotonic()

    def _tell_watchers(self) -> None:
        with self._lock:
            events, self._watched = self._watched, {}
        if events:
            changes = [
                {**self.identifier(path), "type": int(self._as_on_disk(path, noted))} for path, noted in events.items()
            ]
            self._notify("workspace/didChangeWatchedFiles", {"changes": changes})
            self.epoch += 1

    def _as_on_disk(self, path: str, noted: DocumentEvent) -> DocumentEvent:
        """The file may have come or gone again since the event was noted."""
        if not os.path.exists(self.absolute(path)):
            return DocumentEvent.DELETED
        return DocumentEvent.CREATED if noted is DocumentEvent.DELETED else noted

    def _folder_events(self, paths: Iterable[str]) -> Iterator[tuple[str, DocumentEvent]]:
        """For the folders above these files that are gone, or may be younger than the server."""
        if len(self._folders_told) > _MAX_NOTED:
            self._folders_told.clear()
        above = {folder for path in paths for folder in itertools.accumulate(path.split("/")[:-1], os.path.join)}
        for folder in sorted(above):
            if is_within(self._project_root, absolute := self.absolute(folder)):
                continue
            if (now := signature(absolute)) is None:
                self._folders_told.discard(folder)
                yield folder, DocumentEvent.DELETED
            elif now[3] > self.started_ns and folder not in self._folders_told:
                self._folders_told.add(folder)
                yield folder, DocumentEvent.CREATED

    def _follow(self, path: str, only_if_unsaved: bool) -> None:
        disk = signature(self.absolute(path))
        try:
            snapshot = self._view.load(self.links.real(path))
        except Refusal:
            snapshot = None
        if path in self.opened and self.opened[path].disk != disk:
            self.saved_at = time.monotonic()
        if snapshot and snapshot.text:
            if snapshot.drafts or not only_if_unsaved:
                self._send(path, snapshot.text, bool(snapshot.drafts), disk)
        elif path in self.opened:
            was_unsaved = self.opened[path].unsaved
            self._close(path)
            self.epoch += 1
            # intelephense keeps the names of a closed text until it hears that there is no such file.
            if was_unsaved and disk is None:
                self._tell_of_disk({path: DocumentEvent.DELETED})

    def _send(self, path: str, document: Document, unsaved: bool, disk: object) -> None:
        opened = self.opened.get(path)
        if opened is None:
            if unsaved:
                self.epoch += 1
            self._open(path, document, unsaved, disk)
        elif self._has_open(path, document):
            # The old document has its lines and its tag worked out already.
            self.opened[path] = opened._replace(unsaved=unsaved, disk=disk)
        elif opened.document.tag == document.tag:
            self.opened[path] = opened._replace(document=document, unsaved=unsaved, disk=disk)
        elif self._stalls_on_early_change and self._pushed_version(self.absolute(path)) < self._first_versions[path]:
            self.epoch += 1
            self._close(path)
            self._open(path, document, unsaved, disk)
        else:
            is_behind = opened.epoch != self.epoch
            self.epoch += 1
            identifier = {**self.identifier(path), "version": self._record(path, document, unsaved, disk)}
            # clangd first judges a changed text by the headers that it had for the text before.
            if is_behind:
                self.opened[path] = self.opened[path]._replace(epoch=opened.epoch)
            self.rewritten.add(path)
            changes = [{"text": self._text_of(document)}]
            self._notify("textDocument/didChange", {"textDocument": identifier, "contentChanges": changes})

    def _open(self, path: str, document: Document, unsaved: bool, disk: object) -> None:
        ids = self._language.ids
        item = {
            **self.identifier(path),
            "languageId": ids.get(os.path.splitext(path)[1]) or next(iter(ids.values())),
            "version": self._record(path, document, unsaved, disk),
            "text": self._text_of(document),
        }
        self._first_versions[path] = self.opened[path].version
        self.unread.discard(path)
        self._notify("textDocument/didOpen", {"textDocument": item})

    def _text_of(self, document: Document) -> str:
        text = printable(document.normalised)
        for character in self._false_line_ends:
            text = text.replace(character, " ")
        return text

    def _record(self, path: str, document: Document, unsaved: bool, disk: object) -> int:
        # No version is used twice, so a late push cannot pass for one about a reopened file.
        self.opened[path] = Opened(document, next(self._versions), time.monotonic(), self.epoch, unsaved, disk)
        return self.opened[path].version

    def _close(self, path: str) -> None:
        del self.opened[path], self._first_versions[path]
        self.rewritten.discard(path)
        self._notify("textDocument/didClose", {"textDocument": self.identifier(path)})
