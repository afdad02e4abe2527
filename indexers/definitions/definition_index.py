"""Keeping an entry for each listed file. Nothing is opened, started or read before the first call of `want`.

A text that is not a listed file, such as an editor's unsaved one, is a guest. It has an entry beside the file's own.
"""

import hashlib
import logging
import marshal
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ...base.errors import Cancelled
from ...base.kernel.stamps import SIZE_MASK
from ...base.system.locks import FileLock, try_lock
from ...base.system.resources import return_free_memory, usable_cores
from ...base.system.workers.pool import WorkerPool
from ...base.system.workers.worker import WorkerFailed
from ...workspace.settings.files import Settings
from ..files.file_list import FileEvent, FileList
from ..languages.registry import Grammars
from ..syntax.parsers import MAX_TEXT_BYTES, SETUP
from . import extraction
from .backlog import Backlog
from .database import DAMAGE, Database, Row
from .entry import Entry
from .extraction import FileToRead, entry_without_text, read_entries
from .roles import ROLES, Role, role_of

_FORMAT = 2
# No path holds this.
GUEST = "\0"
_SETUP = SETUP._replace(niceness=5, modules=("tree_sitter", extraction.__name__))
_MAX_WORKERS, _IDLE_SECONDS = 4, 60
_RETRY_SECONDS = 60
_MERGE_AFTER_FILES = 200
_LARGE_BYTES = 2**18


class IndexedFile(NamedTuple):
    """A file with an entry."""

    id: int
    path: str
    role: Role
    row: Row


class Guest(NamedTuple):
    """One version of a text that is not a listed file. Without `text` it is read from the disk."""

    version: object
    size: int
    text: bytes | None = None
    codec: str | None = None


class Rebuilding(Exception):
    """The index turned out to be damaged, and has been begun again."""


