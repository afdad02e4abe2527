"""route and boundary."""

from typing import cast

from ...base.errors import InvalidParams
from ...workflow.gates import routing
from ...workflow.prompts.intent import Intent, intent_of
from ...workflow.prompts.protocols import PROTOCOLS
from ...workflow.prompts.risky_commands import find_boundary
from ...workspace.call import Call
from ..results.gates import Boundary, BoundaryResult, RouteResult
from ..services import Services
from ..tools.gates import BoundaryParams, RouteParams


def route(services: Services, call: Call, params: RouteParams) -> RouteResult:
    gates, is_new = services.gates, False
    if params.prompt is not None and params.kind is not None:
        raise InvalidParams("give `prompt` or `kind`, not both")
    gates.await_baseline(call)
    if params.kind is not None:
        is_new = routing.route(gates, call, Intent(params.kind, is_order=True))
    elif params.prompt is not None:
        is_new = routing.route(gates, call, intent_of(params.prompt))
    task = routing.confirm(gates, call) if params.confirmed else gates.task(call)
    kind = task.kind or "none"
    protocol = PROTOCOLS[kind]
    boundary = task.boundary if kind == "approval-boundary" else None
    standing = f" ({boundary}, {'confirmed' if task.is_confirmed else 'not confirmed'})" if boundary else ""
    return {
        "text": protocol.guidance and f"Protocol: {kind}{standing}. {protocol.guidance}",
        "kind": kind,
        "newTask": is_new,
        "boundary": cast(Boundary | None, boundary),
        "confirmed": task.is_confirmed,
        "required": protocol.required,
        "missing": routing.missing_tools(gates, call.session.conversation, kind),
        "tools": protocol.tools,
    }


def boundary(services: Services, call: Call, params: BoundaryParams) -> BoundaryResult:
    found = find_boundary(services.syntax.parsers, params.command, call.paths)
    task = services.gates.tasks.get(call.session.conversation)
    is_confirmed = bool(found and task and task.is_confirmed and task.boundary == found)
    standing = "which the person has confirmed" if is_confirmed else "so the person must confirm it first"
    text = f"This crosses the approval boundary `{found}`, {standing}." if found else "This crosses no known boundary."
    return {"text": text, "boundary": cast(Boundary | None, found), "confirmed": is_confirmed}
