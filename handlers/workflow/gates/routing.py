"""route, protocol, boundary and approval."""

from typing import cast

from ....base.errors import InvalidParams
from ....base.file_names import is_within, path_in
from ....workflow.gates import boundaries, routing
from ....workflow.gates.task import Task
from ....workflow.prompts.intent import Intent, intent_of
from ....workflow.prompts.protocols import PROTOCOLS
from ....workflow.prompts.risky_commands import find_boundaries
from ....workflow.prompts.secret_files import secrets_named
from ....workspace.call import Call
from ...results.common import Result
from ...results.workflow.gates import Boundary, BoundaryResult, RouteResult
from ...services import Services
from ...tools.lookup import each_tool
from ...tools.workflow.gates import ApprovalParams, BoundaryParams, ProtocolParams, RouteParams


def route(services: Services, call: Call, params: RouteParams) -> RouteResult:
    gates, is_new = services.gates, False
    if params.prompt is not None and params.kind is not None:
        raise InvalidParams("give `prompt` or `kind`, not both")
    gates.await_baseline(call)
    intent = None if params.prompt is None else intent_of(params.prompt)
    if params.kind is not None:
        intent = Intent(params.kind, is_named=True, mode=PROTOCOLS[params.kind].mode)
    is_steering = params.steering and gates.task(call).prompted is not None
    if params.steering and not is_steering:
        # No turn has begun that it could add to, so it begins one. Until then no boundary would bind the session.
        intent = intent or Intent(None)
    if is_steering:
        routing.steer(gates, call, intent)
    elif intent:
        services.judge.judge_interrupted(call)
        is_new = routing.route(gates, call, intent)
    task = boundaries.confirm(gates, call) if params.confirmed else gates.task(call)
    if intent:
        _log(services, call, task, intent, is_steering)
    return _result(services, call, task, task.kind or "none", is_new)


def protocol(services: Services, call: Call, params: ProtocolParams) -> RouteResult:
    result = _result(services, call, routing.take_up(services.gates, call, params.kind), params.kind, is_new=False)
    return {**result, "text": f"{result['text']} Its tools: {', '.join(result['tools'])}."}


def boundary(services: Services, call: Call, params: BoundaryParams) -> BoundaryResult:
    if (params.command is None) == (params.arguments is None):
        raise InvalidParams("give either `command` or `arguments`")
    files: list[str] = []
    if params.command is None:
        files = secrets_named(params.tool or "", params.arguments or {}, call.paths.folder)
        crossed = ["secrets"] if files else []
    else:
        crossed = find_boundaries(services.syntax.parsers, params.command, call.paths)
        call.workspace.events.add(call.session.conversation, "command")
    task = services.gates.tasks.get(call.session.conversation) if crossed else None
    closed = [each for each in crossed if not boundaries.is_open(call, task, each)]
    found, is_open = next(iter(closed or crossed), None), bool(crossed and not closed)
    standing = "which the person has confirmed" if is_open else "so the person must confirm it first"
    text = f"This crosses the approval boundary `{found}`, {standing}." if found else "This crosses no known boundary."
    root = call.workspace.root
    names = [call.paths.name(path_in(root, each) or "") if is_within(each, root) else each for each in files]
    return {
        "text": text,
        "boundary": cast(Boundary | None, found),
        "confirmed": is_open,
        "unconfirmed": cast(list[Boundary], closed),
        "files": names,
    }


def approval(services: Services, call: Call, params: ApprovalParams) -> Result:
    files = secrets_named("", {"paths": params.files or []}, call.paths.folder)
    may_change = params.tool is None or any(each.name == params.tool and each.changes_files for each in each_tool())
    boundaries.note_answer(services.gates, call, params.boundary, params.answer, files, may_change=may_change)
    return {"text": "Recorded."}


def _log(services: Services, call: Call, task: Task, intent: Intent, is_steering: bool) -> None:
    """The event also lays the prompt's mode on the session. A prompt that goes on with the work keeps the last."""
    session = call.session.conversation
    choice = services.modes.of(session)
    overlay = choice.routed if is_steering or intent.kind is None else intent.mode
    mode = choice._replace(routed=overlay).name
    call.workspace.events.add(
        session, "route", kind=task.kind, mode=mode, overlay=overlay, steering=is_steering or None
    )


def _result(services: Services, call: Call, task: Task, kind: str, is_new: bool) -> RouteResult:
    offered = PROTOCOLS[kind]
    # What was named stays on offer for as long as it binds.
    named = PROTOCOLS[task.named or "none"]
    required = routing.required_tools(task)
    boundary = task.boundary if kind == "approval-boundary" else None
    standing = f" ({boundary}, {'confirmed' if task.is_confirmed else 'not confirmed'})" if boundary else ""
    return {
        "text": offered.guidance and f"Protocol: {kind}{standing}. {offered.guidance}",
        "kind": kind,
        "named": task.named,
        "newTask": is_new,
        "boundary": cast(Boundary | None, boundary),
        "confirmed": task.is_confirmed,
        "required": required,
        "missing": routing.missing_tools(services.gates, call.session.conversation, task),
        "tools": list(dict.fromkeys([*required, *offered.tools, *named.tools])),
        "untrusted": [name for name, check in services.receipts.checks().items() if not check.is_trusted],
    }