class DefinitionIndex:
    """The database, and the threads and workers that keep it current."""

    def __init__(
        self,
        files: FileList,
        folder: str,
        settings: Callable[[], Settings],
        grammars: Callable[[], Grammars],
        release: str,
    ) -> None:
        self.root = files.root
        self.backlog = Backlog(self.size_of)
        self.workers = WorkerPool(
            files.root, _SETUP, max_workers=min(usable_cores(), _MAX_WORKERS), idle_seconds=_IDLE_SECONDS
        )
        # By path, or for a guest by `GUEST` and its path. They change only while nobody is `reading`.
        self.files: dict[str, IndexedFile] = {}
        # Goes up by one for each entry that is stored or removed.
        self.changes = 0
        self.problem: str | None = None
        self._list, self._folder, self._release = files, folder, release
        self._settings, self._grammars = settings, grammars
        self._lock = threading.RLock()
        self._database: Database | None = None
        self._file_lock: FileLock | None = None
        self._made_for: tuple[Grammars, Mapping[str, str]] | None = None
        self._guests: dict[str, Guest] = {}
        self._threads: list[threading.Thread] = []
        self._merged_at = 0
        self._retry_at = 0.0

    @property
    def is_wanted(self) -> bool:
        return bool(self._threads)

    @property
    def size(self) -> int:
        return database.size if (database := self._database) else 0

    def want(self) -> None:
        """The file list must be ready. It returns once the stored entries are known, and the others are due."""
        with self._lock:
            if not self._threads:
                self._list.listeners.append(self._on_file_events)
                for _ in range(self.workers.max_workers):
                    self._threads.append(threading.Thread(target=self._work, name="definitions", daemon=True))
                    self._threads[-1].start()
            made_for = self._grammars(), self._settings().encoding
            if made_for != self._made_for or (self.problem and time.monotonic() > self._retry_at):
                self._made_for = made_for
                self._open()

    def invite(self, guests: Mapping[str, Guest]) -> None:
        with self._lock:
            known = self._guests
            new = {
                GUEST + path: each for path, each in guests.items() if known.get(GUEST + path, (None,))[0] != each[0]
            }
            if new:
                known |= new
                self.backlog.add(new)

    def holds(self, file: IndexedFile) -> bool:
        return file in (self.files.get(file.path), self.files.get(GUEST + file.path))

    def size_of(self, name: str) -> int:
        """The bytes that have to be parsed."""
        size = guest.size if (guest := self._guests.get(name)) else (self._list.tree.stamp(name) or 0) & SIZE_MASK
        return size if size <= MAX_TEXT_BYTES else 0

    @contextmanager
    def reading(self) -> Generator[Database | None]:
        """Nothing is stored meanwhile. There is no database while there is a `problem`."""
        with self._lock:
            try:
                yield self._database
            except DAMAGE as error:
                self._fail(error)
                raise Rebuilding from None

    def close(self) -> None:
        self.backlog.close()
        self.workers.close()
        for thread in self._threads:
            thread.join()
        with self._lock:
            if self._database:
                self._database.close()
            if self._file_lock:
                self._file_lock.release()
            self._database = self._file_lock = None

    def _on_file_events(self, events: Sequence[FileEvent]) -> None:
        self.backlog.add(event.path for event in events)

    def _open(self, is_second_try: bool = False) -> None:
        grammars = self._grammars()
        label = repr((_FORMAT, self._release, marshal.version, self._settings().encoding, grammars.by_name))
        with self._list.lock:
            stamps = self._list.tree.stamps()
        self.files, self._guests, self.problem = {}, {}, None
        try:
            if self._database:
                self._database.close()
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            # A second server on the workspace keeps an index of its own, which ends with it.
            self._file_lock = self._file_lock or try_lock(os.path.join(self._folder, "definitions.lock"))
            path = os.path.join(self._folder, "definitions.sqlite") if self._file_lock else ""
            self._database = Database(path, hashlib.sha256(label.encode()).hexdigest())
            rows = self._database.load()
        except (OSError, sqlite3.Error, TypeError, UnicodeDecodeError) as error:
            self._fail(error, is_second_try)
            return
        self.files = {name: _indexed(name, row, grammars) for name, row in rows.items()}
        self.changes += len(rows)
        self._merged_at = self.changes
        due = [name for name, stamp in stamps.items() if name not in rows or rows[name].stamp != stamp]
        due.sort(key=lambda name: (self.size_of(name) > _LARGE_BYTES, ROLES.index(role_of(name, grammars)), name))
        self.backlog.add([*due, *(name for name in rows if name not in stamps)], since_ever=True)
        self.backlog.pause(False)

    def _fail(self, error: Exception, is_second_try: bool = False) -> None:
        """Whatever went wrong, the index is only a cache. It is begun again, unless the disk is what fails."""
        logging.warning("The definition index failed: %s", error)
        if self._database:
            with suppress(OSError, sqlite3.Error):
                self._database.delete()
        self._database, self.files = None, {}
        if is_second_try or getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR_WRITE")):
            self.problem = f"The definition index cannot be written in {self._folder} ({error})."
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            self.backlog.pause(True)
        else:
            self._open(is_second_try=True)

    def _work(self) -> None:
        with suppress(Cancelled):
            while True:
                try:
                    self._read_batch(self.backlog.take())
                    self._tidy()
                except Cancelled:
                    raise
                except Exception as error:  # If the thread ended, its files would be pending for ever.
                    with self._lock:
                        self._fail(error, is_second_try=True)

    def _read_batch(self, batch: Sequence[str]) -> None:
        is_stored = False
        try:
            with self._lock:
                database = self._database
            is_stored = self._store(database, batch, self._entries(batch))
        finally:
            self.backlog.finish(batch, is_stored=is_stored)

    def _entries(self, batch: Sequence[str]) -> dict[str, Entry]:
        settings, jobs = self._settings(), dict[str, FileToRead]()
        for name in batch:
            path, guest = name.removeprefix(GUEST), self._guests.get(name)
            if guest or self._list.tree.stamp(name) is not None:
                jobs[name] = FileToRead(path, (guest and guest.codec) or settings.codec_for(path), guest and guest.text)
        entries = self._read(list(jobs.values())) if jobs else []
        return {name: entry for name, entry in zip(jobs, entries, strict=True) if entry}

    def _read(self, jobs: list[FileToRead], tries: int = 3) -> list[Entry | None]:
        """A file that ends its worker is found by trying each alone, and is then read for its words only."""
        try:
            with self.workers.borrowed(self._raise_if_closed) as worker:
                return worker.call(read_entries, (self._list.root, self._grammars(), jobs), self._raise_if_closed)
        except WorkerFailed as failure:
            self._raise_if_closed()
            if failure.cause == "outside" and tries > 1:
                return self._read(jobs, tries - 1)
        except Cancelled:
            raise
        except Exception:
            logging.exception("A parser failed")
        if len(jobs) > 1:
            return [entry for job in jobs for entry in self._read([job])]
        if jobs[0].parses:
            return self._read([jobs[0]._replace(parses=False)])
        return [entry_without_text(jobs[0].path, 0, "unparsed")]

    def _store(self, database: Database | None, batch: Sequence[str], entries: Mapping[str, Entry]) -> bool:
        with suppress(Rebuilding), self.reading() as current:
            if current is None or current is not database:
                return False
            rows = current.write((self.files.pop(name).row for name in batch if name in self.files), entries)
            self.files |= {name: _indexed(name, row, self._grammars()) for name, row in rows.items()}
            self.changes += len(batch)
            return True
        return False

    def _tidy(self) -> None:
        """After a large build. Queries get their turn between the steps."""
        while not self.backlog and self.changes - self._merged_at > max(_MERGE_AFTER_FILES, len(self.files) // 4):
            self._raise_if_closed()
            with suppress(Rebuilding), self.reading() as database:
                if not (database and database.merge_some()):
                    self._merged_at = self.changes
                    self.workers.release()
                    return_free_memory()
            time.sleep(0)

    def _raise_if_closed(self) -> None:
        if self.workers.is_closed:
            raise Cancelled


def _indexed(name: str, row: Row, grammars: Grammars) -> IndexedFile:
    path = name.removeprefix(GUEST)
    return IndexedFile(row.id, path, role_of(path, grammars), row)
