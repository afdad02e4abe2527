"""A repository's manifests, and who works in which lane. All its worktrees and their daemons share both."""

import json
import os
import time
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, NamedTuple, cast

import attrs

from ...base.errors import Refusal
from ...base.spelling import camel_case
from ...base.structuring import StrictConverter, StructureError
from ...base.system.files import read_file
from ...base.system.locks import locked
from ...base.system.whole_files import make_ignored_folder, refuse_links, replace_whole
from ...base.vcs.worktrees import repository_of
from ...base.wording import listed, timestamp
from ...hashline.document import Document
from ...workspace.state.folders import folder_for
from ...workspace.state.store import Store
from .manifest import Manifest, is_name
from .planning.items import Item

_CONVERTER = StrictConverter(camel_case)
_MAX_PLANS = 32
_SCHEMA = """
CREATE TABLE IF NOT EXISTS lane_holders (
    is_worktree INTEGER NOT NULL,
    holder BLOB NOT NULL,
    run TEXT NOT NULL,
    lane TEXT NOT NULL,
    PRIMARY KEY (is_worktree, holder)
);
CREATE TABLE IF NOT EXISTS lane_plans (session TEXT NOT NULL UNIQUE, items TEXT NOT NULL, most_lanes INTEGER);
"""


class HeldLane(NamedTuple):
    """The lane that a session or a worktree works in."""

    group: str
    lane: str
    # Whoever works in a lane's worktree works in that lane.
    is_by_worktree: bool


def now() -> str:
    return timestamp(time.time())


class Runs:
    """The store of a repository's manifests, plans and lane holders."""

    def __init__(self, root: str) -> None:
        self.repository = repository_of(root)
        self.state_folder = folder_for("state", self.repository)
        self._folder = os.path.join(self.repository, ".pi", "agent-runs")
        self._store = Store(self.state_folder)
        self._store.ensure(_SCHEMA)

    def close(self) -> None:
        self._store.close()

    def path(self, group: str) -> str:
        return os.path.join(self._folder, group, "manifest.json")

    def groups(self) -> list[str]:
        with suppress(OSError):
            return sorted(name for name in os.listdir(self._folder) if self.has(name))
        return []

    def has(self, group: str) -> bool:
        return is_name(group) and os.path.lexists(self.path(group))

    def all(self) -> tuple[list[Manifest], list[str]]:
        """Those that can be read, and what is wrong with the others."""
        manifests: list[Manifest] = []
        problems: list[str] = []
        for group in self.groups():
            try:
                manifests.append(self.load(group))
            except Refusal as refusal:
                problems.append(refusal.message)
        return manifests, problems

    def load(self, group: str) -> Manifest:
        path = self.path(group)
        if not is_name(group) or (file := read_file(path, path)) is None:
            advice = f"There are: {listed(self.groups())}" if self.groups() else "`agent_orchestrator` can `start` one"
            raise Refusal("not_found", f"There is no group {group!r}. {advice}.")
        try:
            manifest = _CONVERTER.structure(json.loads(Document(file.data).normalised), Manifest)
            if manifest.group != group:
                raise ValueError(f"it is that of {manifest.group}")
        except (Refusal, StructureError, ValueError, RecursionError) as error:
            raise Refusal("malformed", f"{path} cannot be used, and is left as it is: {error}.") from None
        return manifest

    @contextmanager
    def editing(self, group: str) -> Generator[Manifest]:
        """It is saved unless the block raises. Nothing slow belongs in there."""
        with self.turn(group):
            manifest = self.load(group)
            before = _plain(manifest)
            yield manifest
            if _plain(manifest) != before:
                self.save(manifest)

    def save(self, manifest: Manifest) -> None:
        manifest.updated_at = now()
        path = self.path(manifest.group)
        refuse_links(path, path)
        try:
            make_ignored_folder(self._folder)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            replace_whole(path, f"{json.dumps(_plain(manifest), indent=2)}\n".encode(), None)
        except OSError as error:
            raise Refusal("io", f"Cannot write {path}: {error.strerror}.") from None

    def turn(self, name: str, check_cancelled: Callable[[], None] = lambda: None) -> AbstractContextManager[None]:
        """One at a time for that name, across threads and daemons."""
        folder = os.path.join(self.state_folder, "lane-locks")
        os.makedirs(folder, exist_ok=True)
        return locked(os.path.join(folder, name), check_cancelled)

    def lane_of(self, session: str, root: str) -> HeldLane | None:
        """The lane that a session in that workspace works in."""
        rows = self._store.query(
            "SELECT run, lane, is_worktree FROM lane_holders"
            " WHERE (is_worktree = 1 AND holder = ?) OR (is_worktree = 0 AND holder = ?) ORDER BY is_worktree DESC",
            os.fsencode(root),
            session.encode(),
        )
        return next((HeldLane(group, lane, bool(kind)) for group, lane, kind in rows if self.has(group)), None)

    def hold(self, holder: str, held: HeldLane) -> None:
        """`holder` is a worktree's path or a session's name."""
        with self._store.transaction(durable=True) as database:
            row = held.is_by_worktree, os.fsencode(holder), held.group, held.lane
            database.execute("INSERT OR REPLACE INTO lane_holders VALUES (?, ?, ?, ?)", row)

    def release(self, holder: str, *, is_worktree: bool) -> None:
        with self._store.transaction(durable=True) as database:
            sql = "DELETE FROM lane_holders WHERE is_worktree = ? AND holder = ?"
            database.execute(sql, (is_worktree, os.fsencode(holder)))

    def release_all(self, group: str) -> None:
        with self._store.transaction(durable=True) as database:
            database.execute("DELETE FROM lane_holders WHERE run = ?", (group,))

    def keep_plan(self, session: str, items: list[Item], max_lanes: int | None) -> None:
        with self._store.transaction() as database:
            row = session, json.dumps(_plain(items)), max_lanes
            database.execute("INSERT OR REPLACE INTO lane_plans VALUES (?, ?, ?)", row)
            database.execute("DELETE FROM lane_plans WHERE rowid <= last_insert_rowid() - ?", (_MAX_PLANS,))

    def last_plan(self, session: str) -> tuple[list[Item], int | None] | None:
        rows = self._store.query("SELECT items, most_lanes FROM lane_plans WHERE session = ?", session)
        return (_CONVERTER.structure(json.loads(rows[0][0]), list[Item]), rows[0][1]) if rows else None


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [each if isinstance(each, str) else _plain(each) for each in cast(list[Any], value)]
    if hasattr(value, "__attrs_attrs__"):
        return {camel_case(name): _plain(each) for name, each in attrs.asdict(value, recurse=False).items()}
    return value
