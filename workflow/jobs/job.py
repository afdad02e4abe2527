"""What a child agent is asked to do, and the record of what came of it."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from .limits import Limits

# Names the job that a process belongs to.
JOB_VARIABLE = "PILLION_JOB"
TIMED_OUT_CODE = 124

Kind = Literal["rlm_query", "subagent", "lane"]
State = Literal["running", "done", "failed", "cancelled", "timed_out", "over_budget"]
# `jj` and `git` are worktrees that the job owns. `direct` writes in a folder that is somebody else's.
Access = Literal["read", "jj", "git", "direct"]


class Parent(NamedTuple):
    """The Pi that asks."""

    provider: str | None = None
    model: str | None = None
    thinking: str | None = None
    # Its session file.
    history: str | None = None


class Order(NamedTuple):
    """What a child agent is asked to do, and how it is to run."""

    prompt: str
    kind: Kind
    write: bool = True
    # An existing worktree to write in. Without one, a writer gets its own.
    worktree: str | None = None
    # The child's Pillion session.
    session: str | None = None
    environment: Mapping[str, str] = {}
    model: str | None = None
    # Its text, or a file that holds it.
    context: str | Path | None = None
    fork: bool = False
    parent: Parent | None = None
    waiter: int | None = None


class ChangedFile(NamedTuple):
    """A file that a child changed. The counts are None for what is not text."""

    path: str
    kind: Literal["created", "changed", "removed"]
    added: int | None
    removed: int | None


class CheckState(NamedTuple):
    """A configured check, and its receipt for the content that the child left, if there is one."""

    name: str
    passed: bool | None
    text: str


class Job(NamedTuple):
    """The stored record of one child agent."""

    id: str
    kind: Kind
    prompt: str
    # Holds the job's files.
    folder: str
    # Who asked: the workspace, its session, and the job that it belongs to.
    origin: str
    session: str
    parent: str | None
    tree: str
    depth: int
    limits: Limits
    started: float
    access: Access
    # The workspace that the child works in.
    root: str
    has_checks: bool
    state: State = "running"
    cause: str | None = None
    ended: float | None = None
    pid: int | None = None
    # The process that waits for the report. The job ends with it.
    waiter: int | None = None
    # Why it has been asked to stop.
    stop: str | None = None
    model: str | None = None
    dollars: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    tool_calls: int = 0
    activity: str = "starting"
    report: str = ""
    # Git's ids for the worktree's content: at the start, and when it was absorbed.
    base: str | None = None
    absorbed: str | None = None
    absorbed_into: str | None = None
    absorbed_commit: int | None = None
    # What the child changed with Pillion's tools, which is its work even where git ignores it.
    edited: tuple[str, ...] = ()
    files: tuple[ChangedFile, ...] = ()
    checks: tuple[CheckState, ...] = ()
    # What else it left where git ignores it, less caches. No diff has it, so it stays in the worktree.
    ignored: tuple[str, ...] = ()
    # Where commits are kept that the child made and then left.
    branch: str | None = None

    @property
    def is_running(self) -> bool:
        return self.state == "running"

    @property
    def owns_worktree(self) -> bool:
        return self.access in ("jj", "git")

    @property
    def has_worktree(self) -> bool:
        return self.owns_worktree and os.path.isdir(self.root)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def seconds(self) -> float:
        return (self.ended or time.time()) - self.started

    @property
    def exit_code(self) -> int | None:
        return {"running": None, "done": 0, "timed_out": TIMED_OUT_CODE}.get(self.state, 1)

    def file(self, name: str) -> str:
        return os.path.join(self.folder, name)

    @property
    def output(self) -> str:
        return self.file("output.md")

    def ignored_files_left(self) -> list[str]:
        return [path for path in self.ignored if os.path.lexists(os.path.join(self.root, path))]

    @property
    def sentinel(self) -> str:
        return self.file("done")

    @property
    def diff(self) -> str:
        return self.file("work.diff")

    @property
    def transcript(self) -> str | None:
        """Pi's session file, which Pi names."""
        return next(map(str, Path(self.file("session")).glob("*.jsonl")), None)

    @property
    def outcome(self) -> str:
        verb = {"running": "is running", "done": "is done", "cancelled": "was cancelled"}.get(self.state)
        verb = verb or ("went over budget" if self.state == "over_budget" else self.state.replace("_", " "))
        return f"Job {self.id} {verb}" + (f": {self.cause.removesuffix('.')}." if self.cause else ".")

    @property
    def summary(self) -> str:
        return f"{self.outcome} ${self.dollars:.4f}, {self.tokens:,} tokens, {self.seconds:.1f} s."
