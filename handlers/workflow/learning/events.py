"""What goes into the event log: each tool's result, and what clients report. Never an argument, output or error."""

import os
from collections.abc import Sequence

from ....base.file_names import path_in
from ....workflow.evolver.error_signature import error_signature
from ....workflow.evolver.evolver import is_switched_off
from ....workspace.call import Call
from ....workspace.state.sessions import Shown
from ...results.common import Result
from ...services import Services
from ...tools.tool import Params, Tool
from ...tools.workflow.checks import EventParams

_MAX_PATHS = 10


def log_result(
    call: Call, tool: Tool, params: Params | None, shown: Sequence[Shown] = (), failure: tuple[str, str] | None = None
) -> None:
    """`failure` is a reason and a message."""
    # A stop hook's question is not the agent's call.
    if tool.is_logged and not getattr(params, "reuse", False):
        call.workspace.events.add(
            call.session.conversation,
            "tool_result",
            tool=tool.name,
            action=getattr(params, "action", None),
            dryRun=getattr(params, "dry_run", None) or None,
            paths=[each.path for each in shown[:_MAX_PATHS]] or None,
            success=failure is None,
            child=call.is_delegated or None,
            reason=failure and failure[0],
            errsig=failure and error_signature(failure[1].partition("\n")[0]),
        )


def event(services: Services, call: Call, params: EventParams) -> Result:
    path = params.path and path_in(call.workspace.root, os.path.realpath(call.paths.absolute(params.path)))
    success = params.success
    if success is None and params.name == "tool_result":
        success = params.error is None and not params.exit_code
    call.workspace.events.add(
        call.session.conversation,
        params.name,
        reported=True,
        tool=params.tool,
        paths=[path] if path else None,
        success=success,
        exitCode=params.exit_code,
        durationMs=params.duration_ms,
        errsig=error_signature(params.error) if params.error else None,
        child=call.is_delegated or None,
        evolverOff=is_switched_off(call.environment) or None,
    )
    services.gates.note_reported(call, params.name, (params.duration_ms or 0) / 1000)
    return {"text": f"Logged {params.name}."}
