"""sessions."""

from typing import Any

from ...base.errors import Refusal
from ...base.vcs.git import is_repository
from ...base.wording import counted, listed
from ...workflow.gates.routing import missing_tools
from ...workflow.gates.verdict import revoked_by
from ...workflow.git.git import worktrees_of
from ...workspace.call import Call
from ..services import Result, Services
from ..tools.gates import SessionsParams
from .todos import todo_fields

_MAX_PATHS = 20


def sessions(services: Services, call: Call, params: SessionsParams) -> Result:
    gates, lanes = services.gates, services.lanes
    names = gates.active_sessions()[: params.limit]
    tasks = [gates.tasks.get(name) for name in names]
    if any(task and task.standing and task.standing.verdict == "passed" for task in tasks):
        gates.mark(call.check_cancelled)
    git = lanes.git(call) if is_repository(call.workspace.root) else None
    worktrees = worktrees_of(git) if git else []
    branch = next((each.branch for each in worktrees if each.path == call.workspace.root), None)
    found = [_session(services, call, name) | {"branch": branch} for name in names]
    manifests, problems = lanes.runs.all()
    rows = [_row(each) for each in found] or ["No session has done anything yet."]
    rows += [each.headline for each in manifests if each.status == "open"]
    rows += [f"Worktree {each.fields['path']} ({each.branch or 'detached'})" for each in worktrees[1:]]
    return {
        "text": "\n".join([*([f"On {branch}."] if branch else []), *rows, *problems]),
        "sessions": found,
        "manifests": [each.brief for each in manifests],
        "worktrees": [each.fields for each in worktrees],
    }


def _session(services: Services, call: Call, name: str) -> dict[str, Any]:
    gates, memory = services.gates, services.memory
    task, held = gates.tasks.get(name), services.lanes.runs.lane_of(name, call.workspace.root)
    standing = task and task.standing
    fields: dict[str, Any] = {
        "name": name,
        "mode": services.modes.of(name).name,
        "protocol": task and task.kind,
        "missing": missing_tools(gates, name, task and task.kind),
        "verdict": standing and standing.verdict,
        "revoked": [call.paths.name(path) for path in revoked_by(gates, task)[:_MAX_PATHS]] if task else [],
        "unmet": standing.result["unmet"] if standing else [],
        "doubts": standing.result["doubts"] if standing else [],
        "lane": held and held.fields,
        "ledger": memory.ledger.summary(name),
    }
    try:
        return fields | {"todos": list(map(todo_fields, memory.todos.load(call, "session", name).todos))}
    except Refusal as refusal:
        return fields | {"todos": None, "todosProblem": refusal.message}


def _row(session: dict[str, Any]) -> str:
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
    return f"{session['name']}: {'; '.join(part for part in parts if part)}"
