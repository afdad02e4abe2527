"""Everything that the clients of one workspace share."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable

from cachetools import FIFOCache

from ..base.file_names import is_within
from ..base.spelling import conversation_of
from ..base.vcs.worktrees import is_cut_off_worktree
from .commit.change import Commit
from .commit.journal import Journal
from .commit.lock import CommitLock
from .commit.reservations import Reservations
from .settings.files import SettingsFiles
from .state.events import EventLog
from .state.folders import folder_for
from .state.sessions import Sessions
from .state.state_folder import StateFolder
from .state.store import Store
from .state.trust import Trust
from .syntax import Syntax
from .view.view import View

_MAX_POINTED_AT = 10_000


class Workspace:
    """One root folder, with everything that its clients share."""

    def __init__(self, root: str, syntax: Syntax) -> None:
        self.root = root
        self.syntax = syntax
        self.state_folder = folder_for("state", root)
        # People's work that a failed commit could not put back. Only they delete it.
        self.recovered_folder = os.path.join(self.state_folder, "recovered")
        self.cache_folder = folder_for("cache", root)
        self.announcements: deque[str] = deque(maxlen=20)
        self._untold: deque[str] = deque(maxlen=20)
        self.store = Store(self.state_folder)
        self.trust = Trust(root)
        self.settings = SettingsFiles(root, self.trust, self.announce)
        self.sessions = Sessions(self.store)
        self.journal = Journal(self.store)
        self.events = EventLog(self.store)
        self.view = View(root, self.settings)
        self.view.buffers.save_listeners.append(self._log_save)
        self.commit_lock = CommitLock(root)
        self.reservations = Reservations()
        self.last_cleaned_up: int | None = None
        # A file's bytes as version control could give them back, by its path.
        self.committed_bytes: Callable[[str], bytes | None] = lambda _: None
        # Given a call, a path, a text and a line: whether a running language server finds the syntax there right.
        self.server_accepts: Callable[..., bool] = lambda *_: False
        # Called under the commit lock, in commit order. They must not block.
        self.commit_listeners: list[Callable[[Commit], None]] = [self._log_commit]
        # Called with the path of each file that an agent reads or an editor opens. They must not block.
        self.visit_listeners: list[Callable[[str], None]] = []
        self._lock = threading.Lock()
        self._pointed_at = FIFOCache[str, None](_MAX_POINTED_AT)
        if self.store.notice:
            self.announce(self.store.notice)
        if is_cut_off_worktree(root):
            self.announce(
                "This is a linked worktree that its repository does not know at this path, so they share no trust, "
                "facts, lanes or jobs. If either was moved, run `git worktree repair` and `pillion stop` before you "
                "save anything here."
            )

    @property
    def has_left(self) -> bool:
        """Whether it has been moved, deleted or replaced, so that this object no longer stands for the root."""
        return StateFolder(self.state_folder).has_lost(self.root)

    def announce(self, message: str) -> None:
        """Something that nobody asked about but must know: it joins the next reply, and stays in `status`."""
        logging.warning(message)
        self.announcements.append(message)
        self._untold.append(message)

    def take_announcements(self) -> list[str]:
        with self._lock:
            return [self._untold.popleft() for _ in range(len(self._untold))]

    def visit(self, path: str) -> None:
        for listener in self.visit_listeners:
            listener(path)

    def allow_reading(self, absolute: str) -> None:
        """For a file outside the workspace that a language server pointed at."""
        with self._lock:
            self._pointed_at[absolute] = None

    def may_read_outside(self, absolute: str) -> bool:
        folders = (os.path.expanduser(folder) for folder in self.settings.current.read.folders)
        return absolute in self._pointed_at or any(
            os.path.isabs(folder) and is_within(absolute, os.path.realpath(folder)) for folder in folders
        )

    def kept_versions(self, commit_id: int) -> str:
        return os.path.join(self.recovered_folder, str(commit_id))

    def store_behind(self) -> None:
        """What replies do not wait for."""
        self.sessions.store()
        self.events.store()
        self.events.compact()

    def close(self) -> None:
        try:
            self.store_behind()
        finally:
            self.store.close()
            self.trust.close()

    def _log_commit(self, commit: Commit) -> None:
        paths = list(dict.fromkeys(path for change in commit.changes for path in (change.before.path, change.path)))
        self.events.add(conversation_of(commit.session), "commit", id=commit.id, tool=commit.tool, paths=paths)

    def _log_save(self, path: str, tag: str, editor: str) -> None:
        self.events.add("", "save", paths=[path], tag=tag, editor=editor)
