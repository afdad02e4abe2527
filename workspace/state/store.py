"""The workspace's durable state: one SQLite file, which a standalone server may share with the daemon."""

import os
import sqlite3
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from ...base.errors import InvalidParams, Refusal
from ...base.waiting import wait_until
from .migrations import FORMAT, format_of, migrate


class Store:
    """A workspace's SQLite file.

    Each owner of tables declares them with `ensure`. Failures surface as `io` refusals.
    """

    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, "state.sqlite3")
        self.notice: str | None = None
        self._lock = threading.RLock()
        with self._reporting():
            try:
                self._connection = self._open()
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                    raise
                self._set_aside(error)
                self._connection = self._open()

    def ensure(self, schema: str) -> None:
        with self._lock, self._reporting():
            self._connection.executescript(schema)

    def query(self, sql: str, *values: object) -> Sequence[Any]:
        with self._lock, self._reporting():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Generator[sqlite3.Connection]:
        """Any transaction survives a crash of the process; a `durable` one also a loss of power."""
        with self._lock, self._reporting():
            self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield self._connection

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _open(self) -> sqlite3.Connection:
        # Never opened if it exists: to close any descriptor of it drops the locks of this process's other connections.
        with suppress(FileExistsError):
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        connection = sqlite3.connect(self.path, timeout=30, isolation_level=None, check_same_thread=False)
        try:
            self._refuse_newer(connection)
            _use_write_ahead_log(connection)
            connection.execute(f"PRAGMA journal_size_limit = {16 * 2**20}")
            connection.execute("PRAGMA secure_delete = OFF")
            # On macOS a plain sync stops at the drive's cache.
            connection.execute("PRAGMA fullfsync = ON")
            migrate(connection)
            self._refuse_newer(connection)
            connection.execute("PRAGMA foreign_keys = ON")
        except BaseException:
            connection.close()
            raise
        return connection

    def _refuse_newer(self, connection: sqlite3.Connection) -> None:
        if (found := format_of(connection)) > FORMAT:
            raise Refusal(
                "blocked",
                f"{self.path} has format {found}, and this Pillion knows only up to {FORMAT}. "
                "It was left as it is. Upgrade Pillion.",
            )

    def _set_aside(self, error: sqlite3.Error) -> None:
        kept = f"{self.path}.damaged-{time.time_ns()}"
        for suffix in ("", "-wal", "-shm"):
            if os.path.exists(self.path + suffix):
                os.rename(self.path + suffix, kept + suffix)
        self.notice = f"The state file was damaged ({error}) and is kept as {kept}. History starts afresh."

    @contextmanager
    def _reporting(self) -> Generator[None]:
        try:
            yield
        except UnicodeEncodeError:
            raise InvalidParams("a text holds a lone surrogate, which cannot be stored or looked up") from None
        except OverflowError:
            raise InvalidParams("a number is too large") from None
        except sqlite3.Error as error:
            raise Refusal("io", f"Cannot use Pillion's state file {self.path}: {error}.") from error


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for its lock here, and two servers may start at once."""

    def switch() -> bool:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            return False
        return True

    if not wait_until(switch, 10):
        raise sqlite3.OperationalError("database is locked")
