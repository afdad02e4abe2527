"""When each session made its first request, which is as far back as its shell's work can be told without a gate."""

import threading
from contextlib import suppress

from cachetools import LRUCache

from ...base.errors import Refusal
from ...base.vcs.head_log import LogPlace, log_place
from ...workspace.workspace import Workspace

_MAX_SESSIONS = 5000
_SCHEMA = "CREATE TABLE IF NOT EXISTS session_starts (session TEXT PRIMARY KEY, time REAL NOT NULL, entry TEXT);"


class SessionStarts:
    """The stored start of each session."""

    def __init__(self, workspace: Workspace) -> None:
        workspace.store.ensure(_SCHEMA)
        self._root, self._store = workspace.root, workspace.store
        self._lock = threading.Lock()
        self._known = LRUCache[str, LogPlace](256)

    def of(self, session: str) -> LogPlace:
        """For a session that has none, it is now."""
        with self._lock:
            if (start := self._known.get(session)) is None:
                start = self._known[session] = self._stored(session, log_place(self._root))
            return start

    def _stored(self, session: str, now: LogPlace) -> LogPlace:
        with suppress(Refusal):  # On a full disk, reads must go on.
            if rows := self._store.query("SELECT time, entry FROM session_starts WHERE session = ?", session):
                return LogPlace(*rows[0])
            with self._store.transaction() as database:
                database.execute("INSERT OR IGNORE INTO session_starts VALUES (?, ?, ?)", (session, *now))
                sql = "DELETE FROM session_starts WHERE rowid <= (SELECT max(rowid) FROM session_starts) - ?"
                database.execute(sql, (_MAX_SESSIONS,))
        return now
