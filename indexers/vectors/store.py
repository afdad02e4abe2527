"""The vectors' SQLite file. It is for one thread at a time."""

import os
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

DIGEST_BYTES = 8
# The vectors of so many earlier texts are kept, for a return to another branch.
_SPARE_TEXTS = 2000
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS texts (key TEXT UNIQUE, path BLOB, mean BLOB, digests BLOB, vectors BLOB);
CREATE INDEX IF NOT EXISTS by_path ON texts (path);
"""


class VectorStore:
    """For each text of a file: its chunks' vectors, their mean, and a digest of what the model was shown of each."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._connection = sqlite3.connect(path, check_same_thread=False)

    def prepare(self) -> None:
        self._connection.executescript(_SCHEMA)

    def close(self) -> None:
        self._connection.close()

    def delete(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                os.unlink(self._path + suffix)

    def means(self) -> dict[str, bytes]:
        return dict(self._connection.execute("SELECT key, mean FROM texts"))

    def vectors(self, key: str) -> bytes | None:
        found = self._connection.execute("SELECT vectors FROM texts WHERE key = ?", (key,)).fetchone()
        return found and found[0]

    def latest_of(self, path: str) -> Mapping[bytes, bytes]:
        """The vectors of the file's latest text, by digest. Most chunks of the next are the same."""
        sql = "SELECT digests, vectors FROM texts WHERE path = ? ORDER BY rowid DESC"
        digests, vectors = self._connection.execute(sql, (os.fsencode(path),)).fetchone() or (b"", b"")
        count = len(digests) // DIGEST_BYTES
        return dict(zip(_pieces(digests, count), _pieces(vectors, count), strict=True))

    def add(self, key: str, path: str, mean: bytes, digests: Sequence[bytes], vectors: Sequence[bytes]) -> None:
        row = key, os.fsencode(path), mean, b"".join(digests), b"".join(vectors)
        with self._connection:
            self._connection.execute("INSERT OR REPLACE INTO texts VALUES (?, ?, ?, ?, ?)", row)

    def drop_oldest(self, needed: Collection[str]) -> list[str]:
        """Returns their keys."""
        keys = (key for (key,) in self._connection.execute("SELECT key FROM texts ORDER BY rowid DESC"))
        dropped = [key for key in keys if key not in needed][_SPARE_TEXTS:]
        with self._connection:
            self._connection.executemany("DELETE FROM texts WHERE key = ?", ((key,) for key in dropped))
        return dropped


def _pieces(data: bytes, count: int) -> list[bytes]:
    size = len(data) // (count or 1)
    return [data[at * size : (at + 1) * size] for at in range(count)]
