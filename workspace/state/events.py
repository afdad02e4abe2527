"""The workspace's event log, and folds over it. Old events give way to snapshots of every fold."""

import json
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from .store import Store

MAX_EVENTS = 20_000
MAX_BYTES = 16 * 2**20
_MAX_SNAPSHOTS = 512
# Replaying more events than this is slower than storing the snapshot that saves it.
_MAX_REPLAY = 200
# Commits use the same file, so it is held for one page at a time, and never while events are folded.
_PAGE = 500
# Python keeps the memory that decoded events once took, which for half a log is 11 MB.
_PAGES_IN_MEMORY = 2
_SCHEMA = """
CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    session TEXT NOT NULL,
    name TEXT NOT NULL,
    data TEXT NOT NULL,
    bytes_so_far INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS snapshots (
    fold TEXT NOT NULL,
    key TEXT NOT NULL,
    upto INTEGER NOT NULL,
    used REAL NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (fold, key)
);
"""
_SELECT = "SELECT id, time, session, name, data FROM events WHERE id > ? AND id <= ?"
_ENDS = "SELECT coalesce((SELECT min(id) FROM events), 1), coalesce((SELECT max(id) FROM events), 0)"
_USE_SNAPSHOT = "UPDATE snapshots SET used = ? WHERE fold = ? AND key = ? RETURNING upto, used, state"
_KEEP_SNAPSHOT = """
INSERT INTO snapshots VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
SET upto = excluded.upto, used = max(used, excluded.used), state = excluded.state WHERE excluded.upto > upto
"""
_FORGET_SNAPSHOTS = """
DELETE FROM snapshots WHERE rowid IN (SELECT rowid FROM snapshots WHERE fold = ? ORDER BY used DESC LIMIT -1 OFFSET ?)
"""

# Plain JSON, as it is stored.
State = dict[str, Any]


class Event(NamedTuple):
    """One thing that happened in the workspace.

    `id` is 0 until the event is stored. `data` is JSON, with camelCase keys and paths relative to the root.
    """

    id: int
    time: float
    session: str
    name: str
    data: dict[str, Any]


class Fold(NamedTuple):
    """A way to sum up events as a state.

    `step` changes a state, which starts empty, in place. It must keep that state bounded, and do no I/O.

    There is one state for the `workspace`, one for each `session`, or one for each `question` that `EventLog.ask` is
    given. `names` are the events that it takes, or None for all.
    """

    name: str
    names: Collection[str] | None
    step: Callable[[State, Event], None]
    per: Literal["workspace", "session", "question"] = "workspace"


class _FoldSnapshot(NamedTuple):
    """A fold's stored state, as JSON, up to one event's id."""

    upto: int
    used: float
    state: str


_EMPTY = _FoldSnapshot(0, 0, "{}")


