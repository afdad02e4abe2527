"""parallel_work_plan, agent_orchestrator and integration_verifier."""

import shlex
from collections.abc import Iterator, Sequence

from ...base.errors import InvalidParams, Refusal
from ...base.file_names import escaped
from ...base.wording import counted, listed, one_line, within
from ...workflow.checks.activity import note_effect
from ...workflow.jobs.cleaning import left_by_children
from ...workflow.lanes import groups
from ...workflow.lanes.changes import LaneChanges
from ...workflow.lanes.dispatch import dispatch
from ...workflow.lanes.integration import Integrated, integrate
from ...workflow.lanes.lanes import Lanes
from ...workflow.lanes.manifest import Lane, Manifest
from ...workflow.lanes.planning.items import Conflict, Item, from_root
from ...workflow.lanes.verifying import verify
from ...workspace.call import Call
from ..replies.receipts import receipt_fields
from ..results.common import Result
from ..results.lanes import GroupResult, IntegrationResult, LaneFields, PlanResult
from ..services import Services
from ..tools.lanes import IntegrationParams, ItemParams, OrchestratorParams, PlanParams
from .jobs import job_fields, parent_of

_MAX_CONFLICTS = 10
_MAX_REPORT_CHARACTERS = 600


def parallel_work_plan(services: Services, call: Call, params: PlanParams) -> PlanResult:
    items = _items(call, params.items)
    plan = services.lanes.plan(call, items, params.max_lanes)
    services.lanes.runs.keep_plan(call.session.conversation, items, params.max_lanes)
    note_effect(call, call.tool)
    rows = [f"Conflict: {_described(each)}." for each in plan.conflicts[:_MAX_CONFLICTS]]
    if plan.conflict_count > _MAX_CONFLICTS:
        rows.append(f"[{plan.conflict_count - _MAX_CONFLICTS:,} more conflicts.]")
    for lane in plan.lanes:
        after = f" (after {listed(lane.depends_on)})" if lane.depends_on else ""
        rows.append(one_line(f"{lane.id}{after}: {', then '.join(item.id for item in lane.items)}"))
    title = f"{counted(len(plan.lanes), 'lane')} in {counted(len(plan.waves), 'wave')}."
    return {
        "text": within(call.max_bytes, f'{title} Begin with agent_orchestrator {{"action": "start"}}.', rows, "--json"),
        "lanes": [
            {
                "id": lane.id,
                "items": [item.id for item in lane.items],
                "serial": len(lane.items) > 1,
                "dependsOn": lane.depends_on,
            }
            for lane in plan.lanes
        ],
        "waves": plan.waves,
        "conflicts": [{"items": each.items, "kind": each.kind, "over": each.over} for each in plan.conflicts],
        "conflictCount": plan.conflict_count,
    }


def agent_orchestrator(services: Services, call: Call, params: OrchestratorParams) -> GroupResult | Result:
    lanes = services.lanes
    if params.action == "deactivate_lane":
        return {"text": _deactivate(lanes, call)}
    manifest = _start(lanes, call, params) if params.action == "start" else lanes.group_for(call, params.group)
    match params.action:
        case "dispatch":
            _dispatch(lanes, call, manifest, params)
        case "update":
            _update(lanes, call, manifest, params)
        case "activate_lane":
            lane = lanes.lane_for(call, manifest, params.lane or next((each.id for each in manifest.ready()), None))
            lane = groups.activate(lanes, call, manifest.group, lane.id).lane(lane.id)
            call.note(f"{lane.id} is active: you may change only its files, in {lane.worktree or 'this workspace'}.")
        case "close":
            groups.close(lanes, call, manifest.group, params.note)
        case _:
            pass
    if params.action in ("start", "dispatch", "activate_lane"):
        note_effect(call, call.tool)
    chosen = None if params.lane is None else manifest.lane(params.lane).id
    if params.wait:
        _wait_for_children(lanes, call, manifest.group, chosen)
    return _summary(lanes, call, manifest.group, chosen, with_reports=params.wait or params.action == "summarize")


