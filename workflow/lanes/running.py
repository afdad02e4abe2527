"""Running a group to its end: a child for each lane as it becomes ready, its checks as it ends, and the integration."""

import time
from collections.abc import Callable
from typing import NamedTuple

from ...base.errors import Cancelled, Refusal
from ...base.waiting import wait_until
from ...base.wording import one_line
from ...workspace.call import Call
from .changes import LaneChanges
from .groups import require_leader
from .integration import Integrated, integrate
from .lanes import RUN_CANCELLED, Lanes
from .manifest import Lane, Manifest
from .verifying import require_checks, verify

_POLLING_SECONDS = 0.1
_PROGRESS_SECONDS = 0.5
_PROGRESS_WIDTH = 160


class Ran(NamedTuple):
    """What came of a run."""

    # Why lanes could not be started or verified.
    problems: list[str]
    # None unless every lane was verified.
    integrated: Integrated | None


class GroupRun:
    """One call's run of a group. It keeps nothing that is not in the manifest, so a later one goes on from there.

    No lane gets a second child unless it is named, so a run always ends.
    """

    def __init__(self, lanes: Lanes, call: Call, group: str, dispatch: Callable[[str], None]) -> None:
        self._lanes, self._call, self._group, self._dispatch = lanes, call, group, dispatch
        self._started: set[str] = set()
        # Each lane with the number of children that it had had when it was checked.
        self._checked: set[tuple[str, int]] = set()
        self._problems: dict[str, str] = {}
        self._reported = 0.0

    def to_the_end(self, again: str | None) -> Ran:
        """`again` is a lane that is to get a new child, whatever became of its last."""
        lanes, call = self._lanes, self._call
        manifest = lanes.runs.load(self._group)
        manifest.require_open()
        require_leader(lanes, call, manifest)
        require_checks(lanes, call)
        with lanes.runs.turn(f"{self._group}..run", call.check_cancelled):
            try:
                if again:
                    self._start(manifest, manifest.lane(again))
                while self._advance() or self._await_a_child():
                    pass
            except Cancelled:
                self._stop_children()
                raise Refusal(
                    "blocked", f"The run of {self._group} was cancelled. Its work is kept, and `run` goes on from it."
                ) from None
        manifest = lanes.runs.load(self._group)
        if not all(lane.is_done for lane in manifest.lanes):
            return Ran(list(dict.fromkeys(self._problems.values())), None)
        call.progress("Checking the lanes together", len(manifest.lanes), len(manifest.lanes) + 1)
        with lanes.integrating(call, self._group):
            return Ran([], integrate(lanes, call, self._group))

    def _advance(self) -> bool:
        """Whether any lane has moved on."""
        lanes = self._lanes
        idle = [lane.id for lane in lanes.runs.load(self._group).lanes if not lanes.is_at_work(lane)]
        manifest, changes = lanes.refreshed(self._call, self._group, idle)
        manifest.require_open()
        due = [lane for lane in manifest.lanes if self._is_due_for_checks(lane, changes.get(lane.id))]
        before = len(self._started)
        for lane in manifest.lanes:
            if lane not in due and self._is_due_for_child(manifest, lane):
                try:
                    self._start(manifest, lane)
                except Refusal as refusal:
                    # Most causes hold for every lane. Some pass, as a limit on children does once one has ended.
                    self._problems[lane.id] = refusal.message
        for lane in due:
            self._check(manifest, lane)
        return bool(due) or len(self._started) > before

    def _is_due_for_child(self, manifest: Manifest, lane: Lane) -> bool:
        if lane.id in self._started or manifest.awaited_by(lane):
            return False
        return lane.status in ("planned", "created") or self._lanes.was_interrupted(lane)

    def _is_due_for_checks(self, lane: Lane, work: LaneChanges | None) -> bool:
        """Without a child, only work that somebody has done shows that it is time."""
        if lane.status not in ("created", "running") or lane.awaits_job or (lane.id, len(lane.jobs)) in self._checked:
            return False
        return bool(lane.jobs or (work and work.changed))

    def _start(self, manifest: Manifest, lane: Lane) -> None:
        with self._lanes.turn_of(self._call, manifest, lane), self._lanes.doing(self._group, lane.id, "starting"):
            self._report()
            self._dispatch(lane.id)
        self._started.add(lane.id)
        self._problems.pop(lane.id, None)

    def _check(self, manifest: Manifest, lane: Lane) -> None:
        self._checked.add((lane.id, len(lane.jobs)))
        try:
            with self._lanes.turn_of(self._call, manifest, lane), self._lanes.doing(self._group, lane.id, "checking"):
                self._report()
                verify(self._lanes, self._call, self._group, lane.id)
        except Refusal as refusal:
            self._problems[lane.id] = refusal.message

    def _await_a_child(self) -> bool:
        """False if none is at work."""
        awaited = [lane for lane in self._lanes.runs.load(self._group).lanes if lane.awaits_job]

        def meanwhile() -> None:
            self._call.check_cancelled()
            if time.monotonic() - self._reported > _PROGRESS_SECONDS:
                self._report()

        def has_one_ended() -> bool:
            return not all(map(self._lanes.is_at_work, awaited))

        return bool(awaited) and wait_until(has_one_ended, every=_POLLING_SECONDS, while_waiting=meanwhile)

    def _report(self) -> None:
        manifest = self._lanes.runs.load(self._group)
        busy = [lane for lane in manifest.lanes if not lane.is_done]
        title = "; ".join(f"{lane.items[0].id}: {self._lanes.progress_of(manifest, lane)}" for lane in busy)
        self._call.progress(one_line(title, _PROGRESS_WIDTH), len(manifest.lanes) - len(busy), len(manifest.lanes) + 1)
        self._reported = time.monotonic()

    def _stop_children(self) -> None:
        for lane in self._lanes.runs.load(self._group).lanes:
            if self._lanes.is_at_work(lane):
                self._lanes.jobs.ask_to_stop(lane.jobs[-1], RUN_CANCELLED)
