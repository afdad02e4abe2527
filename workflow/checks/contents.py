"""The fingerprint of a workspace: a digest of each file, and what they were at each earlier version.

A version is a number that goes up whenever a look at the disk finds something touched. Only files whose stamp
has changed, or could hide a write, are hashed again. Several processes may share the record.
"""

import os
import stat
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from ...base.kernel.stamps import IS_HARD_LINKED, IS_LISTED, is_unsettled, stamp_of, stamps_and_states
from ...base.system.watching.memory_maps import devices_in_memory, mapped_files
from ...workspace.state.store import Store
from .listing import digest_on_disk, unignored

_MAX_HISTORY = 300_000
_FILES_PER_BATCH = 256
_SCHEMA = """
CREATE TABLE IF NOT EXISTS content (path BLOB PRIMARY KEY, stamp INTEGER NOT NULL, digest BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS content_history (version INTEGER NOT NULL, path BLOB NOT NULL, digest BLOB);
CREATE INDEX IF NOT EXISTS content_history_by_version ON content_history (version);
CREATE TABLE IF NOT EXISTS content_versions (oldest INTEGER NOT NULL, latest INTEGER NOT NULL);
INSERT INTO content_versions SELECT 1, 0 WHERE NOT EXISTS (SELECT * FROM content_versions);
"""


class FileTouch(NamedTuple):
    """A touched file's digest then and now.

    None where it did not exist. They are equal if it was rewritten as it was.
    """

    then: bytes | None
    now: bytes | None


