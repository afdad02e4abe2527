"""When each session made its first request, which is as far back as its shell's work can be told without a gate."""

import os
import threading
from contextlib import suppress

from cachetools import LRUCache

from ....base.errors import Refusal
from ....base.spelling import conversation_of
from ....base.vcs.head_log import LogPlace, log_place
from ....workspace.commit.change import Commit
from ....workspace.workspace import Workspace

_MAX_SESSIONS = 5000
_MAX_PATHS = 50_000
_SCHEMA = """
CREATE TABLE IF NOT EXISTS session_starts (session TEXT PRIMARY KEY, time REAL NOT NULL, entry TEXT);
CREATE TABLE IF NOT EXISTS shell_first (session TEXT NOT NULL, path BLOB NOT NULL, UNIQUE (session, path));
"""


class SessionStarts:
    """The stored start of each session."""

    def __init__(self, workspace: Workspace) -> None:
        workspace.store.ensure(_SCHEMA)
        self._root, self._store = workspace.root, workspace.store
        self._lock = threading.Lock()
        self._known = LRUCache[str, LogPlace](256)
        self._journal = workspace.journal
        # By session and path, those that are known to have had their first commit. Commits come one at a time.
        self._committed = LRUCache[tuple[str, str], bool](1024)
        workspace.commit_listeners.append(self._note_commit)

    def of(self, session: str) -> LogPlace:
        """For a session that has none, it is now."""
        with self._lock:
            if (start := self._known.get(session)) is None:
                start = self._known[session] = self._stored(session, log_place(self._root))
            return start

    def shell_first(self, session: str) -> set[str]:
        """The files that had changed since its start, and not through Pillion, when it first committed to them."""
        rows = self._store.query("SELECT path FROM shell_first WHERE session = ?", session)
        return {os.fsdecode(path) for (path,) in rows}

    def _note_commit(self, commit: Commit) -> None:
        """The commit itself has just erased the time that tells this."""
        session = conversation_of(commit.session)
        since = self.of(session).time

        def is_first(path: str) -> bool:
            if (session, path) in self._committed:
                return False
            self._committed[session, path] = True
            earlier = next((entry for entry, _ in self._journal.touching(path) if entry.id < commit.id), None)
            return earlier is None or earlier.time < since

        befores = (change.before for change in commit.changes)
        changed = (each.path for each in befores if each.disk and each.disk.status.st_ctime >= since)
        if rows := [(session, os.fsencode(path)) for path in changed if is_first(path)]:
            with suppress(Refusal), self._store.transaction() as database:
                database.executemany("INSERT OR IGNORE INTO shell_first VALUES (?, ?)", rows)
                sql = "DELETE FROM shell_first WHERE rowid <= (SELECT max(rowid) FROM shell_first) - ?"
                database.execute(sql, (_MAX_PATHS,))

    def _stored(self, session: str, now: LogPlace) -> LogPlace:
        with suppress(Refusal):  # On a full disk, reads must go on.
            if rows := self._store.query("SELECT time, entry FROM session_starts WHERE session = ?", session):
                return LogPlace(*rows[0])
            with self._store.transaction() as database:
                database.execute("INSERT OR IGNORE INTO session_starts VALUES (?, ?, ?)", (session, *now))
                sql = "DELETE FROM session_starts WHERE rowid <= (SELECT max(rowid) FROM session_starts) - ?"
                database.execute(sql, (_MAX_SESSIONS,))
        return now
