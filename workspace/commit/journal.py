"""The record of commits. A pending record is the crash journal; a finished one is history."""

import json
import os
import secrets
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...base.spelling import sub_agent_of
from ...hashline.notebooks.notebook import NOTEBOOK
from ...hashline.splice import LineMap, Region
from ..state.store import Store
from .change import Change

MAX_COMMITS = 5000
MAX_BYTES = 256 * 2**20
_SCHEMA = """
CREATE TABLE IF NOT EXISTS commits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    tool TEXT NOT NULL,
    time REAL NOT NULL,
    undoes INTEGER,
    undone_by INTEGER,
    nonce TEXT NOT NULL,
    folders TEXT NOT NULL,
    bytes_so_far INTEGER NOT NULL,
    pending INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS pending_commits ON commits (id) WHERE pending;
CREATE INDEX IF NOT EXISTS commits_by_size ON commits (bytes_so_far);
CREATE TABLE IF NOT EXISTS changes (
    commit_id INTEGER NOT NULL REFERENCES commits ON DELETE CASCADE,
    position INTEGER NOT NULL,
    path BLOB NOT NULL,
    moved_to BLOB,
    kind TEXT NOT NULL,
    old_tag TEXT,
    new_tag TEXT,
    codec TEXT NOT NULL,
    mode INTEGER,
    in_buffer INTEGER NOT NULL,
    regions TEXT NOT NULL,
    exact INTEGER NOT NULL,
    old BLOB,
    new BLOB,
    new_mode INTEGER,
    PRIMARY KEY (commit_id, position)
);
CREATE INDEX IF NOT EXISTS changes_by_path ON changes (path, commit_id);
CREATE INDEX IF NOT EXISTS changes_by_destination ON changes (moved_to) WHERE moved_to IS NOT NULL;
CREATE TABLE IF NOT EXISTS folder_moves (
    commit_id INTEGER PRIMARY KEY REFERENCES commits ON DELETE CASCADE,
    plan TEXT NOT NULL
);
"""
_COMMIT = "id, session, tool, time, undoes, undone_by, nonce, folders"
_FILE = "position, path, moved_to, kind, old_tag, new_tag, codec, mode, in_buffer, regions, exact, new_mode"


class CommitRecord(NamedTuple):
    """A commit as the journal stores it.

    `nonce` names the commit's staged files, and `folders` are those that it creates.
    """

    id: int
    session: str
    tool: str
    time: float
    undoes: int | None
    undone_by: int | None
    nonce: str
    folders: list[str]


class FileRecord(NamedTuple):
    """One file's part in a commit. `mode` and `new_mode` are as `Change.file_mode` and `Change.new_mode`."""

    position: int
    path: str
    moved_to: str | None
    kind: str
    old_tag: str | None
    new_tag: str | None
    codec: str
    mode: int | None
    in_buffer: bool
    line_map: LineMap
    exact: bool
    new_mode: int | None

    @property
    def final_mode(self) -> int | None:
        return self.mode if self.new_mode is None else self.new_mode

    @property
    def final_path(self) -> str:
        return self.path if self.moved_to is None else self.moved_to


def kind_of(change: Change) -> str:
    if change.after is None:
        return "removed"
    if change.moved_to is not None:
        return "moved"
    return "changed" if change.before.exists else "created"


