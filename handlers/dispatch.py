"""Running a tool: params in, one handler, and a reply or refusal that carries what it showed."""

import importlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, get_type_hints

from ..base.errors import InvalidParams, Refusal
from ..workspace.call import Call
from ..workspace.commit.recovery import recover_if_abandoned
from ..workspace.requests import Request
from ..workspace.state.sessions import Shown
from .replies.lsp import late_fields
from .results.common import CommonFields, Result, ShownFields
from .services import Services
from .tools.tool import Params, Tool
from .workflow.learning.events import log_result


def run(services: Services, tool: Tool, call: Call, params: Params, agent: object | None) -> dict[str, object]:
    """`agent` stands for the connection, if that is an agent's."""
    is_own_session = params.session is None and (tool.is_logged or tool.name == "event")
    request = Request(
        call,
        is_work=tool.is_logged and not params.housekeeping,
        only_reads=tool.group == "core" and not tool.changes_files,
        agent=agent if is_own_session else None,
    )
    for subscriber in services.subscriptions.request_began:
        subscriber(request)
    if params.housekeeping:
        return _run_unnoticed(services, tool, call, params)
    try:
        _check_may_act(tool, call, params)
        # A change does both later, once it holds the commit lock.
        if not tool.changes_files:
            recover_if_abandoned(call.workspace)
            call.catch_up_with_editors()
        result = handler_of(tool.function)(services, call, params)
    except Refusal as refusal:
        data = {**refusal.data, **late_fields(services, tool, call, refusal.data)}
        message, shown = call.finish(refusal.message)
        log_result(call, tool, params, shown, (refusal.reason, refusal.message))
        raise Refusal(refusal.reason, message, **data, **_shown_field(call, shown)) from None
    late = late_fields(services, tool, call, result)
    text, shown = call.finish(result["text"])
    log_result(call, tool, params, shown)
    return {**result, **late, **_shown_field(call, shown), "text": text}


def _check_may_act(tool: Tool, call: Call, params: Params) -> None:
    if tool.changes_state and tool.for_models and getattr(params, "action", None) not in tool.read_only_actions:
        call.paths.access.check_acting(call.paths.prefix)


def _run_unnoticed(services: Services, tool: Tool, call: Call, params: Params) -> dict[str, object]:
    """It waits for no editor, makes nothing seen, and leaves the notes that are told only once for a reader."""
    changes_files = tool.changes_files and getattr(params, "action", None) not in tool.read_only_actions
    if changes_files or (tool.group == "core" and not tool.serves_clients):
        raise InvalidParams("`housekeeping` is not for a tool that reads, searches or changes files")
    result = handler_of(tool.function)(services, call, params)
    return {**result, "text": call.with_notes(result["text"])}


@cache
def handler_of(function: str) -> Callable[[Services, Call, Params], Result]:
    module, _, name = function.partition(":")
    return getattr(importlib.import_module(f".{module}", __package__), name)


def result_type_of(tool: Tool) -> Any:
    """A TypedDict, or a union of them."""
    return get_type_hints(handler_of(tool.function))["return"]


def _shown_field(call: Call, shown: Sequence[Shown]) -> CommonFields:
    entries: list[ShownFields] = [
        {"path": call.paths.name(path), "tag": tag, "ranges": ranges.spans} for path, tag, ranges in shown
    ]
    return {"shown": entries} if entries else {}
