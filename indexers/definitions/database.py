"""The index's SQLite file. It is for one thread at a time."""

import heapq
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from ..content.text import Skip
from .entry import Entry, unpacked
from .tokens import SIGNS, SLOT_BITS

# What a damaged file can make a read raise.
DAMAGE = sqlite3.DatabaseError, zlib.error
_SCHEMA = f"""
CREATE TABLE label (label TEXT);
CREATE TABLE files (id INTEGER PRIMARY KEY, name BLOB, stamp, tag, lines, problem, has_errors, main_keys);
CREATE TABLE keys (id INTEGER PRIMARY KEY, keys TEXT);
CREATE TABLE contents (id INTEGER PRIMARY KEY, words BLOB, outline BLOB, uses BLOB, slots BLOB);
CREATE VIRTUAL TABLE tokens USING fts5(
    slot, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '{SIGNS}'"
);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(tokens, row);
"""
_MERGED_PAGES = 300


class Row(NamedTuple):
    """What is kept in memory of a stored file."""

    id: int
    stamp: int
    tag: str
    lines: int
    problem: Skip | None
    has_errors: bool


class Database:
    """The stored entries. `path` may be empty, for a file that lasts only while it is open."""

    def __init__(self, path: str, label: str) -> None:
        """What was stored under another label is dropped."""
        self._path = path
        self._connection = self._connect()
        try:
            is_usable = self._connection.execute("SELECT label FROM label").fetchall() == [(label,)]
        except (sqlite3.DatabaseError, UnicodeDecodeError):  # The error's own text may quote the damaged bytes.
            is_usable = False
        if not is_usable:
            self.delete()
            self._connection = self._connect()
            self._connection.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {_SCHEMA}")
            with self._connection:
                self._connection.execute("INSERT INTO label VALUES (?)", (label,))
        self._connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8000")
        # A question's time and memory go by the highest id, so ids are used again. This is a heap.
        self._free_ids: list[int] = []

    @property
    def size(self) -> int:
        with suppress(OSError):
            return os.path.getsize(self._path)
        return 0

    def close(self) -> None:
        self._connection.close()

    def delete(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm") if self._path else ():
            with suppress(FileNotFoundError):
                os.unlink(self._path + suffix)

    def load(self) -> dict[str, Row]:
        """What is stored, by name."""
        found = self._connection.execute("SELECT name, id, stamp, tag, lines, problem, has_errors FROM files")
        rows = {os.fsdecode(name): Row(*fields) for name, *fields in found}
        taken = {row.id for row in rows.values()}
        self._free_ids = [number for number in range(1, max(taken, default=0)) if number not in taken]
        return rows

    def write(self, old: Iterable[Row], new: Mapping[str, Entry]) -> dict[str, Row]:
        """In one transaction."""
        with self._connection:
            # FTS5 writes out what it has gathered whenever a row's number is lower than the last.
            for row in sorted(old):
                self._remove(row.id)
            return {name: self._add(name, entry) for name, entry in new.items()}

    def merge_some(self) -> bool:
        """One step towards a single list for each token, which is the quickest to read. False if it was the last."""
        before = self._connection.total_changes
        with self._connection:
            self._connection.execute("INSERT INTO tokens (tokens, rank) VALUES ('merge', ?)", (-_MERGED_PAGES,))
        return self._connection.total_changes - before > 1

    def rows_with(self, token: str, *, as_prefix: bool = False) -> str:
        """Their numbers, between commas. That is far quicker to fetch than a tuple for each."""
        sql = "SELECT group_concat(rowid) FROM tokens WHERE tokens MATCH ?"
        quoted = token.replace('"', "")
        return self._connection.execute(sql, (f'"{quoted}"{"*" if as_prefix else ""}',)).fetchone()[0] or ""

    def part(self, file: int, column: Literal["words", "outline", "uses", "slots"]) -> bytes:
        found = self._connection.execute(f"SELECT {column} FROM contents WHERE id = ?", (file,)).fetchone()
        if not found or not isinstance(found[0], bytes):
            raise sqlite3.DatabaseError("an entry is missing")
        return found[0]

    def token_counts(self, sign: str, at_least: int) -> Iterator[tuple[str, int]]:
        """How many rows hold each token that starts with the sign."""
        sql = "SELECT term, doc FROM vocabulary WHERE term >= ? AND term < ? AND doc >= ?"
        return self._connection.execute(sql, (sign, chr(ord(sign) + 1), at_least))

    def main_keys(self, files: Iterable[int]) -> Iterator[tuple[int, str]]:
        sql = "SELECT id, main_keys FROM files WHERE id IN (SELECT value FROM json_each(?))"
        return self._connection.execute(sql, (str(list(files)),))

    def files_with_key_part(self, part: str) -> list[int]:
        return [file for (file,) in self._connection.execute("SELECT id FROM keys WHERE instr(keys, ?)", (part,))]

    def all_keys(self) -> Iterator[tuple[int, str]]:
        return self._connection.execute("SELECT id, keys FROM keys WHERE keys != ''")

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, check_same_thread=False)

    def _add(self, name: str, entry: Entry) -> Row:
        run = self._connection.execute
        summary = entry.stamp, entry.tag, entry.lines, entry.problem, entry.has_errors
        free_id = heapq.heappop(self._free_ids) if self._free_ids else None
        sql = "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        file = run(sql, (free_id, os.fsencode(name), *summary, entry.main_keys)).lastrowid or 0
        run("INSERT INTO keys VALUES (?, ?)", (file, entry.keys))
        run("INSERT INTO contents VALUES (?, ?, ?, ?, ?)", (file, entry.words, entry.outline, entry.uses, entry.slots))
        self._connection.executemany("INSERT INTO tokens (rowid, slot) VALUES (?, ?)", _slot_rows(file, entry.slots))
        return Row(file, *summary)

    def _remove(self, file: int) -> None:
        """A table that keeps no text must be told what each row held."""
        rows = _slot_rows(file, self.part(file, "slots"))
        self._connection.executemany("INSERT INTO tokens (tokens, rowid, slot) VALUES ('delete', ?, ?)", rows)
        for table in ("files", "keys", "contents"):
            self._connection.execute(f"DELETE FROM {table} WHERE id = ?", (file,))
        heapq.heappush(self._free_ids, file)


def _slot_rows(file: int, slots: bytes) -> list[tuple[int, str]]:
    return [(file << SLOT_BITS | slot, text) for slot, text in enumerate(unpacked(slots)) if text]
