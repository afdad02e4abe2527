"""The job table, which every worktree of a repository and every supervisor shares.

A tree's totals are kept apart from its jobs, so that cleaning up gives back no calls and no money.
"""

import json
import secrets
import sqlite3
import time
from typing import Any, NamedTuple

from ...base.errors import Refusal
from ...base.spelling import SHARED_SESSION
from ...workspace.state.folders import folder_for
from ...workspace.state.store import Store
from .job import ChangedFile, CheckState, Job
from .limits import Limits

MAX_RUNNING = 64
_KEPT_SECONDS = 30 * 86400
_SCHEMA = """
CREATE TABLE IF NOT EXISTS job_trees (
    name TEXT PRIMARY KEY,
    -- The session whose calls form it, where no RLM_TRACE_ID names it.
    session TEXT,
    limits TEXT NOT NULL,
    started REAL NOT NULL,
    calls INTEGER NOT NULL,
    dollars REAL NOT NULL
);
CREATE TABLE IF NOT EXISTS jobs (
    id TEXT PRIMARY KEY,
    tree TEXT NOT NULL,
    running INTEGER NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS running_jobs ON jobs (tree) WHERE running;
"""
_TREE = "SELECT name, limits, started, calls, dollars FROM job_trees"


class JobTree(NamedTuple):
    """Jobs that share one set of limits, with their totals so far."""

    name: str
    # Those of its first call.
    limits: Limits
    started: float
    calls: int = 0
    dollars: float = 0


class JobTable:
    """The stored jobs and job trees of a repository."""

    def __init__(self, repository: str) -> None:
        self.repository = repository
        self.folder = folder_for("state", repository)
        self._store = Store(self.folder)
        self._store.ensure(_SCHEMA)

    def close(self) -> None:
        self._store.close()

    def get(self, job_id: str) -> Job:
        return _only(self._store.query("SELECT record FROM jobs WHERE id = ?", job_id), job_id)

    def all(self) -> list[Job]:
        """Oldest first."""
        return [_job(record) for (record,) in self._store.query("SELECT record FROM jobs ORDER BY rowid")]

    def running(self) -> list[Job]:
        return [_job(record) for (record,) in self._store.query("SELECT record FROM jobs WHERE running")]

    def __len__(self) -> int:
        return self._store.query("SELECT count(*) FROM jobs")[0][0]

    def tree(self, name: str) -> JobTree | None:
        return next(map(_tree, self._store.query(f"{_TREE} WHERE name = ?", name)), None)

    def trees(self) -> list[JobTree]:
        return list(map(_tree, self._store.query(f"{_TREE} ORDER BY started")))

    def reserve(self, job: Job) -> Job:
        """Count the job against its tree, or refuse it. `job.tree` is "" where the caller names none."""
        with self._store.transaction(durable=True) as database:
            if job.parent:
                job = _under(_get(database, job.parent), job)
            tree = _tree_of(database, job)
            job = job._replace(tree=tree.name, limits=job.limits.within(tree.limits))
            _check_limits(job, tree)
            if database.execute("SELECT count(*) FROM jobs WHERE running").fetchone()[0] >= MAX_RUNNING:
                raise Refusal("limit", f"{MAX_RUNNING} jobs are running in this repository. Wait for one to end.")
            if job.kind == "subagent":
                job = job._replace(limits=job.limits._replace(depth=job.depth))
            database.execute("UPDATE job_trees SET calls = calls + 1 WHERE name = ?", (tree.name,))
            database.execute("INSERT INTO jobs VALUES (?, ?, 1, ?)", (job.id, job.tree, json.dumps(job._asdict())))
        return job

    def update(self, job_id: str, **fields: Any) -> Job:
        with self._store.transaction() as database:
            before = _get(database, job_id)
            job = before._replace(**fields)
            values = job.is_running, json.dumps(job._asdict()), job_id
            database.execute("UPDATE jobs SET running = ?, record = ? WHERE id = ?", values)
            if spent := job.dollars - before.dollars:
                database.execute("UPDATE job_trees SET dollars = dollars + ? WHERE name = ?", (spent, job.tree))
        return job

    def remove(self, job_id: str) -> None:
        with self._store.transaction() as database:
            database.execute("DELETE FROM jobs WHERE id = ?", (job_id,))
            sql = "DELETE FROM job_trees WHERE started < ? AND name NOT IN (SELECT tree FROM jobs)"
            database.execute(sql, (time.time() - _KEPT_SECONDS,))


def _under(parent: Job, job: Job) -> Job:
    """A child may set its variables as it likes: what binds it is its parent's record."""
    if parent.stop or not parent.is_running:
        raise Refusal("blocked", f"Job {parent.id} has ended, so it can start no more children.")
    depth = max(job.depth, parent.depth + 1)
    return job._replace(tree=parent.tree, depth=depth, limits=job.limits.within(parent.limits))


def _tree_of(database: sqlite3.Connection, job: Job) -> JobTree:
    limits = json.dumps(job.limits)
    if job.tree:
        found = database.execute(f"{_TREE} WHERE name = ?", (job.tree,)).fetchone()
    else:
        # Every shell shares one session, and tomorrow's call is no sibling of today's.
        is_live = "AND name IN (SELECT tree FROM jobs WHERE running)" if job.session == SHARED_SESSION else ""
        found = database.execute(
            f"{_TREE} WHERE session = ? AND limits = ? {is_live}", (job.session, limits)
        ).fetchone()
    if found:
        return _tree(found)
    tree = JobTree(job.tree or secrets.token_hex(4), job.limits, job.started)
    values = tree.name, None if job.tree else job.session, limits, tree.started
    database.execute("INSERT INTO job_trees VALUES (?, ?, ?, ?, 0, 0)", values)
    return tree


def _check_limits(job: Job, tree: JobTree) -> None:
    limits = job.limits
    if job.depth > limits.depth:
        name, problem = "RLM_MAX_DEPTH", f"This agent is a leaf, at depth {job.depth - 1} of {limits.depth:g}"
    elif time.time() >= tree.started + limits.seconds:
        name, problem = "RLM_TIMEOUT", f"Tree {tree.name} has used up its {limits.seconds:g} s"
    elif limits.is_spent(tree.dollars):
        name, problem = "RLM_BUDGET", f"Tree {tree.name} has spent ${tree.dollars:.4f} of ${limits.dollars:g}"
    elif tree.calls >= limits.calls:
        name, problem = "RLM_MAX_CALLS", f"Tree {tree.name} has made {tree.calls} of {limits.calls:g} calls"
    else:
        return
    raise Refusal("limit", f"{problem} ({name}), so no child was started. Do this part yourself.", limit=name)


def _get(database: sqlite3.Connection, job_id: str) -> Job:
    return _only(database.execute("SELECT record FROM jobs WHERE id = ?", (job_id,)).fetchall(), job_id)


def _only(rows: Any, job_id: str) -> Job:
    if not rows:
        raise Refusal("not_found", f"There is no job {job_id!r} in this repository. `jobs list` shows those there are.")
    return _job(rows[0][0])


def _job(record: str) -> Job:
    fields = json.loads(record)
    return Job(**fields)._replace(
        limits=Limits(*fields["limits"]),
        edited=tuple(fields["edited"]),
        ignored=tuple(fields.get("ignored", ())),
        files=tuple(map(ChangedFile._make, fields["files"])),
        checks=tuple(map(CheckState._make, fields["checks"])),
    )


def _tree(row: Any) -> JobTree:
    name, limits, *totals = row
    return JobTree(name, Limits(*json.loads(limits)), *totals)