def integration_verifier(services: Services, call: Call, params: IntegrationParams) -> IntegrationResult:
    lanes = services.lanes
    group = lanes.group_for(call, params.group).group
    with lanes.runs.turn(f"{group}..integration", call.check_cancelled):
        done = integrate(lanes, call, group)
    passed = done.outcome.status == "passed"
    note_effect(call, call.tool, holds=passed)
    return {
        "text": "\n".join(_integration_rows(lanes, done)),
        "passed": passed,
        "status": done.outcome.status,
        "branch": done.manifest.integration_branch,
        "commit": done.outcome.commit,
        "worktree": escaped(done.worktree),
        "merged": done.merged,
        "pending": done.pending,
        "conflicts": [
            {"source": each.source, "branch": each.branch, "paths": each.paths, "against": each.against}
            for each in done.conflicts
        ],
        "receipts": [receipt_fields(each) for each in done.receipts],
    }


def _items(call: Call, given: Sequence[ItemParams]) -> list[Item]:
    items = [Item(i.id, i.description, i.files or [], i.domains or [], i.depends_on or [], i.write) for i in given]
    return from_root(items, call.paths)


def _described(conflict: Conflict) -> str:
    why = {"files": " overlaps ".join(conflict.over), "no_scope": "one has no `files` or `domains`"}
    return one_line(f"{' and '.join(conflict.items)}, as {why.get(conflict.kind) or f'both have {conflict.over[0]}'}")


def _start(lanes: Lanes, call: Call, params: OrchestratorParams) -> Manifest:
    planned = (
        lanes.runs.last_plan(call.session.conversation) if params.items is None else (_items(call, params.items), None)
    )
    if planned is None:
        raise InvalidParams("`items` is required, as this session has made no plan with parallel_work_plan")
    plan = lanes.plan(call, *planned)
    return groups.start(lanes, call, plan, params.group, params.objective or "", params.base_ref)


def _deactivate(lanes: Lanes, call: Call) -> str:
    held = groups.deactivate(lanes, call)
    if not held:
        return "No lane was active."
    if held.is_by_worktree:
        return f"This is the worktree of {held.lane}, so that lane stays active here."
    return f"{held.lane} of {held.group} is no longer active."


def _wait_for_children(lanes: Lanes, call: Call, group: str, chosen: str | None) -> None:
    for lane in lanes.runs.load(group).lanes:
        if chosen in (None, lane.id) and (job := lanes.job_of(lane)):
            lanes.jobs.wait(call, job.id)


def _dispatch(lanes: Lanes, call: Call, manifest: Manifest, params: OrchestratorParams) -> None:
    manifest, _ = lanes.refreshed(call, manifest.group)
    manifest.require_open()
    chosen = manifest.ready() if params.lane is None else [manifest.lane(params.lane)]
    if not chosen:
        raise Refusal("blocked", f"No lane is ready: {manifest.headline}. Next: {lanes.next_step(manifest)}.")
    for count, lane in enumerate(chosen):
        try:
            with lanes.turn_of(call, manifest, lane):
                dispatch(lanes, call, manifest.group, lane.id, params.note, params.model, parent_of(params.parent))
        except Refusal as refusal:
            if not count:
                raise
            # Some children are running by now, which a refusal would hide.
            call.note(f"{listed(each.id for each in chosen[count:])} did not start. {refusal.message}")
            return
        note_effect(call, "worktree_manage")


def _update(lanes: Lanes, call: Call, manifest: Manifest, params: OrchestratorParams) -> None:
    if (params.status, params.note, params.files) == (None, None, None):
        raise InvalidParams("update needs `status`, `note` or `files`")
    lane, status = lanes.lane_for(call, manifest, params.lane), params.status
    with lanes.turn_of(call, manifest, lane):
        plain = None if status == "verified" else status
        groups.update(lanes, call, manifest.group, lane.id, plain, params.note, params.files or ())
        if status == "verified":
            verify(lanes, call, manifest.group, lane.id)


