"""The trust boundary: which of the things that a repository supplies a person has agreed to.

Whatever can run a repository's code, download at its bidding or loosen the user's settings is described as a `Supplied`
and passes `Trust.covers`. Only the `pillion trust` command grants. A repository's worktrees share the record.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.file_names import escaped
from ...base.system.files import signature
from ...base.vcs.worktrees import repository_of
from .folders import state_folder_of
from .identity import mark_for_trust
from .search_path import folders_on_path, path_outside, place_in_workspace
from .store import Store

_SCHEMA = "CREATE TABLE IF NOT EXISTS trusted (label BLOB NOT NULL, digest TEXT NOT NULL, UNIQUE (label, digest));"
_MAX_RECORDS = 2000
_MAX_SCRIPT_BYTES = 2**16


class Supplied(NamedTuple):
    """Something of a repository's that is used only with a person's trust.

    `label` is what the person is shown. Trust lapses when it changes, or any of `files`, which are paths.
    """

    label: str
    files: tuple[str, ...] = ()


class Trust:
    """The record of what a person has agreed to in one repository."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._repository = repository_of(root)
        self._folder = state_folder_of(self._repository)
        self._store = Store(self._folder.path)
        self._store.ensure(_SCHEMA)

    def covers(self, supplied: Supplied) -> bool:
        rows = self._store.query("SELECT digest FROM trusted WHERE label = ?", os.fsencode(supplied.label))
        if not rows or (self.digest(supplied),) not in rows:
            return False
        # Another repository may have taken this one's place since the record was opened.
        return not self._folder.has_lost(self._repository)

    def require(self, everything: Iterable[Supplied], consequence: str) -> None:
        """Refuses unless all of it is trusted."""
        if untrusted := [each for each in everything if not self.covers(each)]:
            raise Refusal("untrusted", f"{consequence} {trust_notice(untrusted)}")

    def program_folders(self, environment: Mapping[str, str]) -> dict[str, Supplied]:
        """The workspace's own folders on that PATH."""
        places = {folder: self._place_of(folder) for folder in folders_on_path(environment)}
        return {folder: Supplied(f"the programs in {place}, on PATH") for folder, place in places.items() if place}

    def program(self, absolute: str) -> Supplied | None:
        """What trust must cover for that program to run, if the workspace supplies it."""
        if (place := self._place_of(os.path.dirname(absolute))) is None:
            return None
        return Supplied(os.path.normpath(os.path.join(place, os.path.basename(absolute))), (absolute,))

    def safe_environment(self, environment: Mapping[str, str]) -> dict[str, str]:
        """For a program that Pillion starts unasked: its PATH has no folder of the workspace that is not trusted."""
        trusted = [folder for folder, each in self.program_folders(environment).items() if self.covers(each)]
        return {**environment, "PATH": path_outside(self._root, environment, trusted)}

    def digest(self, supplied: Supplied) -> str:
        files = [os.path.join(self._root, path) for path in supplied.files]
        digests = [_content_digest((self._root, self._repository), file, signature(file)) for file in files]
        return json.dumps(digests) + mark_for_trust(self._repository)

    def grant(self, digests: Iterable[tuple[Supplied, str]]) -> None:
        """The digests are those taken before the person was asked."""
        with self._store.transaction(durable=True) as database:
            rows = [(os.fsencode(supplied.label), digest) for supplied, digest in digests]
            database.executemany("INSERT OR REPLACE INTO trusted VALUES (?, ?)", rows)
            database.execute("DELETE FROM trusted WHERE rowid <= (SELECT max(rowid) FROM trusted) - ?", [_MAX_RECORDS])

    def revoke(self) -> int:
        with self._store.transaction(durable=True) as database:
            return database.execute("DELETE FROM trusted").rowcount

    def close(self) -> None:
        self._store.close()

    def _place_of(self, folder: str) -> str | None:
        return place_in_workspace(self._root, folder) or place_in_workspace(self._repository, folder)


def trust_notice(untrusted: Iterable[Supplied]) -> str:
    labels = "; ".join(escaped(supplied.label) for supplied in dict.fromkeys(untrusted))
    return f"What the workspace supplies is not used until a person runs `pillion trust`: {labels}"


@lru_cache(maxsize=256)
def _content_digest(roots: tuple[str, str], file: str, _signature: object) -> str | None:
    with suppress(OSError):
        if os.path.isfile(file):
            with open(file, "rb") as opened:
                if os.path.getsize(file) > _MAX_SCRIPT_BYTES:
                    return hashlib.file_digest(opened, "sha256").hexdigest()
                # A launcher script names its own worktree, and is otherwise the same in each.
                script = opened.read()
                for root in roots:
                    script = script.replace(os.fsencode(root), b"\0")
                return hashlib.sha256(script).hexdigest()
    return None
