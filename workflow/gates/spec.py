"""Changing a task's spec. Nothing that it once asked for goes without a trace."""

import time
from collections.abc import Sequence
from typing import Any

from ...base.errors import InvalidParams, Refusal
from ...base.vcs.head_log import head_log_length
from ...workspace.call import Call
from ..checks.activity import note_effect
from ..checks.check import CommandCheck, ReceiptCheck, Written, parse_check
from ..checks.globs import Globs
from ..checks.receipts import Receipts
from .gates import Gates
from .routing import is_settled
from .task import NOTHING_PROVED, Criterion, Dropped, Spec, Task

MAX_CRITERIA = 200
_MAX_RECORDS = 100


def parse_criterion(receipts: Receipts, call: Call, text: str, check: Written | None, field: str) -> Criterion:
    if not text.strip():
        raise InvalidParams(f"`{field}` has no text")
    parsed = None if check is None else parse_check(check, f"{field}.check")
    if isinstance(parsed, ReceiptCheck):
        receipts.check_named(parsed.name)
    if isinstance(parsed, CommandCheck) and not receipts.may_run(parsed.command):
        call.note(f"The command of `{field}` is none of the trusted `[checks]`, so it will fail without being run.")
    return Criterion(text.strip(), check, call.paths.prefix if isinstance(check, dict) else "")


def start(gates: Gates, call: Call, spec: Spec) -> Task:
    before, doubts = gates.task(call), list[str]()
    # Where prompts are routed, only the next of them ends a task that did not pass.
    if (last := before.standing) and (last.verdict == "passed" or not before.kind):
        now = gates.mark(call.check_cancelled)
        if is_settled(gates, call, before):
            doubts = [each for each in last.result["doubts"] if each != NOTHING_PROVED]
            gates.begin(call.session.conversation, now)
    with gates.changing(call) as task:
        task.inherited += doubts
        _give_up(task, "the spec was started again")
        task.spec = Spec(spec.objective, spec.scope, [], spec.test_strategy, spec.risks)
        # The turn goes on, even where the task is a new one.
        task.kind, task.work, task.prompted, task.cleared = before.kind, before.work, before.prompted, before.cleared
        if task.prompted and task.head_log is None:
            task.head_log = head_log_length(call.workspace.root)
        _add(task, task.spec, spec.criteria)
        _reopen(task)
    note_effect(call, "spec_gate")
    _log(call, spec)
    return task


def amend(gates: Gates, call: Call, change: str, handling: str, added: Spec, dropped: Sequence[str]) -> Task:
    """`added` counts only for a change that is in scope. `dropped` are criteria, by their text or number."""
    with gates.changing(call) as task:
        spec = spec_of(task)
        for criterion in dict.fromkeys(_position(spec, each) for each in dropped):
            task.dropped.append(Dropped(spec.criteria[criterion], f"{handling}: {change}"))
        spec.criteria = [each for each in spec.criteria if all(each != gone.criterion for gone in task.dropped)]
        widened = [glob for glob in added.scope if glob not in spec.scope] if spec.scope else []
        if handling == "in-scope":
            scope = list(dict.fromkeys(spec.scope + added.scope))
            Globs(scope)  # Refuses a scope that is too large to compile.
            if spec.scope:
                spec.scope = scope
            elif added.scope:
                call.note("The spec has no scope, so it covers every file already. `start` sets one.")
            spec.risks += added.risks
            spec.test_strategy += added.test_strategy
            if task.former_scope:
                task.former_scope += widened
            _add(task, spec, added.criteria)
            _reopen(task)
        criteria = [each.text for each in added.criteria]
        record(task, "delta", delta=change, deltaHandling=handling, scope=widened, acceptanceCriteria=criteria)
    _log(call, spec)
    return task


def clear(gates: Gates, call: Call) -> Task:
    with gates.changing(call) as task:
        _give_up(task, "the spec was cleared")
    note_effect(call, "spec_gate", holds=False)
    return task


def spec_of(task: Task) -> Spec:
    if task.spec is None:
        raise Refusal("not_found", 'This session has no spec. Call spec_gate {"action": "start", "objective": ...}.')
    return task.spec


def record(task: Task, kind: str, **fields: Any) -> dict[str, Any]:
    entry = {"kind": kind, "time": time.time()} | {name: value for name, value in fields.items() if value}
    task.records.append(entry)
    if len(task.records) > _MAX_RECORDS:
        # Deltas go last, as verdicts name them.
        del task.records[next((n for n, each in enumerate(task.records[:-1]) if each["kind"] != "delta"), 0)]
    return entry


def _give_up(task: Task, why: str) -> None:
    if task.spec:
        task.dropped += (Dropped(each, why) for each in task.spec.criteria)
        # Once the session has worked under a scope, the narrowest that it had is the one to answer to.
        task.former_scope, task.spec = task.former_scope or task.spec.scope, None


def _reopen(task: Task) -> None:
    """A verdict on less than the spec now asks must not end the task. A failure stays, as its repeats are counted."""
    if task.standing and task.standing.is_clear:
        task.standing = None


def _add(task: Task, spec: Spec, criteria: Sequence[Criterion]) -> None:
    for each in criteria:
        if each not in spec.criteria:
            spec.criteria.append(each)
    # To bind a criterion that had no check drops nothing.
    kept = [*spec.criteria, *(Criterion(each.text, None, "") for each in spec.criteria)]
    task.dropped = [each for each in task.dropped if each.criterion not in kept]
    if len(spec.criteria) + len(task.dropped) > MAX_CRITERIA:
        raise Refusal("limit", f"A task takes {MAX_CRITERIA} criteria, dropped ones included. Nothing was recorded.")


def _position(spec: Spec, name: str) -> int:
    for position, criterion in enumerate(spec.criteria):
        if name.strip() in (criterion.text, str(position + 1)):
            return position
    raise Refusal("not_found", f'No criterion is {name!r}. spec_gate {{"action": "list"}} numbers them.')


def _log(call: Call, spec: Spec) -> None:
    call.workspace.events.add(call.session.conversation, "spec", objective=spec.objective, risks=spec.risks)
