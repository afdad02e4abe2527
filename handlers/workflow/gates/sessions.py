"""sessions."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from ....base.errors import Refusal
from ....base.vcs.git import is_repository
from ....base.wording import counted, listed, one_line, timestamp
from ....workflow.checks.activity import activity_of
from ....workflow.gates.routing import missing_tools
from ....workflow.gates.verdict import is_outdated, revoked_by
from ....workflow.git.git import worktrees_of
from ....workflow.lanes.lanes import Lanes
from ....workflow.lanes.manifest import Manifest
from ....workflow.memory.ledger import LedgerPage
from ....workflow.ulw.harness import Harness
from ....workspace.call import Call
from ...results.workflow.gates import LedgerSummaryFields, ManifestFields, SessionFields, SessionsResult, Verdict
from ...results.workflow.memory import SessionTodosFields
from ...services import Services
from ...tools.workflow.gates import SessionsParams
from ..lanes.branches import worktree_fields
from ..memory.todos import todo_fields
from .session_replies import UNTITLED, session_rows

_MAX_PATHS = 20
_OBJECTIVE_WIDTH = 1200
_TITLE_WIDTH = 60


def sessions(services: Services, call: Call, params: SessionsParams) -> SessionsResult:
    gates, lanes = services.gates, services.lanes
    active, live = gates.active_sessions(), services.presence.live()
    chosen = set(sorted(active, key=lambda name: name not in live)[: params.limit])
    if any((task := gates.tasks.get(name)) and task.latest for name in chosen):
        gates.mark(call.check_cancelled)
    git = lanes.git(call) if is_repository(call.workspace.root) else None
    worktrees = worktrees_of(git) if git else []
    branch = next((each.branch for each in worktrees if each.path == call.workspace.root), None)
    manifests, problems = lanes.runs.all()
    result: SessionsResult = {
        "text": "",
        "sessions": [
            _session(services, call, name, active[name], branch, manifests, is_live=name in live)
            for name in active
            if name in chosen
        ],
        "manifests": [_manifest_fields(lanes, each) for each in manifests],
        "worktrees": [worktree_fields(each) for each in worktrees],
    }
    return {**result, "text": "\n".join([*session_rows(result, verbose=params.verbose), *problems])}


def _session(
    services: Services,
    call: Call,
    name: str,
    time: float,
    branch: str | None,
    manifests: list[Manifest],
    *,
    is_live: bool,
) -> SessionFields:
    gates, lanes = services.gates, services.lanes
    task, held = gates.tasks.get(name), lanes.runs.lane_of(name, call.workspace.root)
    standing = task and task.latest
    landed = lanes.landed_files(call, standing.work if standing else ())
    page, todos = services.memory.ledger.page(name), _todos_fields(services, call, name)
    title = next(each for each in _titles(services, call, name, page, todos, manifests) if each and each.strip())
    return {
        "name": name,
        "title": one_line(title, _TITLE_WIDTH),
        # A stray command is no work.
        "live": is_live and (title != UNTITLED or standing is not None or services.presence.has_agent(name)),
        "lastActive": timestamp(time),
        "mode": services.modes.of(name).name,
        "protocol": task and task.kind,
        "missing": missing_tools(gates, name, task),
        "verdict": cast(Verdict, standing.verdict) if standing else None,
        "outdated": task is not None and is_outdated(gates, task, landed),
        "revoked": [call.paths.name(path) for path in revoked_by(gates, task, landed)[:_MAX_PATHS]] if task else [],
        "unmet": standing.result["unmet"] if standing else [],
        "doubts": standing.result["doubts"] if standing else [],
        "lane": {"group": held.group, "id": held.lane} if held else None,
        "ledger": _ledger_fields(page),
        **todos,
        "branch": branch,
    }


def _titles(
    services: Services, call: Call, name: str, page: LedgerPage, todos: SessionTodosFields, manifests: list[Manifest]
) -> Iterator[str | None]:
    """The best first. No prompt is among them, as none is stored."""
    yield page.objective
    is_long = (task := services.gates.tasks.get(name)) and "ulw" in (task.named, task.work)
    if is_long:
        with suppress(Refusal):
            yield Harness(call, name).objective()
    if name.startswith("job-"):
        with suppress(Refusal):
            yield f"Child: {services.jobs.table.get(name.removeprefix('job-')).prompt}"
    yield from (each.objective for each in manifests if each.owner == name and each.status == "open")
    by_urgency = sorted(
        todos["todos"] or (), key=lambda each: (each["status"] != "in_progress", each["status"] == "done")
    )
    yield from (each["text"] for each in by_urgency)
    if paths := activity_of(call.workspace, name).paths or page.changed:
        yield f"Changes to {listed(map(call.paths.name, paths))}"
    yield "A long task, not yet planned" if is_long else UNTITLED


def _todos_fields(services: Services, call: Call, session: str) -> SessionTodosFields:
    try:
        return {"todos": list(map(todo_fields, services.memory.todos.load(call, "session", session).todos))}
    except Refusal as refusal:
        return {"todos": None, "todosProblem": refusal.message}


def _ledger_fields(page: LedgerPage) -> LedgerSummaryFields:
    return {
        "objective": page.objective and one_line(page.objective, _OBJECTIVE_WIDTH),
        "entries": len(page.entries),
        "blockers": sum(entry.kind == "blocker" for entry in page.entries),
        "changedFiles": len(page.changed),
        "verifications": len(page.verifications),
    }


def _manifest_fields(lanes: Lanes, manifest: Manifest) -> ManifestFields:
    done = sum(lane.is_done for lane in manifest.lanes)
    progress = (
        "ready to land" if manifest.is_integrated else f"{done} of {counted(len(manifest.lanes), 'lane')} verified"
    )
    return {
        "group": manifest.group,
        "status": manifest.status,
        "title": one_line(manifest.objective, _TITLE_WIDTH) or manifest.group,
        "progress": progress if manifest.status == "open" else manifest.status,
        "owner": manifest.owner,
        "lanes": [
            {
                "id": lane.id,
                "title": one_line(listed(item.id for item in lane.items), _TITLE_WIDTH),
                "status": lane.status,
                "progress": one_line(lanes.progress_of(manifest, lane)),
            }
            for lane in manifest.lanes
        ],
    }
