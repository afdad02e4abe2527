"""spec_gate, loop_transition and report_research_gate."""

import json
from collections.abc import Iterator
from typing import Any

import attrs

from ....base.errors import InvalidParams, Refusal
from ....base.spelling import camel_case
from ....base.wording import counted
from ....workflow.checks.activity import note_effect
from ....workflow.checks.globs import rooted
from ....workflow.gates import spec as specs
from ....workflow.gates.research import CitedSource, shortfall
from ....workflow.gates.task import Criterion, Spec, Task
from ....workflow.gates.verdict import is_outdated, revoked_by
from ....workspace.call import Call
from ...results.workflow.gates import DroppedFields, ResearchResult, SpecFields, SpecResult, TransitionResult
from ...services import Services
from ...tools.tool import Params
from ...tools.workflow.gates import ResearchParams, SpecParams, TransitionParams

_MAX_PARAMS_BYTES = 64 * 1024


def spec_gate(services: Services, call: Call, params: SpecParams) -> SpecResult:
    gates = services.gates
    _check_size(params)
    match params.action:
        case "start":
            task = specs.start(gates, call, _spec_in(services, call, params, _required(params.objective, "objective")))
            text = _summary(specs.spec_of(task), task)
        case "delta":
            change, handling = _required(params.delta, "delta"), _required(params.delta_handling, "deltaHandling")
            task = specs.amend(gates, call, change, handling, _spec_in(services, call, params, ""), params.drop or ())
            effect = _summary(specs.spec_of(task), task) if handling == "in-scope" else "It does not extend the spec."
            text = f"Recorded as {handling}. {effect}"
        case "clear":
            task = specs.clear(gates, call)
            text = "The spec is cleared. The baseline stays, and verdicts still name its criteria."
        case "snapshot":
            task = _snapshot(services, call)
            text = "\n".join([*_listing(task), *_standing(services, call, task)])
        case "list":
            task = gates.task(call)
            text = "\n".join([*_listing(task), *_standing(services, call, task)])
    dropped: list[DroppedFields] = [{"text": each.criterion.text, "why": each.why} for each in task.dropped]
    return {"text": text, "spec": task.spec and _fields(task.spec), "dropped": dropped, "records": task.records}


def loop_transition(services: Services, call: Call, params: TransitionParams) -> TransitionResult:
    step, following = _required(params.current_step, "currentStep"), _required(params.next_step, "nextStep")
    if params.new_work or params.new_work_handling:
        _required(params.new_work, "newWork")
        _required(params.new_work_handling, "newWorkHandling")
    with services.gates.changing(call) as task:
        entry = specs.record(task, "transition", **_given(params))
    text = f"Recorded: from {step} to {following}."
    if params.new_work_handling == "in-scope" and task.spec:
        text += ' If the new work needs more files or criteria, add them with spec_gate {"action": "delta"}.'
    return {"text": text, "record": entry}


def report_research_gate(services: Services, call: Call, params: ResearchParams) -> ResearchResult:
    _required(params.objective, "objective")
    sources = [
        CitedSource(each.url, each.retrieved_at, each.claims_used, each.confidence) for each in params.sources or ()
    ]
    lack = shortfall(sources, params.no_external_research_reason or "")
    with services.gates.changing(call) as task:
        specs.record(task, "research", **_given(params), shortfall=lack)
    note_effect(call, call.tool, holds=lack is None)
    if lack is None:
        return {"text": f"Research recorded, with {counted(len(sources), 'source')}.", "passed": True, "unmet": []}
    following = "Call report_research_gate again with more `sources`, or with `noExternalResearchReason`"
    text = f"The research is not enough: {lack}. {following}."
    return {"text": text, "passed": False, "unmet": [{"what": lack, "next": following}]}


def _required(text: str | None, field: str) -> str:
    if not (text and text.strip()):
        raise InvalidParams(f"`{field}` is required here, and must not be blank")
    return text.strip()


def _spelled(params: Any) -> dict[str, Any]:
    return {camel_case(name): value for name, value in attrs.asdict(params, recurse=False).items() if value}


