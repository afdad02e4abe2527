"""dogfood."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from ....base.errors import Refusal
from ....base.wording import counted, one_line, timestamp
from ....workflow.dogfood import recording
from ....workflow.dogfood.cases import KEPT_WEEKS
from ....workflow.dogfood.outcomes import RECURRING, Case, Outcome, Week, counts_of, weeks_of
from ....workspace.call import Call
from ...results.workflow.dogfood import CaseFields, CaseWeekFields, DogfoodResult
from ...services import Services
from ...tools.workflow.dogfood import DogfoodParams

_LISTED = {"status": 5, "queue": 10}
_OFF = f"Dogfood is off. To switch it on, set `[dogfood] enabled = true` in config.toml, or {recording.VARIABLE}=auto."
_NO_CASES = "There are no cases yet."


def dogfood(services: Services, call: Call, params: DogfoodParams) -> DogfoodResult:
    is_on = recording.is_on(call)
    recording.expire(call)
    if params.action == "record":
        if is_on:
            _record(services, call, params)
        return {"text": "Recorded." if is_on else _OFF, "enabled": is_on}
    cases = recording.ended_cases(call)
    result: DogfoodResult = {"text": "", "enabled": is_on, "counts": _by_name(counts_of(cases))}
    if params.action in ("weekly", "report"):
        weeks = weeks_of(cases)[: 1 if params.action == "weekly" else None]
        rows = [row for week in weeks for row in _week_rows(week)] or [_NO_CASES if is_on else _OFF]
        return {**result, "text": "\n".join(rows), "weeks": list(map(_week_fields, weeks))}
    if params.action == "explain":
        shown = [_numbered(cases, params.id)]
        rows = list(_explanation(shown[0], cases))
    else:
        chosen = [each for each in reversed(cases) if params.action == "status" or each.outcome == "review"]
        shown = chosen[: _LISTED[params.action]]
        rows = _status_rows(cases, is_on=is_on) if params.action == "status" else [_queue_row(len(chosen))]
        rows += (f"  {each.id:>4}  {_when(each)}  {each.outcome:<8}  {each.reason}" for each in shown)
    return {**result, "text": "\n".join(rows), "cases": list(map(_case_fields, shown))}


def _record(services: Services, call: Call, params: DogfoodParams) -> None:
    session = call.session.conversation
    if params.steering:
        return recording.record_steering(call)
    task = services.gates.tasks.get(session)
    return recording.record(call, params.prompt or "", services.modes.of(session).name, task and task.kind)


def _numbered(cases: Sequence[Case], number: int | None) -> Case:
    if found := next((each for each in cases if each.id == number), None):
        return found
    kept = f"Those that have ended run from {cases[0].id} to {cases[-1].id}." if cases else _NO_CASES
    raise Refusal("not_found", f"There is no case {number}. {kept}")


def _status_rows(cases: Sequence[Case], *, is_on: bool) -> list[str]:
    rows = ["Dogfood is on. Of a prompt it keeps a salted hash, and never the text." if is_on else _OFF]
    if cases:
        return [*rows, f"{counted(len(cases), 'case')} in the last {KEPT_WEEKS} weeks: {_rates(counts_of(cases))}."]
    return [*rows, _NO_CASES] if is_on else rows


def _queue_row(count: int) -> str:
    latest = f" The latest {_LISTED['queue']}:" if count > _LISTED["queue"] else ""
    return f"{counted(count, 'case')} for review.{latest}" if count else "No case is for review."


def _week_rows(week: Week) -> Iterator[str]:
    yield f"Week of {week.monday}: {counted(sum(week.counts.values()), 'case')}"
    yield f"  {_rates(week.counts)}"
    yield from (f"  In {count:,} cases {one_line(trouble)}." for trouble, count in week.troubles)
    if not week.troubles:
        yield f"  No trouble was seen {RECURRING} times."


def _explanation(case: Case, cases: Sequence[Case]) -> Iterator[str]:
    yield f"Case {case.id}, {_when(case)}: {case.outcome}, as {case.reason}."
    yield from (f"  - {one_line(trouble)}" for trouble in case.troubles if trouble != case.reason)
    yield f"  Mode {case.mode}" + (f", protocol {case.protocol}" if case.protocol else "")
    yield f"  Calls: {one_line(', '.join(f'{tool} {count:,}' for tool, count in case.tools.items())) or 'none'}"
    earlier = [each.id for each in cases if each.prompt_hash == case.prompt_hash and each.id < case.id]
    yield f"  Prompt hash {case.prompt_hash}" + (f", as in case {earlier[-1]}" if earlier else "")


def _rates(counts: Mapping[Outcome, int]) -> str:
    return ", ".join(f"{count / sum(counts.values()):.0%} {outcome}" for outcome, count in counts.items())


def _when(case: Case) -> str:
    return datetime.fromtimestamp(case.time).strftime("%Y-%m-%d %H:%M")


def _by_name(counts: Mapping[Outcome, int]) -> dict[str, int]:
    return {str(outcome): count for outcome, count in counts.items()}


def _week_fields(week: Week) -> CaseWeekFields:
    return {"monday": week.monday.isoformat(), "counts": _by_name(week.counts), "troubles": dict(week.troubles)}


def _case_fields(case: Case) -> CaseFields:
    return {
        "id": case.id,
        "time": timestamp(case.time),
        "promptHash": case.prompt_hash,
        "mode": case.mode,
        "protocol": case.protocol,
        "tools": case.tools,
        "outcome": case.outcome,
        "reasons": list(dict.fromkeys([case.reason, *case.troubles])),
    }
