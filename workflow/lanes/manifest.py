"""A group of lanes, as its manifest.json has it.

The file is in the workspace, where anything may write, so what reaches git from it is checked as it is read.
"""

import re
from collections import Counter
from typing import Any, Literal

from attrs import Attribute, Factory, define, field, frozen, validators

from ...base.errors import Refusal
from ...base.wording import listed
from .planning.items import Item

Status = Literal["planned", "created", "running", "verified", "integrated", "blocked", "failed"]
NAME_RULE = "up to 64 letters, digits, `-` and `_`, starting with a letter or digit"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_COMMIT = validators.matches_re(r"[0-9a-f]{40}|[0-9a-f]{64}")


def is_name(text: str) -> bool:
    """Whether it can be part of a path and of a branch's name."""
    return _NAME.fullmatch(text) is not None


def _named(_instance: object, _field: "Attribute[Any]", value: str) -> None:
    if not is_name(value):
        raise ValueError(f"has the id {value!r}, and an id is {NAME_RULE}")


@frozen
class InPlace:
    """Where a lane with no worktree was activated, with that workspace's content version and last event then."""

    root: str
    version: int
    event: int


@define
class Lane:
    """Items that one agent does in order, in files that no other lane owns."""

    id: str = field(validator=_named)
    items: list[Item] = field(validator=validators.min_len(1))
    depends_on: list[str]
    status: Status = "planned"
    # Why it is blocked or has failed.
    reason: str | None = None
    note: str | None = None
    violations: list[str] = Factory(list[str])
    worktree: str | None = None
    in_place: InPlace | None = None
    # What it started from, and what was last verified.
    base: str | None = field(default=None, validator=validators.optional(_COMMIT))
    commit: str | None = field(default=None, validator=validators.optional(_COMMIT))
    receipts: list[str] = Factory(list[str])
    jobs: list[str] = Factory(list[str])
    # The last job's end has yet to be taken in.
    awaits_job: bool = False

    @property
    def writes(self) -> bool:
        return any(item.write for item in self.items)

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(glob for item in self.items if item.write for glob in item.files))

    @property
    def is_open_ended(self) -> bool:
        """Whether it may also write what no lane owns."""
        return any(item.write and not item.files for item in self.items)

    @property
    def is_done(self) -> bool:
        return self.status in ("verified", "integrated")

    def become(self, status: Status, reason: str | None = None) -> None:
        self.status, self.reason = status, reason


@define
class Integration:
    """The outcome of a group's last integration."""

    status: Literal["passed", "partial", "failed", "conflict"]
    commit: str = field(validator=_COMMIT)
    summary: str


@define
class Manifest:
    """A group of lanes that start from one commit and are integrated together."""

    version: int = field(validator=validators.in_([1]))
    group: str = field(validator=_named)
    objective: str
    # The session that started it.
    owner: str
    created_at: str
    updated_at: str
    base_branch: str | None
    base_commit: str = field(validator=_COMMIT)
    # Each comes after those that it depends on.
    lanes: list[Lane]
    status: Literal["open", "closed", "abandoned", "landed"] = "open"
    note: str | None = None
    integration: Integration | None = None
    # Later tips of the base branch that have been merged into the integration.
    merged_bases: list[str] = field(factory=list[str], validator=validators.deep_iterable(_COMMIT))

    def __attrs_post_init__(self) -> None:
        earlier: set[str] = set()
        for lane in self.lanes:
            if lane.id in earlier or not earlier.issuperset(lane.depends_on):
                raise ValueError(f"{lane.id} is there twice, or depends on a lane that is not before it")
            if lane.is_done and not (lane.commit and lane.base):
                raise ValueError(f"{lane.id} is {lane.status}, but has no commit")
            earlier.add(lane.id)

    @property
    def integration_branch(self) -> str:
        return f"integration/{self.group}"

    @property
    def branches(self) -> list[str]:
        return [*map(self.branch_of, self.lanes), self.integration_branch]

    @property
    def is_integrated(self) -> bool:
        has_passed = self.integration is not None and self.integration.status == "passed"
        return has_passed and all(lane.status == "integrated" for lane in self.lanes)

    @property
    def headline(self) -> str:
        counts = Counter(lane.status for lane in self.lanes)
        return f"{self.group} ({self.status}): {', '.join(f'{count} {status}' for status, count in counts.items())}"

    def branch_of(self, lane: Lane) -> str:
        return f"lane/{self.group}/{lane.id}"

    def lane(self, name: str) -> Lane:
        """By its id, or by that of one of its items."""
        found = [lane for lane in self.lanes if lane.id == name]
        found = found or [lane for lane in self.lanes if any(item.id == name for item in lane.items)]
        if found:
            return found[0]
        known = listed(lane.id for lane in self.lanes)
        raise Refusal("not_found", f"{self.group} has no lane or item {name!r}. Its lanes are {known}.")

    def awaited_by(self, lane: Lane) -> list[str]:
        return [name for name in lane.depends_on if not self.lane(name).is_done]

    def ready(self) -> list[Lane]:
        done = {lane.id for lane in self.lanes if lane.is_done}
        return [
            lane for lane in self.lanes if lane.status in ("planned", "created") and done.issuperset(lane.depends_on)
        ]

    def require_open(self) -> None:
        if self.status != "open":
            advice = "`start` a new group" if self.status == "landed" else "Its branches are kept; `start` a new group"
            raise Refusal("blocked", f"{self.group} is {self.status}. {advice}.")

    def require_ready(self, lane: Lane) -> None:
        self.require_open()
        if awaited := self.awaited_by(lane):
            raise Refusal("blocked", f"{lane.id} starts from the work of {listed(awaited)}, so verify that first.")