class Contents:
    """The stored digests of one folder's files, and their history by version."""

    def __init__(self, root: str, store: Store) -> None:
        store.ensure(_SCHEMA)
        self.root = root
        self._store = store
        self._lock = threading.Lock()
        self._version = -1
        # A stamp that cannot be relied on is kept inverted, so that it matches no file.
        self._stamps: dict[str, int] = {}

    @property
    def version(self) -> int:
        """As of the last look."""
        return self._version

    def look(self, check_cancelled: Callable[[], None]) -> int:
        """Bring the record up to date with the disk, and give its version."""
        while not self._lock.acquire(timeout=0.05):
            check_cancelled()
        try:
            while not self._try_to_look(check_cancelled):
                pass
            return self._version
        finally:
            self._lock.release()

    def touched_since(self, version: int) -> dict[str, FileTouch] | None:
        """As of the last look. None if that version is too old to be remembered."""
        rows = self._store.query(
            "SELECT path, earlier.digest, content.digest FROM"
            " (SELECT path, digest, min(version) FROM content_history WHERE version > ? GROUP BY path) AS earlier"
            " LEFT JOIN content USING (path) ORDER BY path",
            version,
        )
        ((oldest, latest),) = self._store.query("SELECT oldest, latest FROM content_versions")
        return {os.fsdecode(path): FileTouch(*both) for path, *both in rows} if oldest <= version <= latest else None

    def changed_since(self, version: int) -> dict[str, FileTouch] | None:
        touched = self.touched_since(version)
        return touched and {path: touch for path, touch in touched.items() if touch.then != touch.now}

    def digest(self, path: str) -> bytes | None:
        rows = self._store.query("SELECT digest FROM content WHERE path = ?", os.fsencode(path))
        return rows[0][0] if rows else None

    def digests(self) -> Iterable[tuple[bytes, bytes]]:
        """Every file's path and digest."""
        return self._store.query("SELECT path, digest FROM content")

    def _try_to_look(self, check_cancelled: Callable[[], None]) -> bool:
        """False if another process got there first."""
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            listing = threads.submit(unignored, self.root)
            self._load()
            # While git lists the files, those that it listed last time are looked at.
            in_memory = devices_in_memory(self.root)
            found, folders = _stamps(self.root, self._stamps, {}, in_memory)
            found, folders = _stamps(self.root, listing.result(), found, in_memory)
            while folders:
                inner, deeper = _stamps(self.root, unignored(self.root, f"{folders.pop()}/"), {}, in_memory)
                found, folders = found | inner, folders + deeper
            known = self._stamps
            doubtful = [path for path, stamp in found.items() if stamp < 0 or known.get(path) != stamp]
            # Between the stamps and the digests: a map that is opened later changes the stamp when it is first
            # written, and one that is closed by now has its writes in the digest.
            found |= {path: ~_plain(found[path]) for path in _mapped(self.root, doubtful)}

            def digests(start: int) -> list[bytes]:
                check_cancelled()
                paths = doubtful[start : start + _FILES_PER_BATCH]
                return [digest_on_disk(f"{self.root}/{path}", _plain(found[path])) for path in paths]

            batches = threads.map(digests, range(0, len(doubtful), _FILES_PER_BATCH))
            fresh = dict(zip(doubtful, (digest for batch in batches for digest in batch), strict=True))
        return self._record(found, fresh, known.keys() - found.keys())

    def _load(self) -> None:
        ((version,),) = self._store.query("SELECT latest FROM content_versions")
        if version != self._version:
            rows = self._store.query("SELECT path, stamp FROM content")
            self._version, self._stamps = version, {os.fsdecode(path): stamp for path, stamp in rows}

    def _record(self, found: dict[str, int], fresh: dict[str, bytes], gone: set[str]) -> bool:
        if self._version and not fresh and not gone:
            return True
        touched = [
            path
            for path, digest in fresh.items()
            if (known := self._stamps.get(path)) is None
            or _plain(known) != _plain(found[path])
            or digest != self.digest(path)
        ]
        version = self._version + 1 if touched or gone or not self._version else self._version
        with self._store.transaction() as database:
            if database.execute("SELECT latest FROM content_versions").fetchone() != (self._version,):
                return False
            database.executemany(
                "INSERT INTO content_history VALUES (?1, ?2, (SELECT digest FROM content WHERE path = ?2))",
                ((version, os.fsencode(path)) for path in ((*touched, *gone) if self._version else ())),
            )
            database.executemany("DELETE FROM content WHERE path = ?", ((os.fsencode(path),) for path in gone))
            rows = ((os.fsencode(path), found[path], digest) for path, digest in fresh.items())
            database.executemany("INSERT OR REPLACE INTO content VALUES (?, ?, ?)", rows)
            sql = "SELECT version FROM content_history WHERE rowid = (SELECT max(rowid) FROM content_history) - ?"
            (oldest,) = database.execute(sql, (_MAX_HISTORY,)).fetchone() or (1,)
            database.execute("DELETE FROM content_history WHERE version <= ?", (oldest,))
            database.execute("UPDATE content_versions SET oldest = max(oldest, ?), latest = ?", (oldest, version))
        self._version, self._stamps = version, found
        return True


def _plain(stamp: int) -> int:
    return ~stamp if stamp < 0 else stamp


def _mapped(root: str, paths: list[str]) -> Iterator[str]:
    """Those that some process may write through a memory map. By inode, as it may know the file by another name."""
    if not paths:
        return
    inodes = set(mapped_files().values())
    if not inodes:
        return
    for path in paths:
        with suppress(OSError):
            if os.lstat(f"{root}/{path}").st_ino in inodes:
                yield path


def _stamps(
    root: str, paths: Collection[str], taken: dict[str, int], in_memory: set[int]
) -> tuple[dict[str, int], list[str]]:
    """The stamps of those that are files, and those that are folders with files of their own."""
    stamps = {path: taken[path] for path in paths if path in taken}
    folders: list[str] = []
    waiting = [path for path in paths if path not in taken]
    for path, stamp, state in zip(waiting, *stamps_and_states(root, waiting), strict=True):
        if state & ~IS_HARD_LINKED == IS_LISTED and not in_memory:
            stamps[path] = stamp
            continue
        try:
            status = os.lstat(f"{root}/{path}")
        except OSError:
            continue
        if stat.S_ISDIR(status.st_mode):
            if os.path.lexists(f"{root}/{path}/.git"):
                folders.append(path)
        else:
            is_reliable = not is_unsettled(status) and status.st_dev not in in_memory
            stamps[path] = stamp_of(status) if is_reliable else ~stamp_of(status)
    return stamps, folders