def _summary(lanes: Lanes, call: Call, group: str, chosen: str | None, *, with_reports: bool) -> GroupResult:
    manifest, works = lanes.refreshed(call, group)
    rows: list[str] = []
    for lane in manifest.lanes:
        if chosen in (None, lane.id):
            rows += _lane_rows(lanes, lane, works.get(lane.id), with_report=with_reports, is_whole=chosen is not None)
    outcome = manifest.integration
    following = lanes.next_step(manifest) if manifest.status == "open" else None
    title = f"{manifest.headline}.{f' Integration: {outcome.status}.' if outcome else ''}"
    return {
        "text": within(call.max_bytes, title, rows, "--json") + (f"\nNext: {following}" if following else ""),
        "group": group,
        "status": manifest.status,
        "manifest": escaped(lanes.runs.path(group)),
        "integration": outcome and outcome.status,
        "next": following,
        "lanes": [_lane_fields(lanes, manifest, lane, works.get(lane.id)) for lane in manifest.lanes],
    }


def _lane_rows(
    lanes: Lanes, lane: Lane, work: LaneChanges | None, *, with_report: bool, is_whole: bool
) -> Iterator[str]:
    parts = [
        f"{lane.status}{f', as {lane.reason}' if lane.reason else ''}",
        lane.status == "planned" and lane.depends_on and f"after {listed(lane.depends_on)}",
        work and work.changed and f"changed {listed(work.changed)}",
        lane.is_done and ", ".join(lane.receipts),
    ]
    yield one_line(
        f"{lane.id} ({listed(item.id for item in lane.items)}): {'; '.join(str(part) for part in parts if part)}"
    )
    if (job := lanes.job_of(lane)) and not lane.is_done:
        yield f"  {job.summary} Now: {job.activity}" if job.is_running else f"  {job.summary}"
        if with_report and job.report:
            yield f"  Its report: {job.report if is_whole else one_line(job.report, _MAX_REPORT_CHARACTERS)}"
    if lane.jobs:
        yield from (f"  {row}" for row in left_by_children(lanes.jobs.table, lane.jobs))


def _lane_fields(lanes: Lanes, manifest: Manifest, lane: Lane, work: LaneChanges | None) -> LaneFields:
    job = lanes.job_of(lane)
    return {
        "id": lane.id,
        "items": [item.id for item in lane.items],
        "status": lane.status,
        "reason": lane.reason,
        "files": lane.files,
        "dependsOn": lane.depends_on,
        "branch": manifest.branch_of(lane),
        "worktree": lane.worktree and escaped(lane.worktree),
        "commit": lane.commit,
        "changed": work.changed if work else [],
        "job": job_fields(job) if job else None,
    }


def _integration_rows(lanes: Lanes, done: Integrated) -> Iterator[str]:
    branch, status, place = done.manifest.integration_branch, done.outcome.status, escaped(done.worktree)
    if status == "conflict":
        yield f"Integration has a merge conflict: {done.outcome.summary}."
        merge = shlex.join(["git", "merge", done.conflicts[0].branch])
        yield f"Mend a lane and verify it again, or run `{merge}` in {place}, resolve and commit. Then call this again."
    elif status == "failed":
        yield f"The lanes pass alone, but fail together on {branch}: {done.outcome.summary}."
        yield f"Mend a lane and verify it again, or mend and commit in {place}. Then call this again."
        yield next(each.tail for each in done.receipts if not each.passed)
    elif status == "partial":
        yield f"{listed(done.merged)} pass together on {branch}, but {listed(done.pending)} is still to come."
        yield f"Next: {lanes.next_step(done.manifest)}"
    else:
        yield f"Integration passed on {branch}: {done.outcome.summary}."
        yield f"Your branch is untouched. `git merge --ff-only {branch}` takes the work."
        if in_place := [lane.id for lane in done.manifest.lanes if lane.in_place and lane.commit != lane.base]:
            yield f"Stash the files of {listed(in_place)} first: what was done in place is also still uncommitted."
