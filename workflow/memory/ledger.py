"""A session's working notes: entries as they were added, and what the log knows of its spec, changes and checks."""

import time
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.wording import listed, one_line, within
from ...workspace.call import Call
from ...workspace.state.events import Event, Fold, State
from ...workspace.view.paths import Paths
from ...workspace.workspace import Workspace
from ..stored_text import storable

# In the order in which a prompt needs them.
KINDS = ("objective", "blocker", "next_action", "decision", "risk", "assumption")
MAX_ENTRIES = 200
_MAX_SESSIONS = 512
_MAX_PATHS = 1000
_MAX_CHECKS = 50
_BRIEF_CHARACTERS, _BRIEF_WIDTH = 1200, 200
_SCHEMA = """
CREATE TABLE IF NOT EXISTS ledger (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    time REAL NOT NULL,
    UNIQUE (session, kind, text)
);
"""


class LedgerEntry(NamedTuple):
    """One note in a session's ledger. One that comes from the spec has no id."""

    id: int | None
    kind: str
    text: str
    time: float

    def row(self, width: int | None = None) -> str:
        return f"{self.kind.replace('_', ' ')} ({self.id or 'spec'}): {one_line(self.text, width)}"


class Verification(NamedTuple):
    """The session's last run of one check."""

    id: int
    name: str
    passed: bool
    exit_code: int | None

    def __str__(self) -> str:
        return f"`{self.name}` {'passed' if self.passed else 'failed'} (receipt {self.id})"


class LedgerPage(NamedTuple):
    """A session's whole ledger: its notes, changed files and last check runs."""

    entries: list[LedgerEntry]
    # The latest first. Past the limit the earliest are dropped, and the list is no longer whole.
    changed: list[str]
    is_whole: bool
    verifications: list[Verification]

    @property
    def objective(self) -> str | None:
        return next((entry.text for entry in self.entries if entry.kind == "objective"), None)

    def brief(self, paths: Paths) -> str:
        facts = {"changed": map(paths.name, self.changed), "last runs, maybe lapsed": map(str, self.verifications)}
        rows = [f"{label}: {one_line(text, _BRIEF_WIDTH)}" for label, each in facts.items() if (text := listed(each))]
        entries = sorted(self.entries, key=lambda entry: (KINDS.index(entry.kind), -entry.time))
        notes = [entry.row(_BRIEF_WIDTH) for entry in entries]
        first = 0 if self.objective is None else 1
        return within(_BRIEF_CHARACTERS, "Your ledger:", [*notes[:first], *rows, *notes[first:]], "ledger")


def _step(state: State, event: Event) -> None:
    data = event.data
    if event.name == "ledger" and data["action"] == "clear":
        state.clear()
    elif event.name == "task":
        state.pop("spec", None)
    elif event.name == "spec":
        state["spec"] = {"objective": data.get("objective"), "risks": data.get("risks", []), "time": event.time}
    elif event.name == "commit":
        paths = list(dict.fromkeys([*data["paths"], *state.get("paths", ())]))
        state["paths"], state["cut"] = paths[:_MAX_PATHS], state.get("cut") or len(paths) > _MAX_PATHS
    elif event.name == "receipt" and "root" not in data:
        others = [run for run in state.get("runs", ()) if run[1] != data["name"]]
        state["runs"] = [[data["id"], data["name"], data["passed"], data.get("exitCode")], *others][:_MAX_CHECKS]


_LOGGED = Fold("ledger", ("ledger", "task", "spec", "commit", "receipt"), _step, "session")


class Ledger:
    """The stored working notes of every session."""

    def __init__(self, workspace: Workspace) -> None:
        workspace.store.ensure(_SCHEMA)
        workspace.events.folds.append(_LOGGED)
        self._store = workspace.store
        self._events = workspace.events

    def page(self, session: str) -> LedgerPage:
        state = self._events.state(_LOGGED, session)
        sql = "SELECT id, kind, text, time FROM ledger WHERE session = ? ORDER BY id"
        entries = [LedgerEntry(*row) for row in self._store.query(sql, session)]
        if spec := state.get("spec"):
            written = {entry.text for entry in entries if entry.kind == "risk"}
            entries += [LedgerEntry(None, "risk", risk, spec["time"]) for risk in spec["risks"] if risk not in written]
            if spec["objective"]:
                entries.append(LedgerEntry(None, "objective", spec["objective"], spec["time"]))
        objectives = sorted((entry for entry in entries if entry.kind == "objective"), key=lambda entry: entry.time)
        entries = sorted((each for each in entries if each not in objectives[:-1]), key=lambda e: KINDS.index(e.kind))
        runs = [Verification(*run) for run in state.get("runs", ())]
        return LedgerPage(entries, state.get("paths", []), not state.get("cut"), runs)

    def add(self, call: Call, kind: str, text: str) -> LedgerEntry:
        """A new objective replaces the old one. An entry that is there already keeps its id."""
        session, text = call.session.conversation, storable(text, "text")
        with self._store.transaction(durable=True) as database:
            if kind == "objective":
                database.execute("DELETE FROM ledger WHERE session = ? AND kind = ?", (session, kind))
            sql = (
                "INSERT INTO ledger (session, kind, text, time) VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET time = excluded.time RETURNING id, kind, text, time"
            )
            entry = LedgerEntry(*database.execute(sql, (session, kind, text, time.time())).fetchone())
            (count,) = database.execute("SELECT count(*) FROM ledger WHERE session = ?", (session,)).fetchone()
            if count > MAX_ENTRIES:
                raise Refusal("limit", f"The ledger has {MAX_ENTRIES} entries. `remove` some that no longer hold.")
            database.execute(
                "DELETE FROM ledger WHERE session IN"
                " (SELECT session FROM ledger GROUP BY session ORDER BY max(time) DESC LIMIT -1 OFFSET ?)",
                (_MAX_SESSIONS,),
            )
        self._log(call, "add")
        return entry

    def remove(self, call: Call, number: int) -> LedgerEntry:
        with self._store.transaction(durable=True) as database:
            sql = "DELETE FROM ledger WHERE session = ? AND id = ? RETURNING id, kind, text, time"
            if not (row := database.execute(sql, (call.session.conversation, number)).fetchone()):
                raise Refusal("not_found", f"This session's ledger has no entry {number}. `ledger` lists them.")
        self._log(call, "remove")
        return LedgerEntry(*row)

    def clear(self, call: Call) -> None:
        with self._store.transaction(durable=True) as database:
            database.execute("DELETE FROM ledger WHERE session = ?", (call.session.conversation,))
        self._log(call, "clear")
        self._events.store()

    def _log(self, call: Call, action: str) -> None:
        self._events.add(call.session.conversation, "ledger", action=action)
