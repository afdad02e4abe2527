"""edit, write, apply, batch and restore."""

from functools import partial
from typing import Any

from ...base.errors import InvalidParams, Refusal
from ...base.wording import counted
from ...hashline.unified import is_unified
from ...workspace.call import Call
from ...workspace.commit.pending import Pending
from ...workspace.commit.transaction import Overtaken
from ...workspace.operations import reading, writing
from ...workspace.operations.applying import plan_diff
from ...workspace.operations.editing import plan_patch
from ...workspace.operations.moving import plan_moves
from ...workspace.operations.planning import Plan, carry_out
from ...workspace.operations.undoing import check_own_session
from ..params import parse_params
from ..replies.changes import outcome_result
from ..replies.moves import MoveFollower
from ..results.files import ChangeResult, PatchResult, RestoreResult
from ..services import Services
from ..tools.files import (
    TOOLS,
    ApplyParams,
    BatchParams,
    BatchRequest,
    EditParams,
    MoveParams,
    ReplaceParams,
    RestoreParams,
    WriteParams,
)
from .move import sources_of
from .replace import Replacer

_BATCHED = ("edit", "apply", "write", "replace", "move")


def edit(services: Services, call: Call, params: EditParams) -> PatchResult:
    patch, follower = _patch_of(call, params), MoveFollower(services, call)
    plan = partial(plan_patch, call, patch=patch, rebase=params.rebase)
    try:
        outcome = carry_out(call, plan, follower.follow, dry_run=params.dry_run, strict=params.strict)
    except Refusal as refusal:
        call.session.refused_patch = str(refusal.data.get("retry", patch)), call.paths.folder
        raise
    if not params.dry_run:
        call.session.refused_patch = None
    return follower.result(outcome)


def _patch_of(call: Call, params: EditParams) -> str:
    if params.input or (params.input is not None and not params.retry):
        return params.input
    if not params.retry:
        raise InvalidParams("`input` is required, or `retry`")
    check_own_session(call, "its last refused patch", "Send the patch again")
    patch, folder = call.session.refused_patch or ("", None)
    if folder != call.paths.folder:
        raise Refusal("not_found", "No refused patch from this folder is kept for this session. Send it as `input`.")
    return patch


def apply(services: Services, call: Call, params: ApplyParams) -> PatchResult:
    follower = MoveFollower(services, call)
    # A diff says all that is to change.
    plans = [_plan_to_apply(call, params.input), *([] if is_unified(params.input) else [follower.follow])]
    return follower.result(carry_out(call, *plans, dry_run=params.dry_run))


def _plan_to_apply(call: Call, text: str) -> Plan:
    if is_unified(text):
        return partial(plan_diff, call, text=text)
    return partial(plan_patch, call, patch=text, check_seen=False)


def write(services: Services, call: Call, params: WriteParams) -> ChangeResult:
    outcome = writing.write(call, params.path, params.content, force=params.force)
    (change,) = outcome.changes
    assert change.document
    old = change.before.text
    replaced = f", in place of {len(old.lines)}" if old else ""
    wrote = f"Wrote {counted(len(change.document.lines), 'line')}{replaced}."
    summary = wrote if outcome.commit else "The file already has this content."
    return outcome_result(services, call, outcome, rows=[call.rows.header(change.path, change.document), summary])


def batch(services: Services, call: Call, params: BatchParams) -> PatchResult:
    """Each request sees the files as those before it leave them."""
    if not params.requests:
        raise InvalidParams("`requests` must not be empty")
    follower = MoveFollower(services, call)
    requests = [_parsed(number, request) for number, request in enumerate(params.requests, 1)]
    plans = [partial(_plan_request, services, call, number, each) for number, each in enumerate(requests, 1)]
    strict = any(getattr(each, "strict", False) for each in requests)
    return follower.result(carry_out(call, *plans, follower.follow, dry_run=params.dry_run, strict=strict))


def _parsed(number: int, request: BatchRequest) -> Any:
    name = request.method.removeprefix("pillion/")
    try:
        if name not in _BATCHED:
            raise InvalidParams(f"`method` must be one of {', '.join(_BATCHED)}, not {request.method!r}")
        params: Any = parse_params(next(tool for tool in TOOLS if tool.name == name), request.params)
        if getattr(params, "dry_run", False) or getattr(params, "retry", False) or params.session:
            raise InvalidParams("`dryRun` and `session` are for the whole batch, and `retry` is for none")
        if getattr(params, "symbols", None) is not None:
            raise InvalidParams("a move of `symbols` cannot be part of a batch")
    except InvalidParams as invalid:
        raise InvalidParams(f"request {number}: {invalid}") from None
    return params


def _plan_request(services: Services, call: Call, number: int, params: object, pending: Pending) -> None:
    try:
        match params:
            case EditParams():
                plan_patch(call, pending, params.input or "", rebase=params.rebase)
            case ApplyParams():
                _plan_to_apply(call, params.input)(pending)
            case WriteParams():
                pending.add([writing.plan_write(call, pending, params.path, params.content, force=params.force)])
            case ReplaceParams():
                Replacer(services, call, params).plan(pending)
            case _:
                assert isinstance(params, MoveParams)
                plan_moves(call, pending, sources_of(params), params.target)
    except InvalidParams as invalid:
        raise InvalidParams(f"request {number}: {invalid}") from None
    except Overtaken:
        raise
    except Refusal as refusal:
        message = f"Request {number} was refused, so none was carried out. {refusal.message}"
        raise Refusal(refusal.reason, message, **refusal.data, request=number) from None


def restore(_: Services, call: Call, params: RestoreParams) -> RestoreResult:
    kept = reading.restore(call, [(entry.path, entry.tag, entry.ranges) for entry in params.shown])
    return {"text": f"Restored {kept} of {len(params.shown)} entries.", "restored": kept}
