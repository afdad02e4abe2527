"""When each session began, and what git did not have then. Without a gate, its shell's work is told by these."""

import os
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from cachetools import LRUCache

from ....base.errors import Refusal
from ....base.spelling import conversation_of
from ....base.vcs.git import is_repository
from ....base.vcs.head_log import LogPlace, log_place
from ....proxy.detection.detection import switched_off
from ....proxy.detection.listing import changed_at
from ....proxy.detection.packages import is_installed
from ....proxy.diagnostics.breakage import checked_endings
from ....proxy.proxy import Proxy
from ....workspace.call import Call
from ....workspace.commit.change import Commit
from ....workspace.workspace import Workspace
from ...checks.file_checks import dirty_paths
from .old_texts import OldTexts

_MAX_SESSIONS = 5000
_MAX_PATHS = 50_000
# A session's first step waits this long for the survey. A large tree's is finished while the model thinks.
_WAIT_SECONDS = 0.5
_SCHEMA = """
CREATE TABLE IF NOT EXISTS session_starts (session TEXT PRIMARY KEY, time REAL NOT NULL, entry TEXT);
CREATE TABLE IF NOT EXISTS shell_first (session TEXT NOT NULL, path BLOB NOT NULL, UNIQUE (session, path));
CREATE TABLE IF NOT EXISTS uncommitted (session TEXT NOT NULL, path BLOB NOT NULL, digest BLOB, UNIQUE (session, path));
"""


class SessionStarts:
    """The stored start of each session."""

    def __init__(self, workspace: Workspace, proxy: Proxy, old_texts: OldTexts) -> None:
        self._proxy, self._old_texts = proxy, old_texts
        self._thread = ThreadPoolExecutor(1, "survey")
        self._surveys = LRUCache[str, Future[None]](256)
        workspace.store.ensure(_SCHEMA)
        self._root, self._store = workspace.root, workspace.store
        self._lock = threading.Lock()
        self._known = LRUCache[str, LogPlace](256)
        self._journal = workspace.journal
        # By session and path, those that are known to have had their first commit. Commits come one at a time.
        self._committed = LRUCache[tuple[str, str], bool](1024)
        workspace.commit_listeners.append(self._note_commit)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def begin(self, call: Call, *, may_wait: bool, seconds_ago: float = 0) -> None:
        """For each sign of a session. The first has the workspace surveyed, in the background."""
        session = call.session.conversation
        start = self.of(session, seconds_ago)
        with self._lock, suppress(RuntimeError):  # The latter when Pillion is stopping.
            if session not in self._surveys and (
                call.settings.has_gates or not switched_off(call.workspace.settings, call.environment)
            ):
                self._surveys[session] = self._thread.submit(self._survey, call, start.time)
        if may_wait and (survey := self._surveys.get(session)) and not survey.done():
            wait([survey], _WAIT_SECONDS)

    def of(self, session: str, seconds_ago: float = 0) -> LogPlace:
        """For a session that has none, it is that long ago."""
        with self._lock:
            if (start := self._known.get(session)) is None:
                given = LogPlace(time.time() - seconds_ago, None) if seconds_ago >= 1 else log_place(self._root)
                start = self._known[session] = self._stored(session, given)
            return start

    def uncommitted(self, session: str) -> dict[str, bytes | None]:
        """The sources that differed from git's commit at its start, with their digests then. None for a deleted one."""
        rows = self._store.query("SELECT path, digest FROM uncommitted WHERE session = ?", session)
        return {os.fsdecode(path): digest for path, digest in rows}

    def _survey(self, call: Call, start: float) -> None:
        """What has changed since the start is left out, so it may come late, or again."""
        self._proxy.inventory.look(self._proxy.detector(call.environment), call.paths.folder)
        if call.settings.has_gates or not is_repository(self._root):
            return
        endings = checked_endings(self._proxy, call)
        with suppress(Refusal):
            dirty = [path for path in dirty_paths(self._root) if path.endswith(endings) and not is_installed(path)]
            unchanged = [path for path in dirty if changed_at(f"{self._root}/{path}") < start]
            deleted = [path for path in unchanged if not os.path.lexists(f"{self._root}/{path}")]
            digests = {**dict.fromkeys(deleted), **self._old_texts.keep_unchanged(unchanged, start)}
            rows = [(call.session.conversation, os.fsencode(path), digest) for path, digest in digests.items()]
            with self._store.transaction() as database:
                database.executemany("INSERT OR IGNORE INTO uncommitted VALUES (?, ?, ?)", rows)
                sql = "DELETE FROM uncommitted WHERE rowid <= (SELECT max(rowid) FROM uncommitted) - ?"
                database.execute(sql, (_MAX_PATHS,))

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
