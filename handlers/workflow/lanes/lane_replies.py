"""The replies about a group of lanes: where it stands, how its integration went, and its landing."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from ....base.file_names import escaped
from ....base.wording import counted, listed, one_line, within
from ....workflow.jobs.cleaning import left_by_children
from ....workflow.lanes.changes import LaneChanges
from ....workflow.lanes.integration import Integrated
from ....workflow.lanes.landing import Landed
from ....workflow.lanes.lanes import Lanes
from ....workflow.lanes.manifest import Lane, Manifest
from ....workspace.call import Call
from ...results.workflow.lanes import GroupResult, LaneFields
from .jobs import job_fields

_MAX_REPORT_CHARACTERS = 600


def summary(
    lanes: Lanes, call: Call, group: str, chosen: str | None, *, with_reports: bool, findings: Sequence[str] = ()
) -> GroupResult:
    manifest, works = lanes.refreshed(call, group)
    shown = [lane for lane in manifest.lanes if chosen in (None, lane.id)]
    rows = [*(_lane_row(lane, works.get(lane.id)) for lane in shown), *findings]
    for lane in shown:
        rows += _child_rows(lanes, lane, with_report=with_reports, is_whole=chosen is not None)
    outcome = manifest.integration
    title = f"{manifest.headline}.{f' Integration: {outcome.status}.' if outcome and not findings else ''}"
    result = group_result(lanes, manifest, works, within(call.max_bytes, title, rows, "--json"))
    if result["next"]:
        result["text"] += f"\nNext: {result['next']}"
    return result


def group_result(lanes: Lanes, manifest: Manifest, works: Mapping[str, LaneChanges], text: str) -> GroupResult:
    return {
        "text": text,
        "group": manifest.group,
        "status": manifest.status,
        "manifest": escaped(lanes.runs.path(manifest.group)),
        "integration": manifest.integration and manifest.integration.status,
        "next": lanes.next_step(manifest) if manifest.status == "open" else None,
        "lanes": [_lane_fields(lanes, manifest, lane, works.get(lane.id)) for lane in manifest.lanes],
    }


def integration_rows(done: Integrated) -> Iterator[str]:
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
    else:
        yield f"Integration passed on {branch}: {done.outcome.summary}."


def landing_rows(group: str, done: Landed) -> Iterator[str]:
    place = f"{escaped(done.branch or 'HEAD')} ({done.commit[:10]})"
    if done.paths:
        yield f"Landed {group} on {place}."
        yield f"It changed {counted(len(done.paths), 'file')}: {listed(done.paths)}."
    else:
        yield f"The work of {group} is on {place} already."
    if failure := next((each for each in done.receipts if not each.passed), None):
        yield f"That commit passes its checks. With what is uncommitted here, {failure.summary}:\n{failure.tail}"
    elif done.receipts:
        yield "What was uncommitted here still is, and the checks pass with it too."
    if done.removed_worktrees or done.removed_branches:
        branches = "1 branch" if done.removed_branches == 1 else f"{done.removed_branches:,} branches"
        yield f"Removed {counted(done.removed_worktrees, 'worktree')} and {branches}."
    yield from done.kept
    if done.kept:
        yield "`land` tidies up again once that is settled."


def _lane_row(lane: Lane, work: LaneChanges | None) -> str:
    parts = [
        f"{lane.status}{f', as {lane.reason}' if lane.reason else ''}",
        lane.status == "planned" and lane.depends_on and f"after {listed(lane.depends_on)}",
        work and work.changed and f"changed {listed(work.changed)}",
        lane.is_done and ", ".join(lane.receipts),
    ]
    said = "; ".join(str(part) for part in parts if part)
    return one_line(f"{lane.id} ({listed(item.id for item in lane.items)}): {said}")


def _child_rows(lanes: Lanes, lane: Lane, *, with_report: bool, is_whole: bool) -> Iterator[str]:
    if (job := lanes.job_of(lane)) and (with_report or not lane.is_done):
        yield f"{lane.id}: {job.summary}" + (f" Now: {job.activity}" if job.is_running else "")
        if with_report and job.report:
            yield f"  Its report: {job.report if is_whole else one_line(job.report, _MAX_REPORT_CHARACTERS)}"
    if lane.jobs:
        yield from (f"{lane.id}: {row}" for row in left_by_children(lanes.jobs.table, lane.jobs))


def _lane_fields(lanes: Lanes, manifest: Manifest, lane: Lane, work: LaneChanges | None) -> LaneFields:
    job = lanes.job_of(lane)
    return {
        "id": lane.id,
        "items": [item.id for item in lane.items],
        "status": lane.status,
        "progress": one_line(lanes.progress_of(manifest, lane)),
        "reason": lane.reason,
        "files": lane.files,
        "dependsOn": lane.depends_on,
        "branch": manifest.branch_of(lane),
        "worktree": lane.worktree and escaped(lane.worktree),
        "commit": lane.commit,
        "changed": work.changed if work else [],
        "job": job_fields(job) if job else None,
    }
