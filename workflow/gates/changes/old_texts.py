"""The bytes that files had at a baseline. Git has most of them, and the rest are copied in time."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from ....base.errors import Refusal
from ....base.system.files import DiskFile, read_file
from ....base.vcs.git import run_git
from ....workspace.state.store import Store
from ...checks.contents import Contents
from ...checks.listing import blob_id, digest_of, staged_ids

_MAX_FILE_BYTES = 2**20
_MAX_FILES_AT_ONCE = 5000
_MAX_BYTES_AT_ONCE = 16 * 2**20
_MAX_BYTES = 64 * 2**20
_SCHEMA = """
CREATE TABLE IF NOT EXISTS old_texts (id BLOB PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS old_text_uses (id BLOB PRIMARY KEY, used REAL NOT NULL, size INTEGER NOT NULL);
"""


class OldTexts:
    """Files' earlier bytes by digest, from git or from copies in the store."""

    def __init__(self, contents: Contents, store: Store) -> None:
        store.ensure(_SCHEMA)
        self._contents = contents
        self._store = store

    def keep_present(self) -> None:
        """As of the last look."""
        in_git = staged_ids(self._contents.root)
        wanted = {blob_id(digest): path for path, digest in self._contents.digests() if blob_id(digest) not in in_git}
        kept = {each for (each,) in self._store.query("SELECT id FROM old_text_uses")}
        copies = self._copies([os.fsdecode(path) for each, path in wanted.items() if each not in kept])
        self._keep({blob_id(digest_of(file.data, 0)): file.data for file in copies.values()}, kept & wanted.keys())

    def keep_unchanged(self, paths: list[str], since: float) -> dict[str, bytes]:
        """Those of these files that have not changed since then, as far as there is room. Gives their digests."""
        copies = {path: file.data for path, file in self._copies(paths).items() if file.status.st_ctime < since}
        digests = {path: digest_of(data, 0) for path, data in copies.items()}
        self._keep({blob_id(digests[path]): data for path, data in copies.items()}, ())
        return digests

    def _keep(self, copies: dict[bytes, bytes], still_used: Iterable[bytes]) -> None:
        now = time.time()
        with self._store.transaction() as database:
            uses = ((now, each) for each in still_used)
            database.executemany("UPDATE old_text_uses SET used = ? WHERE id = ?", uses)
            database.executemany("INSERT OR IGNORE INTO old_texts VALUES (?, ?)", copies.items())
            sizes = ((each, now, len(data) + 100) for each, data in copies.items())
            database.executemany("INSERT OR REPLACE INTO old_text_uses VALUES (?, ?, ?)", sizes)
            excess = database.execute(
                "DELETE FROM old_text_uses WHERE id IN (SELECT id FROM (SELECT id, sum(size) OVER"
                " (ORDER BY used DESC, id) AS total FROM old_text_uses) WHERE total > ?) RETURNING id",
                (_MAX_BYTES,),
            ).fetchall()
            database.executemany("DELETE FROM old_texts WHERE id = ?", excess)

    def get(self, digest: bytes) -> bytes | None:
        if rows := self._store.query("SELECT data FROM old_texts WHERE id = ?", blob_id(digest)):
            return rows[0][0]
        try:
            return run_git(self._contents.root, "cat-file", "blob", blob_id(digest).hex())
        except Refusal:
            return None

    def _copies(self, paths: list[str]) -> dict[str, DiskFile]:
        """Where there are too many, those changed last are the likeliest to change again."""
        small: list[tuple[float, str]] = []
        for path in paths:
            absolute = os.path.join(self._contents.root, path)
            with suppress(OSError):
                if (status := os.lstat(absolute)).st_size <= _MAX_FILE_BYTES and not os.path.islink(absolute):
                    small.append((status.st_mtime, path))
        copies: dict[str, DiskFile] = {}
        room = _MAX_BYTES_AT_ONCE
        for _, path in sorted(small, reverse=True)[:_MAX_FILES_AT_ONCE]:
            with suppress(Refusal):
                if room > 0 and (file := read_file(os.path.join(self._contents.root, path), path)):
                    copies[path] = file
                    room -= len(file.data)
        return copies
