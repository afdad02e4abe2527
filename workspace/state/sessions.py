"""What each session has been shown: lines per file and tag."""

import json
import os
import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

from attrs import Factory, define

from ...base.spelling import conversation_of
from ...hashline.ranges import Ranges
from ...hashline.splice import LineMap
from .store import Store

MAX_FILES = 10_000
MAX_SESSIONS = 256
_MAX_TAGS = 8
_MAX_IN_MEMORY = 64
_SCHEMA = """
CREATE TABLE IF NOT EXISTS sessions (name TEXT PRIMARY KEY, used REAL NOT NULL);
CREATE TABLE IF NOT EXISTS seen (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path BLOB NOT NULL,
    known TEXT NOT NULL,
    ranges TEXT NOT NULL,
    UNIQUE (session, path)
);
"""


class Shown(NamedTuple):
    """The lines of one revision that a reply showed."""

    path: str
    tag: str
    ranges: Ranges


@define
class _SeenFile:
    """What one session has seen of one file."""

    # The revision that the session believes the file to have: the first that it saw, or its own change of that.
    known: str
    by_tag: dict[str, Ranges] = Factory(dict[str, Ranges])
    last_move: tuple[str, LineMap] | None = None


class Session:
    """One agent's or shell's record of the lines that it has seen, by file and tag."""

    def __init__(self, name: str) -> None:
        self.name = name
        # What `edit` sends again for `retry`, and the folder from which its paths start. It is not stored.
        self.refused_patch: tuple[str, str] | None = None
        # Whose task, todos and events it shares. A sub-agent has only its seen lines and its undo to itself.
        self.conversation = conversation_of(name)
        self._lock = threading.Lock()
        self._files: OrderedDict[str, _SeenFile] = OrderedDict()
        self._unstored: set[str] = set()

    def __len__(self) -> int:
        return len(self._files)

    def seen(self, path: str, tag: str) -> Ranges | None:
        """None if the session was never given that tag for the file."""
        with self._lock:
            record = self._files.get(path)
            if record is None or tag not in record.by_tag:
                return None
            # A tag that the session still uses must not be the next one forgotten.
            record.by_tag[tag] = record.by_tag.pop(tag)
            return record.by_tag[tag]

    def known_tag(self, path: str) -> str | None:
        record = self._files.get(path)
        return record.known if record else None

    def last_move(self, path: str, tag: str) -> LineMap | None:
        """How the session's own change moved lines, if it produced this tag."""
        record = self._files.get(path)
        return record.last_move[1] if record and record.last_move and record.last_move[0] == tag else None

    def add(self, shown: Iterable[Shown]) -> None:
        with self._lock:
            for path, tag, ranges in shown:
                by_tag = self._record(path, tag).by_tag
                earlier = by_tag.pop(tag, None)
                by_tag[tag] = earlier | ranges if earlier else ranges
                if len(by_tag) > _MAX_TAGS:
                    del by_tag[next(iter(by_tag))]

    def know(self, path: str, tag: str, last_move: tuple[str, LineMap] | None = None) -> None:
        with self._lock:
            record = self._record(path, tag)
            record.known, record.last_move = tag, last_move or record.last_move

    def forget_lines(self) -> None:
        """Which revisions it saw is kept, so that a write over others' later work is still stale."""
        with self._lock:
            self._unstored.update(path for path, record in self._files.items() if record.by_tag)
            for record in self._files.values():
                record.by_tag.clear()

    def load(self, rows: Iterable[tuple[bytes, str, str]]) -> None:
        for path, known, ranges in rows:
            by_tag = {tag: Ranges(map(tuple[int, int], spans)) for tag, spans in json.loads(ranges).items()}
            self._files[os.fsdecode(path)] = _SeenFile(known, by_tag)

    def take_unstored(self) -> dict[str, tuple[str, str] | None]:
        with self._lock:
            paths, self._unstored = self._unstored, set()
            return {path: _as_row(record) if (record := self._files.get(path)) else None for path in paths}

    def _record(self, path: str, tag: str) -> _SeenFile:
        record = self._files.get(path) or self._files.setdefault(path, _SeenFile(tag))
        self._files.move_to_end(path)
        self._unstored.add(path)
        if len(self._files) > MAX_FILES:
            self._unstored.add(self._files.popitem(last=False)[0])
        return record


def _as_row(record: _SeenFile) -> tuple[str, str]:
    return record.known, json.dumps({tag: ranges.spans for tag, ranges in record.by_tag.items()})


def private_session() -> Session:
    """One that belongs to a connection and ends with it."""
    return Session(f"connection-{secrets.token_hex(4)}")


class Sessions:
    """The named sessions. They are stored just after the replies, so that no read waits for the disk."""

    def __init__(self, store: Store) -> None:
        store.ensure(_SCHEMA)
        self._store = store
        self._lock = threading.Lock()
        self._loaded: OrderedDict[str, Session] = OrderedDict()

    def __len__(self) -> int:
        return self._store.query("SELECT count(*) FROM sessions")[0][0]

    def named(self, name: str) -> Session:
        with self._lock:
            if name not in self._loaded:
                session = Session(name)
                sql = "SELECT path, known, ranges FROM seen WHERE session = ? ORDER BY rowid"
                session.load(self._store.query(sql, name))
                self._loaded[name] = session
            self._loaded.move_to_end(name)
            return self._loaded[name]

    def store(self) -> None:
        with self._lock:
            sessions = list(self._loaded.values())
        for session in sessions:
            if unstored := session.take_unstored():
                self._write(session.name, unstored)
        with self._lock:
            for name in list(self._loaded)[:-_MAX_IN_MEMORY]:
                if unstored := self._loaded.pop(name).take_unstored():
                    self._write(name, unstored)

    def _write(self, name: str, records: dict[str, tuple[str, str] | None]) -> None:
        with self._store.transaction() as database:
            database.execute(
                "INSERT INTO sessions VALUES (?, ?) ON CONFLICT DO UPDATE SET used = excluded.used",
                (name, time.time()),
            )
            for path, row in records.items():
                key = name, os.fsencode(path)
                database.execute("DELETE FROM seen WHERE session = ? AND path = ?", key)
                if row:
                    database.execute("INSERT INTO seen VALUES (?, ?, ?, ?)", key + row)
            database.execute(
                "DELETE FROM sessions WHERE name IN (SELECT name FROM sessions ORDER BY used DESC LIMIT -1 OFFSET ?)",
                (MAX_SESSIONS,),
            )
