"""sessions."""

from typing import cast

from ...base.errors import Refusal
from ...base.file_names import escaped
from ...base.vcs.git import is_repository
from ...base.wording import counted, listed, one_line
from ...workflow.gates.routing import missing_tools
from ...workflow.gates.verdict import revoked_by
from ...workflow.git.git import worktrees_of
from ...workflow.lanes.manifest import Manifest
from ...workflow.memory.ledger import LedgerPage
from ...workspace.call import Call
from ..results.gates import LedgerSummaryFields, ManifestFields, SessionFields, SessionsResult, Verdict
from ..results.memory import SessionTodosFields
from ..services import Services
from ..tools.gates import SessionsParams
from .branches import worktree_fields
from .todos import todo_fields

_MAX_PATHS = 20
_OBJECTIVE_WIDTH = 1200


def sessions(services: Services, call: Call, params: SessionsParams) -> SessionsResult:
    gates, lanes = services.gates, services.lanes
    names = gates.active_sessions()[: params.limit]
    tasks = [gates.tasks.get(name) for name in names]
    if any(task and task.standing and task.standing.verdict == "passed" for task in tasks):
        gates.mark(call.check_cancelled)
    git = lanes.git(call) if is_repository(call.workspace.root) else None
    worktrees = worktrees_of(git) if git else []
    branch = next((each.branch for each in worktrees if each.path == call.workspace.root), None)
    found = [_session(services, call, name, branch) for name in names]
    manifests, problems = lanes.runs.all()
    rows = [_row(each) for each in found] or ["No session has done anything yet."]
    rows += [each.headline for each in manifests if each.status == "open"]
    rows += [f"Worktree {escaped(each.path)} ({each.branch or 'detached'})" for each in worktrees[1:]]
    return {
        "text": "\n".join([*([f"On {branch}."] if branch else []), *rows, *problems]),
        "sessions": found,
        "manifests": [_manifest_fields(each) for each in manifests],
        "worktrees": [worktree_fields(each) for each in worktrees],
    }


def _session(services: Services, call: Call, name: str, branch: str | None) -> SessionFields:
    gates, memory = services.gates, services.memory
    task, held = gates.tasks.get(name), services.lanes.runs.lane_of(name, call.workspace.root)
    standing = task and task.standing
    return {
        "name": name,
        "mode": services.modes.of(name).name,
        "protocol": task and task.kind,
        "missing": missing_tools(gates, name, task),
        "verdict": cast(Verdict, standing.verdict) if standing else None,
        "revoked": [call.paths.name(path) for path in revoked_by(gates, task)[:_MAX_PATHS]] if task else [],
        "unmet": standing.result["unmet"] if standing else [],
        "doubts": standing.result["doubts"] if standing else [],
        "lane": {"group": held.group, "id": held.lane} if held else None,
        "ledger": _ledger_fields(memory.ledger.page(name)),
        **_todos_fields(services, call, name),
        "branch": branch,
    }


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


def _manifest_fields(manifest: Manifest) -> ManifestFields:
    return {
        "group": manifest.group,
        "status": manifest.status,
        "owner": manifest.owner,
        "lanes": [{"id": lane.id, "status": lane.status} for lane in manifest.lanes],
    }


def _row(session: SessionFields) -> str:
    todos, lane, verdict = session["todos"], session["lane"], session["verdict"]
    parts = [
        f"mode {session['mode']}",
        session["protocol"] and f"protocol {session['protocol']}",
        session["missing"] and f"missing {', '.join(session['missing'])}",
        verdict and f"verdict {verdict}",
        session["revoked"] and f"revoked by a change to {listed(session['revoked'])}",
        lane and f"{lane['id']} of {lane['group']}",
        todos and f"{sum(each['status'] == 'done' for each in todos)} of {counted(len(todos), 'todo')} done",
        session.get("todosProblem"),
        session["ledger"]["objective"],
    ]
    return f"{session['name']}: {'; '.join(str(part) for part in parts if part)}"
