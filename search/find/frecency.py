"""How often and how lately each file was read, edited or opened. It is stored behind the requests."""

import logging
import os
import threading
import time

from ...base.errors import Refusal
from ...workspace.state.store import Store

MAX_FILES = 500
_HALF_LIFE_SECONDS = 5 * 24 * 3600
_STORING_SECONDS = 2.0
_SCHEMA = "CREATE TABLE IF NOT EXISTS frecency (path BLOB PRIMARY KEY, score REAL NOT NULL, at REAL NOT NULL);"


class Frecency:
    """A score for each file that was used lately. It rises with each visit and decays with time."""

    def __init__(self, store: Store) -> None:
        store.ensure(_SCHEMA)
        self._store = store
        self._lock = threading.Lock()
        rows = store.query("SELECT path, score, at FROM frecency ORDER BY at DESC LIMIT ?", MAX_FILES)
        self._entries: dict[str, tuple[float, float]] = {os.fsdecode(path): (score, at) for path, score, at in rows}
        self._unstored: set[str] = set()
        self._timer: threading.Timer | None = None
        self._scores: dict[str, float] | None = None

    def __len__(self) -> int:
        return len(self._entries)

    def scores(self) -> dict[str, float]:
        """The same object until the next visit."""
        with self._lock:
            if self._scores is None:
                now = time.time()
                self._scores = {path: _decayed(*entry, now) for path, entry in self._entries.items()}
            return self._scores

    def visit(self, path: str, weight: float = 1) -> None:
        if os.path.isabs(path):
            return
        now = time.time()
        with self._lock:
            if path not in self._entries and len(self._entries) >= MAX_FILES:
                # A tenth at a time, so that a commit of many files does not sort for each.
                by_score = sorted(self._entries, key=lambda each: _decayed(*self._entries[each], now))
                for dropped in by_score[: MAX_FILES // 10]:
                    del self._entries[dropped]
                    self._unstored.discard(dropped)
            self._entries[path] = _decayed(*self._entries.get(path, (0, now)), now) + weight, now
            self._unstored.add(path)
            self._scores = None
            if self._timer is None:
                self._timer = threading.Timer(_STORING_SECONDS, self.store)
                self._timer.daemon = True
                self._timer.start()

    def store(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            rows = [(os.fsencode(path), *self._entries[path]) for path in self._unstored]
            self._timer, self._unstored = None, set()
        if not rows:
            return
        try:
            with self._store.transaction() as database:
                database.executemany("INSERT OR REPLACE INTO frecency VALUES (?, ?, ?)", rows)
                oldest = "SELECT path FROM frecency ORDER BY at DESC LIMIT -1 OFFSET ?"
                database.execute(f"DELETE FROM frecency WHERE path IN ({oldest})", (MAX_FILES,))
        except Refusal as refusal:
            logging.warning("Frecency was not stored: %s", refusal.message)


def _decayed(score: float, at: float, now: float) -> float:
    return score * 0.5 ** (max(0, now - at) / _HALF_LIFE_SECONDS)
