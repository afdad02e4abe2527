"""Durable facts, which all sessions and worktrees of a repository share."""

import time
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.wording import one_line, within
from ...workspace.state.store import Store
from ..stored_text import storable

MAX_FACTS = 1000
_BRIEF_CHARACTERS, _BRIEF_WIDTH = 1500, 300
_SCHEMA = """
CREATE TABLE IF NOT EXISTS facts (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL UNIQUE, time REAL NOT NULL);
"""


class Fact(NamedTuple):
    """Something about the project that an agent saved for later sessions."""

    id: int
    text: str
    time: float

    def row(self, width: int | None = None) -> str:
        return f"{self.id}. {one_line(self.text, width)}"


class Facts:
    """The stored facts of a repository."""

    def __init__(self, store: Store) -> None:
        store.ensure(_SCHEMA)
        self._store = store

    def matching(self, query: str = "") -> list[Fact]:
        """Those that hold every word of the query, in any case. The last saved comes first."""
        words = query.casefold().split()
        facts = map(Fact._make, self._store.query("SELECT id, text, time FROM facts ORDER BY time DESC, id DESC"))
        return [fact for fact in facts if all(word in fact.text.casefold() for word in words)]

    def brief(self) -> str:
        rows = [fact.row(_BRIEF_WIDTH) for fact in self.matching()]
        return within(_BRIEF_CHARACTERS, "Facts saved about this project, which may be out of date:", rows, "memory")

    def save(self, text: str) -> Fact:
        """A fact that is there already keeps its id, and becomes the newest."""
        values = storable(text, "text"), time.time()
        with self._store.transaction(durable=True) as database:
            sql = "INSERT INTO facts VALUES (NULL, ?, ?) ON CONFLICT DO UPDATE SET time = excluded.time RETURNING *"
            fact = Fact(*database.execute(sql, values).fetchone())
            if database.execute("SELECT count(*) FROM facts").fetchone()[0] > MAX_FACTS:
                raise Refusal("limit", f"There are {MAX_FACTS:,} facts. `forget` some that no longer hold.")
        return fact

    def forget(self, number: int) -> Fact:
        with self._store.transaction(durable=True) as database:
            if not (row := database.execute("DELETE FROM facts WHERE id = ? RETURNING *", (number,)).fetchone()):
                raise Refusal("not_found", f"There is no fact {number}. `memory` lists them.")
        return Fact(*row)
