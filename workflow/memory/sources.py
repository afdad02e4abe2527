"""Outside projects and pages that a repository follows. Nothing is fetched unless a caller asks."""

import time
from typing import NamedTuple

from ...base.errors import InvalidParams, Refusal
from ...base.vcs.remote import revision_at
from ...workspace.call import Call
from ...workspace.state.store import Store
from ..stored_text import storable
from .source_address import address_of

MAX_SOURCES = 500
_DUE_SECONDS = 7 * 24 * 3600
_MAX_NAME_CHARACTERS = 200
_SCHEMA = """
CREATE TABLE IF NOT EXISTS sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL,
    kind TEXT NOT NULL,
    ref TEXT NOT NULL,
    note TEXT,
    added REAL NOT NULL,
    status TEXT NOT NULL DEFAULT 'candidate',
    checked REAL,
    baseline TEXT,
    revision TEXT,
    problem TEXT,
    UNIQUE (url, ref)
);
"""


class FollowedSource(NamedTuple):
    """An outside repository or page that is followed.

    `baseline` is the revision at the first check or the last decision. `problem` is why the last check failed.
    """

    id: int
    url: str
    kind: str
    ref: str
    note: str | None
    added: float
    status: str
    checked: float | None
    baseline: str | None
    revision: str | None
    problem: str | None

    @property
    def is_due(self) -> bool:
        return self.status != "rejected" and time.time() >= (self.checked or self.added) + _DUE_SECONDS

    @property
    def has_changed(self) -> bool:
        return self.status != "rejected" and self.revision != self.baseline


class SourceRegistry:
    """The stored sources of a repository."""

    def __init__(self, store: Store) -> None:
        store.ensure(_SCHEMA)
        self._store = store

    def all(self) -> list[FollowedSource]:
        return [FollowedSource(*row) for row in self._store.query("SELECT * FROM sources ORDER BY id")]

    def find(self, number: int) -> FollowedSource:
        if source := next((each for each in self.all() if each.id == number), None):
            return source
        raise _unknown(number)

    def add(self, call: Call, url: str, kind: str | None, ref: str | None, note: str | None) -> FollowedSource:
        """One that is there already keeps its id, status and baseline."""
        url, is_git = address_of(call, url)
        if ref is not None and kind == "page":
            raise InvalidParams("`ref` is for a git source")
        usual = "git" if is_git or ref is not None else "page"
        ref = "HEAD" if ref is None else storable(ref, "ref", _MAX_NAME_CHARACTERS)
        with self._store.transaction(durable=True) as database:
            sql = (
                "INSERT INTO sources (url, kind, ref, note, added) VALUES (?1, coalesce(?2, ?3), ?4, ?5, ?6)"
                " ON CONFLICT DO UPDATE SET kind = coalesce(?2, kind), note = coalesce(?5, note) RETURNING *"
            )
            source = FollowedSource(
                *database.execute(sql, (url, kind, usual, ref, _note(note), time.time())).fetchone()
            )
            if database.execute("SELECT count(*) FROM sources").fetchone()[0] > MAX_SOURCES:
                raise Refusal("limit", f"There are {MAX_SOURCES} sources. `remove` some.")
        return source

    def decide(self, number: int, status: str, note: str | None) -> FollowedSource:
        """A decision is about the revision last seen, which so stops being a change."""
        sql = "UPDATE sources SET status = ?, note = coalesce(?, note), baseline = revision"
        return self._change(number, sql, status, _note(note))

    def remove(self, number: int) -> FollowedSource:
        return self._change(number, "DELETE FROM sources")

    def check(self, call: Call, source: FollowedSource, revision: str | None) -> FollowedSource:
        """For a page, the caller has looked, and `revision` is what it saw. A failed check leaves a source due."""
        if source.kind == "git":
            if revision is not None:
                raise InvalidParams(f"`revision` is for a page. Git tells that of source {source.id}")
            try:
                revision = revision_at(source.url, source.ref, call.safe_environment, call.check_cancelled)
            except Refusal as refusal:
                return self._change(source.id, "UPDATE sources SET problem = ?", refusal.message)
        elif revision is None:
            raise InvalidParams("Pillion fetches no pages. Read it, and pass its version or date as `revision`")
        revision = storable(revision, "revision", _MAX_NAME_CHARACTERS)
        sql = "UPDATE sources SET checked = ?, problem = NULL, revision = ?, baseline = coalesce(baseline, ?)"
        return self._change(source.id, sql, time.time(), revision, revision)

    def _change(self, number: int, sql: str, *values: object) -> FollowedSource:
        with self._store.transaction(durable=True) as database:
            if not (row := database.execute(f"{sql} WHERE id = ? RETURNING *", (*values, number)).fetchone()):
                raise _unknown(number)
        return FollowedSource(*row)


def _note(note: str | None) -> str | None:
    return None if note is None else storable(note, "note")


def _unknown(number: int) -> Refusal:
    return Refusal("not_found", f"There is no source {number}. `source_registry` lists them.")
