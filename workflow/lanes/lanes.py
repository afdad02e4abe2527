"""The service behind the lane tools: finding a group, keeping its lanes' status true, and objecting at the gate."""

import json
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress

from ...base.errors import InvalidParams, Refusal
from ...base.wording import listed
from ...workspace.call import Call
from ...workspace.workspace import Workspace
from ..checks.activity import activity_of
from ..checks.objections import Objections, Unmet, Work
from ..checks.receipts import Receipts
from ..git.git import Git, git_for
from ..jobs.job import Job
from ..jobs.jobs import Jobs
from .changes import WRITTEN_OPENLY, LaneChanges, changes_of, take_in
from .manifest import Lane, Manifest
from .planning.items import Item, Plan
from .runs import Runs
from .scope import ScopeGuard
from .worktrees import Worktrees

RUN_CANCELLED = "the run that waited for it was cancelled"


class Lanes:
    """The repository's groups of lanes: finds them, and keeps each lane's status true."""

    def __init__(
        self,
        workspace: Workspace,
        receipts: Receipts,
        objections: Objections,
        jobs: Jobs,
        unsaved_in: Callable[[str], list[str]],
    ) -> None:
        self.runs = Runs(workspace.root)
        self.jobs = jobs
        self.receipts = receipts
        self.worktrees = Worktrees(self.runs, self.receipts, unsaved_in)
        self.guard = ScopeGuard(self.runs, self.receipts)
        # What this daemon is doing to each group's lanes just now. The id of the integration is "".
        self._doing: dict[tuple[str, str], str] = {}
        workspace.events.folds.append(WRITTEN_OPENLY)
        objections.add(self._objections)
        objections.add_work(self._work)

    def git(self, call: Call) -> Git:
        return git_for(call)

    def plan(self, call: Call, items: Sequence[Item], max_lanes: int | None) -> Plan:
        from .planning.plan import plan  # networkx is slow to import, and few workspaces ever plan.

        return plan(items, max_lanes, call.workspace.root, call.check_cancelled)

    def group_for(self, call: Call, group: str | None) -> Manifest:
        """Unless one is named: that of the caller's lane, the only open one of the caller's or of all, or the last."""
        if group is not None:
            return self.runs.load(group)
        if held := self.runs.lane_of(call.session.conversation, call.workspace.root):
            return self.runs.load(held.group)
        manifests, problems = self.runs.all()
        still_open = [each for each in manifests if each.status == "open"]
        found = [each for each in still_open if each.owner == call.session.conversation] or still_open
        found = found or sorted(manifests, key=lambda each: each.updated_at)[-1:]
        if problems and not still_open:
            raise Refusal("malformed", problems[0])
        if not found:
            raise Refusal("not_found", 'There is no group yet. Call agent_orchestrator {"action": "start"}.')
        if len(found) > 1:
            raise Refusal("ambiguous", f"Name the `group`: {listed(each.group for each in found)}.")
        return found[0]

    def lane_for(self, call: Call, manifest: Manifest, name: str | None) -> Lane:
        if name is not None:
            return manifest.lane(name)
        held = self.runs.lane_of(call.session.conversation, call.workspace.root)
        if held and held.group == manifest.group:
            return manifest.lane(held.lane)
        raise InvalidParams(f"`lane` is required, as none is active: {listed(lane.id for lane in manifest.lanes)}")

    def turn_of(self, call: Call, manifest: Manifest, lane: Lane) -> AbstractContextManager[None]:
        """One call at a time makes, dispatches or verifies a lane."""
        return self.runs.turn(f"{manifest.group}.{lane.id}", call.check_cancelled)

    @contextmanager
    def integrating(self, call: Call, group: str) -> Generator[None]:
        """One call at a time integrates or lands a group."""
        with self.runs.turn(f"{group}..integration", call.check_cancelled), self.doing(group, "", "integrating"):
            yield

    @contextmanager
    def doing(self, group: str, lane: str, what: str) -> Generator[None]:
        """The caller has the lane's turn."""
        self._doing[group, lane] = what
        try:
            yield
        finally:
            del self._doing[group, lane]

    def progress_of(self, manifest: Manifest, lane: Lane) -> str:
        """In a few words, and without a look at its files."""
        if doing := self._doing.get((manifest.group, lane.id)):
            return doing
        if lane.awaits_job and (job := self.job_of(lane)):
            return job.activity if job.is_running else "its child has ended"
        if lane.status == "verified" and (manifest.group, "") in self._doing:
            return "checking with the others"
        if lane.status == "planned" and (awaited := manifest.awaited_by(lane)):
            return f"waits for {listed(manifest.lane(each).items[0].id for each in awaited)}"
        return f"{lane.status}, as {lane.reason}" if lane.reason else lane.status

    def is_at_work(self, lane: Lane) -> bool:
        return (job := self.job_of(lane)) is not None and job.is_running

    def was_interrupted(self, lane: Lane) -> bool:
        """Whether it has failed only because its run was cancelled."""
        job = self.job_of(lane) if lane.status == "failed" else None
        return job is not None and job.cause == RUN_CANCELLED

    def is_in_head(self, git: Git, manifest: Manifest) -> bool:
        """Whether all of its work has passed together, and has been merged here."""
        return bool(
            manifest.integration and manifest.is_integrated and git.contains("HEAD", manifest.integration.commit)
        )

    def job_of(self, lane: Lane) -> Job | None:
        """Its last, unless that has been cleaned away."""
        with suppress(Refusal):
            return self.jobs.get(lane.jobs[-1]) if lane.jobs else None
        return None

    def require_idle(self, lane: Lane) -> None:
        if (job := self.job_of(lane)) and job.is_running:
            advice = 'agent_orchestrator {"action": "run"} waits for it, and verifies it'
            raise Refusal("blocked", f"The child of {lane.id} is still at work (job {job.id}). {advice}.")

    def refreshed(
        self, call: Call, group: str, only: Sequence[str] | None = None
    ) -> tuple[Manifest, dict[str, LaneChanges]]:
        """With what children and shell commands have done since it was last looked at."""
        manifest, git = self.runs.load(group), self.git(call)
        if manifest.status != "open":
            return manifest, {}
        # A job is looked at before its files, so that no ended job's last change is missed.
        seen = [(lane, self.job_of(lane)) for lane in manifest.lanes if lane.base and (only is None or lane.id in only)]
        changes: dict[str, LaneChanges] = {}
        for lane, _ in seen:
            call.check_cancelled()
            if work := changes_of(call, git, self.worktrees, self.receipts, manifest, lane):
                changes[lane.id] = work
        with self.runs.editing(group) as manifest:
            for before, job in seen:
                lane = manifest.lane(before.id)
                # Otherwise another call has moved it on, and knows better.
                if lane == before:
                    _take_in_job(lane, job)
                    if lane.id in changes:
                        take_in(lane, changes[lane.id])
        return manifest, changes

    def landed_files(self, call: Call, work: Iterable[Work]) -> set[str]:
        """The files that work has brought here since a verdict found it on its own branch.

        They count only if the checks have passed on all the files that are here now.
        """
        files: set[str] = set()
        with suppress(Refusal):
            for manifest in (self.runs.load(each.group) for each in work if not each.landed):
                git = self.git(call)
                if manifest.integration and self.is_in_head(git, manifest):
                    commit = manifest.integration.commit
                    others = {*git.differing(commit), *git.dirty()}
                    if not others or self._do_checks_hold(call):
                        files |= set(git.differing(manifest.base_commit, commit)) - others
        return files

    def _do_checks_hold(self, call: Call) -> bool:
        return all(
            (each := self.receipts.current(call, check)) and each.passed for check in self.receipts.checks().values()
        )

    def _work(self, call: Call) -> Iterator[Work]:
        """Of the session's groups: all that wait to be landed, and the last that was, in this task."""
        session = call.session.conversation
        own = [each for each in self.runs.all()[0] if each.owner == session and each.is_integrated]
        activity = activity_of(call.workspace, session)
        is_this_task = "integration_verifier" in activity.effects
        latest = max(own, key=lambda each: each.updated_at, default=None)
        with suppress(Refusal):
            for manifest in (each for each in own if each.status == "open" or (is_this_task and each is latest)):
                git = self.git(call)
                if self.is_in_head(git, manifest):
                    yield Work(manifest.group, git.branch() or "HEAD", landed=True)
                elif manifest.integration and manifest.status != "landed":
                    base = [manifest.base_commit, *manifest.merged_bases][-1]
                    files = (
                        git.differing(base, manifest.integration.commit) if manifest.group in activity.groups else []
                    )
                    yield Work(manifest.group, manifest.integration_branch, landed=False, files=files)

    def _objections(self, call: Call) -> Iterator[Unmet]:
        held = self.runs.lane_of(call.session.conversation, call.workspace.root)
        for group in self.runs.groups():
            held_lane = held.lane if held and held.group == group else None
            try:
                manifest = self.runs.load(group)
            except Refusal as refusal:
                if held_lane:
                    yield Unmet(refusal.message, "Mend the manifest")
                continue
            if manifest.status != "open":
                continue
            if manifest.owner == call.session.conversation:
                yield from self._objections_in(call, group, None)
            elif held_lane:
                yield from self._objections_in(call, group, [held_lane])

    def _objections_in(self, call: Call, group: str, only: Sequence[str] | None) -> Iterator[Unmet]:
        """The group's owner answers for all of it, and anybody else for `only` the lane that they hold."""
        is_owner = only is None
        give_up = call_text("agent_orchestrator", action="close", group=group)
        try:
            manifest, _ = self.refreshed(call, group, only)
        except Refusal as refusal:
            what = f"the lanes of {group} cannot be examined: {refusal.message.removesuffix('.')}"
            yield Unmet(what, f"Mend that, or call {give_up}" if is_owner else "Mend that, or report it")
            return
        for lane in manifest.lanes:
            if lane.violations and (only is None or lane.id in only):
                widen = call_text("agent_orchestrator", action="update", group=group, lane=lane.id, files=["..."])
                what = f"{lane.id} of {group} changed {listed(lane.violations)}, outside its files"
                yield Unmet(what, f"Put that back as it was, or have it added with {widen}")
        if is_owner and not manifest.is_integrated:
            yield Unmet(f"{manifest.headline}, and not integrated", f"{self.next_step(manifest)}, or {give_up}")

    def next_step(self, manifest: Manifest) -> str:
        def orchestrate(action: str, **params: object) -> str:
            return call_text("agent_orchestrator", action=action, group=manifest.group, **params)

        if manifest.is_integrated:
            return orchestrate("land")
        by_hand = [lane for lane in manifest.lanes if lane.status == "running" and not lane.jobs]
        if by_hand:
            return orchestrate("update", lane=by_hand[0].id, status="verified")
        if manifest.ready() or any(lane.status == "running" or self.was_interrupted(lane) for lane in manifest.lanes):
            return orchestrate("run")
        if stuck := [lane for lane in manifest.lanes if lane.status in ("blocked", "failed")]:
            # No child can take over what is being done in place.
            if stuck[0].in_place:
                return orchestrate("update", lane=stuck[0].id, status="verified")
            return orchestrate("run", lane=stuck[0].id, note="what to do differently")
        return call_text("integration_verifier", group=manifest.group)


def call_text(tool: str, **params: object) -> str:
    return f"{tool} {json.dumps(params)}"


def _take_in_job(lane: Lane, job: Job | None) -> None:
    if lane.awaits_job and not (job and job.is_running):
        lane.awaits_job = False
        if job and job.state != "done" and lane.status == "running":
            lane.become("failed", f"its child did not finish: {job.cause}")
