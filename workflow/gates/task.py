"""What is kept about each session's current task."""

import json
import time
from collections.abc import Generator
from contextlib import contextmanager
from typing import Any

import cattrs
from attrs import Factory, define, frozen

from ...workspace.state.store import Store
from ..checks.check import Written
from ..checks.objections import Work

MAX_TASKS = 256
NOTHING_PROVED = "no check is configured or bound, so nothing was proved"
_SCHEMA = "CREATE TABLE IF NOT EXISTS tasks (session TEXT PRIMARY KEY, used REAL NOT NULL, task TEXT NOT NULL);"


@frozen
class Mark:
    """A moment: the content's version, and the latest commit."""

    version: int
    commit: int
    time: float
    # The last entry in git's log of HEAD.
    head_entry: str | None = None


@frozen
class Criterion:
    """An acceptance criterion, and the check that proves it, if it has one."""

    text: str
    check: Written | None
    # The folder that its check's paths are relative to.
    prefix: str


@define
class Spec:
    """What a task is to achieve, and in which files."""

    objective: str
    scope: list[str]
    criteria: list[Criterion]
    test_strategy: list[str]
    risks: list[str]


@frozen
class Dropped:
    """A criterion that was taken out of the spec. Verdicts still name it."""

    criterion: Criterion
    why: str


@frozen
class LastVerdict:
    """The task's latest verdict, and the state that it was given on.

    `keys` name its failures in words that do not change from run to run.
    """

    mark: Mark
    unsaved: dict[str, str]
    keys: list[str]
    # Failed verdicts in a row: like this one with no change between, and of any kind.
    repeats: int
    failures: int
    result: dict[str, Any]
    # Whether a client has let the agent stop on it.
    is_spent: bool = False

    @property
    def verdict(self) -> str:
        return self.result["verdict"]

    @property
    def work(self) -> list[Work]:
        return [Work(**each) for each in self.result.get("work", ())]

    @property
    def may_stop(self) -> bool:
        return self.result["mayStop"]

    @property
    def is_clear(self) -> bool:
        """Whether it had nothing against the work."""
        return self.verdict in ("passed", "unverified")


@frozen
class Stop:
    """An action that an approval boundary has held back."""

    boundary: str
    # The real paths of the secret files that it named.
    files: list[str]
    mark: Mark
    # If not, there was no way to ask.
    was_declined: bool

    @property
    def reason(self) -> str:
        return f"the person {'declined' if self.was_declined else 'has yet to approve'} the boundary `{self.boundary}`"


@define
class Task:
    """A session's current piece of work, as the gate knows it."""

    baseline: Mark
    # The definition of each check at the baseline.
    checks: dict[str, str]
    # The protocol on offer: None until a client routes a prompt. A question in between leaves `work` as it was.
    kind: str | None = None
    work: str | None = None
    # The protocol that the person named, and the tools that the last verdict found due.
    named: str | None = None
    owed: list[str] = Factory(list[str])
    # When the turn began, and how long git's log of HEAD was then.
    prompted: Mark | None = None
    head_log: int | None = None
    boundary: str | None = None
    is_confirmed: bool = False
    # Other boundaries that the person has opened since their last request.
    confirmed_earlier: list[str] = Factory(list[str])
    # Whether the agent has stopped for the person's word on that boundary, so that a yes is the answer.
    awaits_word: bool = False
    # Of this turn: the actions that were held back, and the secret files that the person has let it read or change.
    stops: list[Stop] = Factory(list[Stop])
    readable: list[str] = Factory(list[str])
    cleared: list[str] = Factory(list[str])
    spec: Spec | None = None
    dropped: list[Dropped] = Factory(list[Dropped])
    # The scope that a restart or `clear` did away with.
    former_scope: list[str] = Factory(list[str])
    # Deltas, snapshots, transitions, research and reviews, as they are listed.
    records: list[dict[str, Any]] = Factory(list[dict[str, Any]])
    # When the agent stopped, until its next prompt.
    paused: Mark | None = None
    # For files that changed while it had: the digest that they were left with, and who did it.
    # With no name, the session has changed the file since it had that digest.
    excused: dict[str, tuple[str, str]] = Factory(dict[str, tuple[str, str]])
    standing: LastVerdict | None = None
    # A verdict against the work that a prompt has set aside. It is shown until the next one, and holds nobody.
    set_aside: LastVerdict | None = None
    # The doubts of the task before, where only a new spec ended it. They hold until this one changes something.
    inherited: list[str] = Factory(list[str])

    @property
    def latest(self) -> LastVerdict | None:
        """The verdict to show a person."""
        return self.standing or self.set_aside

    @property
    def unresolved(self) -> LastVerdict | None:
        """The latest verdict, if it was against the work."""
        return self.latest if self.latest and not self.latest.is_clear else None

    @property
    def open_boundaries(self) -> list[str]:
        return self.confirmed_earlier + ([self.boundary] if self.boundary and self.is_confirmed else [])


_CONVERTER = cattrs.Converter()
_CONVERTER.register_structure_hook_func(lambda kind: kind == Written | None, lambda value, _: value)


class Tasks:
    """The stored task of each session."""

    def __init__(self, store: Store) -> None:
        store.ensure(_SCHEMA)
        self._store = store

    def get(self, session: str) -> Task | None:
        rows = self._store.query("SELECT task FROM tasks WHERE session = ?", session)
        return _CONVERTER.structure(json.loads(rows[0][0]), Task) if rows else None

    @contextmanager
    def changing(self, session: str, default: Task, *, replacing: bool = False) -> Generator[Task]:
        """The stored task, stored again at the end. The store is locked meanwhile, so do nothing slow."""
        with self._store.transaction() as database:
            task = default if replacing else self.get(session) or default
            yield task
            row = session, time.time(), json.dumps(_CONVERTER.unstructure(task))
            database.execute("INSERT OR REPLACE INTO tasks VALUES (?, ?, ?)", row)
            sql = "DELETE FROM tasks WHERE rowid IN (SELECT rowid FROM tasks ORDER BY used DESC LIMIT -1 OFFSET ?)"
            database.execute(sql, (MAX_TASKS,))