class EventLog:
    """The stored events of a workspace, and the folds over them.

    Events are stored just after the replies, so that no read waits for the disk. Folds always see them all.
    """

    def __init__(self, store: Store) -> None:
        store.ensure(_SCHEMA)
        # Every fold must be here before the first request, or compaction passes it by.
        self.folds: list[Fold] = []
        # Called with each event of this process as it is added. They must not block.
        self.listeners: list[Callable[[Event], None]] = []
        # The ids of stored events that could not be read, and were skipped.
        self.damaged: set[int] = set()
        self._store = store
        self._compacting = threading.Lock()
        self._adding = threading.Lock()
        self._storing = threading.Lock()
        self._unstored: list[Event] = []

    def __len__(self) -> int:
        return self._store.query("SELECT count(*) FROM events")[0][0]

    def add(self, session: str, name: str, /, **data: object) -> None:
        """Fields that are None are left out."""
        event = Event(0, time.time(), session, name, {key: value for key, value in data.items() if value is not None})
        with self._adding:
            self._unstored.append(event)
        for listener in list(self.listeners):
            try:
                listener(event)
            except Exception:  # What happened has happened, and its request must not fail for a listener.
                logging.exception("An event listener failed")

    def store(self) -> None:
        with self._storing:
            with self._adding:
                events, self._unstored = self._unstored, []
            if not events:
                return
            try:
                with self._store.transaction() as database:
                    _insert(database, events)
            except BaseException:
                with self._adding:
                    self._unstored = (events + self._unstored)[-MAX_EVENTS:]
                raise

    def last_id(self) -> int:
        self.store()
        return self._store.query(_ENDS)[0][1]

    def state(self, fold: Fold, session: str = "") -> State:
        """The fold of every event so far, of all processes. It is the caller's own copy."""
        return self._current(fold, session, _EMPTY)

    def ask(self, fold: Fold, question: State, since: int) -> State:
        """The fold of the events after the id `since`, starting from `question`. From now on it outlives them."""
        key = json.dumps([since, question], sort_keys=True)
        start = _FoldSnapshot(since, time.time(), json.dumps(question))
        if not self._store.query("SELECT 1 FROM snapshots WHERE fold = ? AND key = ?", fold.name, key):
            self._keep(fold, {key: start})
        return self._current(fold, key, start)

    def expire(self, fold: Fold, name: str, before: float) -> None:
        """Delete the events of that name from before that time, and have the workspace's fold drop what they left.

        The fold gets the event `expired` for that, and its snapshot is brought up to there.
        """
        old = "FROM events WHERE name = ? AND time < ?"
        if self._store.query(f"SELECT 1 {old} LIMIT 1", name, before):
            self.add("", "expired")
            self._current(fold, "", _EMPTY, max_replay=0)
            with self._store.transaction() as database:
                database.execute(f"DELETE {old}", (name, before))

    def compact(self) -> None:
        """Once the log is full, drop its older half."""
        if not self._compacting.acquire(blocking=False):
            return
        try:
            pages = self._pages_to_drop()
            for start in range(0, len(pages), _PAGES_IN_MEMORY):
                self._drop(pages[start : start + _PAGES_IN_MEMORY])
        finally:
            self._compacting.release()

    def _pages_to_drop(self) -> list[tuple[int, int]]:
        sql = "SELECT id, bytes_so_far FROM events ORDER BY id {} LIMIT 1"
        ends = [*self._store.query(sql.format("ASC")), *self._store.query(sql.format("DESC"))]
        if len(ends) < 2:
            return []
        (first, first_bytes), (last, last_bytes) = ends
        if last - first < MAX_EVENTS and last_bytes - first_bytes < MAX_BYTES:
            return []
        sql = "SELECT max(id) FROM events WHERE id <= ? OR bytes_so_far <= ?"
        cut = self._store.query(sql, last - MAX_EVENTS // 2, last_bytes - MAX_BYTES // 2)[0][0] or 0
        return [(after, min(after + _PAGE, cut)) for after in range(first - 1, cut, _PAGE)]

    def _drop(self, pages: list[tuple[int, int]]) -> None:
        dropped = [event for page in pages for event in self._decoded(self._store.query(_SELECT, *page))]
        # Snapshots are read second: if another process dropped some events meanwhile, they cover those.
        for fold in self.folds:
            rows = self._store.query("SELECT key, upto, used, state FROM snapshots WHERE fold = ?", fold.name)
            snapshots = {key: _FoldSnapshot(*rest) for key, *rest in rows}
            self._keep(fold, _advanced(fold, snapshots, dropped, pages[-1][1]))
        for page in pages:
            with self._store.transaction() as database:
                database.execute("DELETE FROM events WHERE id > ? AND id <= ?", page)

    def _current(self, fold: Fold, key: str, start: _FoldSnapshot, max_replay: int = _MAX_REPLAY) -> State:
        self.store()
        sql, values = _SELECT, list(fold.names or ())
        if fold.names is not None:
            sql += f" AND name IN ({', '.join('?' * len(values))})"
        if fold.per == "session":
            sql, values = f"{sql} AND session = ?", [*values, key]
        state: State = {}
        reached = 0
        while True:
            with self._store.transaction() as database:
                stored = database.execute(_USE_SNAPSHOT, (time.time(), fold.name, key)).fetchone()
                snapshot = _FoldSnapshot._make(stored or start)
                first, last = database.execute(_ENDS).fetchone()
                after = max(reached, snapshot.upto, first - 1)
                upto = max(after, min(after + _PAGE, last))
                rows = database.execute(f"{sql} ORDER BY id", (after, upto, *values)).fetchall()
            # Between two pages, compaction may have put a snapshot in the place of the next events.
            if not reached or snapshot.upto > reached:
                state = json.loads(snapshot.state)
            for event in self._decoded(rows):
                fold.step(state, event)
            reached = upto
            if reached >= last:
                break
        if reached - snapshot.upto > max_replay:
            self._keep(fold, {key: _FoldSnapshot(reached, time.time(), json.dumps(state))})
        return state

    def _decoded(self, rows: Iterable[Any]) -> Iterator[Event]:
        for *head, data in rows:
            try:
                yield Event._make((*head, json.loads(data)))
            except ValueError:
                self.damaged.add(head[0])

    def _keep(self, fold: Fold, snapshots: dict[str, _FoldSnapshot]) -> None:
        with self._store.transaction() as database:
            database.executemany(_KEEP_SNAPSHOT, ((fold.name, key, *each) for key, each in snapshots.items()))
            database.execute(_FORGET_SNAPSHOTS, (fold.name, _MAX_SNAPSHOTS))


def _insert(database: sqlite3.Connection, events: list[Event]) -> None:
    (size,) = database.execute("SELECT bytes_so_far FROM events ORDER BY id DESC LIMIT 1").fetchone() or (0,)
    rows: list[tuple[object, ...]] = []
    for event in events:
        data = json.dumps(event.data, separators=(",", ":"))
        size += len(data)
        rows.append((event.time, event.session, event.name, data, size))
    database.executemany("INSERT INTO events (time, session, name, data, bytes_so_far) VALUES (?, ?, ?, ?, ?)", rows)


def _events_by_key(fold: Fold, known_keys: Iterable[str], events: list[Event]) -> dict[str, list[Event]]:
    taken = [event for event in events if fold.names is None or event.name in fold.names]
    if fold.per == "question":
        return dict.fromkeys(known_keys, taken)
    by_key: dict[str, list[Event]] = {}
    for event in taken:
        by_key.setdefault(event.session if fold.per == "session" else "", []).append(event)
    return by_key


def _advanced(
    fold: Fold, snapshots: dict[str, _FoldSnapshot], events: list[Event], cut: int
) -> dict[str, _FoldSnapshot]:
    """The snapshots that these events change, each brought up to the id `cut`."""
    advanced: dict[str, _FoldSnapshot] = {}
    for key, its_events in _events_by_key(fold, snapshots, events).items():
        upto, used, text = snapshots.get(key, _EMPTY)
        if upto < cut and its_events:
            state: State = json.loads(text)
            for event in its_events:
                if event.id > upto:
                    fold.step(state, event)
            used = used if fold.per == "question" else max(used, its_events[-1].time)
            advanced[key] = _FoldSnapshot(cut, used, json.dumps(state))
    return advanced