def _check_size(params: Params) -> None:
    if len(json.dumps(params, default=_spelled)) > _MAX_PARAMS_BYTES:
        raise Refusal("too_large", f"A gate records up to {_MAX_PARAMS_BYTES >> 10} KiB a call. Say it more briefly.")


def _given(params: Params) -> dict[str, Any]:
    """The params as the wire spells them, to be recorded."""
    _check_size(params)
    given = json.loads(json.dumps(params, default=_spelled))
    return {name: value for name, value in given.items() if name not in ("session", "housekeeping")}


def _spec_in(services: Services, call: Call, params: SpecParams, objective: str) -> Spec:
    criteria: list[Criterion] = []
    for number, each in enumerate(params.acceptance_criteria or ()):
        text, check = (each, None) if isinstance(each, str) else (each.text, each.check)
        criteria.append(specs.parse_criterion(services.receipts, call, text, check, f"acceptanceCriteria[{number}]"))
    strategy, risks = ([each] if isinstance(each, str) else each or [] for each in (params.test_strategy, params.risks))
    return Spec(objective, rooted(params.scope or (), call.paths, "scope"), criteria, strategy, risks)


def _snapshot(services: Services, call: Call) -> Task:
    gates = services.gates
    task = gates.task(call)
    spec = specs.spec_of(task)
    findings = [(criterion.text, finding) for criterion, finding in services.judge.findings(call, task)]
    states = [
        {"text": text, "state": found.state, "evidence": found.evidence}
        if found
        else {"text": text, "state": "asserted"}
        for text, found in findings
    ]
    with gates.changing(call) as task:
        specs.record(task, "snapshot", objective=spec.objective, scope=spec.scope, acceptanceCriteria=states)
    return task


def _fields(spec: Spec) -> SpecFields:
    return {
        "objective": spec.objective,
        "scope": spec.scope,
        "acceptanceCriteria": [{"text": each.text, "check": each.check} for each in spec.criteria],
        "testStrategy": spec.test_strategy,
        "risks": spec.risks,
    }


def _summary(spec: Spec, task: Task) -> str:
    bound = sum(each.check is not None for each in spec.criteria)
    text = (
        f"Spec: {bound} of {len(spec.criteria)} criteria have a check; scope: {', '.join(spec.scope) or 'all files'}."
    )
    return text + (f" Dropped, and named in the verdict: {len(task.dropped)}." if task.dropped else "")


def _listing(task: Task) -> Iterator[str]:
    if spec := task.spec:
        yield f"Objective: {spec.objective}"
        yield f"Scope: {', '.join(spec.scope) or 'all files'}"
        for number, each in enumerate(spec.criteria, 1):
            yield f"{number}. {each.text} ({'no check' if each.check is None else json.dumps(each.check)})"
        yield from (f"Testing: {each}" for each in spec.test_strategy)
        yield from (f"Risk: {each}" for each in spec.risks)
    else:
        yield "This session has no spec."
    yield from (f"Dropped: {each.criterion.text} ({each.why})" for each in task.dropped)
    for each in task.records:
        if each["kind"] == "delta":
            yield f"Delta ({each['deltaHandling']}): {each['delta']}"
        elif each["kind"] == "transition":
            yield f"Step: from {each['currentStep']} to {each['nextStep']}"
    if snapshot := next((each for each in reversed(task.records) if each["kind"] == "snapshot"), None):
        for each in snapshot.get("acceptanceCriteria", ()):
            yield f"At the last snapshot, {each['state']}: {each['text']}. {each.get('evidence', '')}".rstrip()


def _standing(services: Services, call: Call, task: Task) -> Iterator[str]:
    if task.latest:
        services.gates.mark(call.check_cancelled)
        landed = services.lanes.landed_files(call, task.latest.work)
        outdated = ", outdated" if is_outdated(services.gates, task, landed) else ""
        revoked = ", revoked by a change" if revoked_by(services.gates, task, landed) else outdated
        yield f"Last verdict: {task.latest.verdict}{revoked}"
