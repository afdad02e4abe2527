"""parallel_work_plan, agent_orchestrator and integration_verifier."""

from collections.abc import Sequence

from ....base.errors import InvalidParams, Refusal
from ....base.file_names import escaped
from ....base.wording import counted, listed, one_line, within
from ....workflow.checks.activity import note_effect
from ....workflow.lanes import groups
from ....workflow.lanes.dispatch import dispatch
from ....workflow.lanes.integration import Integrated, integrate
from ....workflow.lanes.landing import Landed, land
from ....workflow.lanes.lanes import Lanes
from ....workflow.lanes.manifest import Manifest
from ....workflow.lanes.planning.items import Conflict, Item, from_root
from ....workflow.lanes.running import GroupRun
from ....workflow.lanes.verifying import verify
from ....workspace.call import Call
from ...replies.receipts import receipt_fields
from ...results.common import Result
from ...results.workflow.lanes import GroupResult, IntegrationResult, PlanResult
from ...services import Services
from ...tools.workflow.lanes import IntegrationParams, ItemParams, OrchestratorParams, PlanParams
from .jobs import parent_of
from .lane_replies import group_result, integration_rows, landing_rows, summary

_MAX_CONFLICTS = 10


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
    chosen = None if params.lane is None else manifest.lane(params.lane).id
    if params.action == "run":
        return _run(lanes, call, manifest.group, chosen, params)
    if params.action == "land":
        return _land(lanes, call, manifest.group, force=params.force)
    if params.action == "summarize" and params.housekeeping and not params.wait:
        return group_result(lanes, manifest, {}, manifest.headline)
    _act(lanes, call, manifest, params)
    if params.wait:
        _wait_for_children(lanes, call, manifest.group, chosen)
    return summary(lanes, call, manifest.group, chosen, with_reports=params.wait or params.action == "summarize")


def _act(lanes: Lanes, call: Call, manifest: Manifest, params: OrchestratorParams) -> None:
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


def _run(lanes: Lanes, call: Call, group: str, again: str | None, params: OrchestratorParams) -> GroupResult:
    def start_child(lane: str) -> None:
        note = params.note if again in (None, lane) else None
        dispatch(lanes, call, group, lane, note, params.model, parent_of(params.parent))
        note_effect(call, "worktree_manage")

    problems, done = GroupRun(lanes, call, group, start_child).to_the_end(again)
    passed = done is not None and done.outcome.status == "passed"
    note_effect(call, call.tool)
    note_effect(call, "integration_verifier", holds=passed)
    findings = list(integration_rows(done)) if done else problems
    return {**summary(lanes, call, group, None, with_reports=True, findings=findings), "failed": not passed}


def _land(lanes: Lanes, call: Call, group: str, *, force: bool) -> GroupResult:
    done = land(lanes, call, group, force=force)
    note_effect(call, "integration_verifier", holds=isinstance(done, Landed))
    manifest = lanes.runs.load(group)
    if isinstance(done, Integrated):
        text = "\n".join([f"{group} was not landed, and your branch is untouched.", *integration_rows(done)])
        return {**group_result(lanes, manifest, {}, text), "failed": True}
    text = "\n".join(landing_rows(group, done))
    failed = not all(each.passed for each in done.receipts)
    return {**group_result(lanes, manifest, {}, text), "failed": failed, "kept": done.kept}


def integration_verifier(services: Services, call: Call, params: IntegrationParams) -> IntegrationResult:
    lanes = services.lanes
    group = lanes.group_for(call, params.group).group
    with lanes.integrating(call, group):
        done = integrate(lanes, call, group)
    passed = done.outcome.status == "passed"
    note_effect(call, call.tool, holds=passed)
    following = [f"Next: {lanes.next_step(done.manifest)}"] if passed or done.outcome.status == "partial" else []
    return {
        "text": "\n".join([*integration_rows(done), *following]),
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