class Journal:
    """The stored record of commits, with each file's bytes before and after."""

    def __init__(self, store: Store) -> None:
        store.ensure(_SCHEMA)
        self._store = store

    def begin(
        self,
        session: str,
        tool: str,
        changes: Sequence[Change],
        folders: list[str],
        undoes: int | None,
        moves: tuple[object, ...] | None,
    ) -> CommitRecord:
        size = sum(len(change.before.data or b"") + len(change.data or b"") for change in changes)
        now, nonce = time.time(), secrets.token_hex(6)
        with self._store.transaction(durable=True) as database:
            (number,) = database.execute(
                "INSERT INTO commits (session, tool, time, undoes, nonce, folders, bytes_so_far, pending)"
                " VALUES (?, ?, ?, ?, ?, ?, ? + (SELECT coalesce(max(bytes_so_far), 0) FROM commits), 1) RETURNING id",
                (session, tool, now, undoes, nonce, json.dumps(folders), size),
            ).fetchone()
            database.executemany(
                f"INSERT INTO changes (commit_id, {_FILE}, old, new) VALUES ({', '.join('?' * 15)})",
                ((number, position, *_as_row(change)) for position, change in enumerate(changes)),
            )
            if moves:
                database.execute("INSERT INTO folder_moves VALUES (?, ?)", (number, json.dumps(moves)))
        return CommitRecord(number, session, tool, now, undoes, None, nonce, folders)

    def finish(self, record: CommitRecord) -> None:
        with self._store.transaction(durable=True) as database:
            database.execute("UPDATE commits SET pending = 0 WHERE id = ?", (record.id,))
            # To undo an undo brings the first commit back, and so on down the chain.
            undoer, target, is_undone = record.id, record.undoes, True
            while target is not None:
                sql = "UPDATE commits SET undone_by = ? WHERE id = ? RETURNING undoes"
                (earlier,) = database.execute(sql, (undoer if is_undone else None, target)).fetchone() or (None,)
                undoer, target, is_undone = target, earlier, not is_undone
            database.execute(
                "DELETE FROM commits WHERE id <= ?1 - ?2"
                " OR bytes_so_far < (SELECT bytes_so_far FROM commits WHERE id = ?1) - ?3",
                (record.id, MAX_COMMITS, MAX_BYTES),
            )

    def discard(self, record: CommitRecord) -> None:
        with self._store.transaction(durable=True) as database:
            database.execute("DELETE FROM commits WHERE id = ?", (record.id,))

    def folder_moves(self) -> list[tuple[int, list[Any]]]:
        """The finished commits whose folders have yet to follow their files, each with the `moves` that began it."""
        sql = "SELECT id, plan FROM folder_moves CROSS JOIN commits ON id = commit_id WHERE NOT pending"
        return [(number, json.loads(plan)) for number, plan in self._store.query(sql)]

    def forget_folder_moves(self, number: int) -> None:
        with self._store.transaction() as database:
            database.execute("DELETE FROM folder_moves WHERE commit_id = ?", (number,))

    def pending(self) -> list[CommitRecord]:
        return self._records("pending ORDER BY id")

    def record(self, number: int) -> CommitRecord | None:
        return next(iter(self._records("id = ? AND NOT pending", number)), None)

    def latest(self, limit: int) -> list[CommitRecord]:
        return self._records("NOT pending ORDER BY id DESC LIMIT ?", limit)

    def of_session(self, session: str) -> list[CommitRecord]:
        return self._records("session = ? AND NOT pending ORDER BY id", session)

    def with_sub_agents(self, session: str, commits: range) -> list[CommitRecord]:
        """As `of_session`, among those `commits`, and with those of the session's sub-agents."""
        condition = "id >= ? AND id < ? AND (session = ? OR instr(session, ?) = 1) AND NOT pending ORDER BY id"
        return self._records(condition, commits.start, commits.stop, session, sub_agent_of(session, ""))

    def next_to_undo(self, session: str) -> CommitRecord | None:
        condition = "session = ? AND undoes IS NULL AND undone_by IS NULL AND NOT pending ORDER BY id DESC LIMIT 1"
        return next(iter(self._records(condition, session)), None)

    def files(self, record: CommitRecord) -> list[FileRecord]:
        rows = self._store.query(f"SELECT {_FILE} FROM changes WHERE commit_id = ? ORDER BY position", record.id)
        return list(map(_file_record, rows))

    def contents(self, record: CommitRecord, file: FileRecord) -> tuple[bytes | None, bytes | None]:
        sql = "SELECT old, new FROM changes WHERE commit_id = ? AND position = ?"
        return self._store.query(sql, record.id, file.position)[0]

    def touching(self, path: str) -> Iterator[tuple[CommitRecord, FileRecord]]:
        """The commits that changed this path or moved a file to it, newest first."""
        width, before = len(CommitRecord._fields), 2**62
        while rows := self._store.query(
            f"SELECT {_COMMIT}, {_FILE} FROM commits JOIN changes ON id = commit_id WHERE NOT pending"
            " AND changes.rowid IN (SELECT * FROM (SELECT rowid FROM changes WHERE path = ?1 AND commit_id < ?2"
            " ORDER BY commit_id DESC LIMIT 32) UNION SELECT rowid FROM changes WHERE moved_to = ?1 AND commit_id < ?2)"
            " ORDER BY id DESC LIMIT 32",
            os.fsencode(path),
            before,
        ):
            yield from ((_commit_record(row[:width]), _file_record(row[width:])) for row in rows)
            before = rows[-1][0]

    def first_changes_after(self, time: float) -> dict[str, tuple[CommitRecord, FileRecord]]:
        """By path: the first commit since that time that changed it, or moved a file to it."""
        width, found = len(CommitRecord._fields), dict[str, tuple[CommitRecord, FileRecord]]()
        sql = f"SELECT {_COMMIT}, {_FILE} FROM commits JOIN changes ON id = commit_id WHERE time > ? AND NOT pending"
        for row in self._store.query(f"{sql} ORDER BY id DESC", time):
            record, file = _commit_record(row[:width]), _file_record(row[width:])
            found[file.path] = found[file.final_path] = record, file
        return found

    def revision(self, path: str, tag: str) -> tuple[bytes, str] | None:
        """The bytes and codec that the file had under that tag, if a commit recorded them."""
        sql = "SELECT iif(old_tag = ?2, old, new), codec FROM changes WHERE path = ?1 AND ?2 IN (old_tag, new_tag)"
        return next(iter(self._store.query(f"{sql} ORDER BY commit_id DESC LIMIT 1", os.fsencode(path), tag)), None)

    def __len__(self) -> int:
        return self._store.query("SELECT count(*) FROM commits")[0][0]

    def _records(self, condition: str, *values: object) -> list[CommitRecord]:
        return list(map(_commit_record, self._store.query(f"SELECT {_COMMIT} FROM commits WHERE {condition}", *values)))


def _as_row(change: Change) -> tuple[object, ...]:
    before, after = change.before, change.document
    return (
        os.fsencode(before.path),
        None if change.moved_to is None else os.fsencode(change.moved_to),
        kind_of(change),
        before.text and before.text.tag,
        after and after.tag,
        "utf-8" if change.in_buffer and before.codec != NOTEBOOK else before.codec,
        change.file_mode,
        change.in_buffer,
        json.dumps(change.line_map.regions),
        change.exact,
        change.new_mode,
        before.data,
        change.data,
    )


def _commit_record(row: Any) -> CommitRecord:
    return CommitRecord._make((*row[:-1], json.loads(row[-1])))


def _file_record(row: Any) -> FileRecord:
    position, path, moved_to, *middle, in_buffer, regions, exact, new_mode = row
    line_map = LineMap([Region(*region) for region in json.loads(regions)])
    paths = os.fsdecode(path), moved_to and os.fsdecode(moved_to)
    return FileRecord._make((position, *paths, *middle, bool(in_buffer), line_map, bool(exact), new_mode))
