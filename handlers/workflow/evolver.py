"""evolver."""

import os
from collections import Counter
from collections.abc import Callable

from ...base.errors import InvalidParams, Refusal
from ...base.file_names import escaped
from ...base.wording import counted
from ...workflow.evolver.analysis import described
from ...workflow.evolver.evolver import OFF_SWITCH, Evolver, EvolverReport, is_switched_off
from ...workflow.evolver.tallies import WEEKS
from ...workspace.call import Call
from ...workspace.state.events import State
from ..services import Result, Services
from ..tools.learning import EvolverParams


def evolver(services: Services, call: Call, params: EvolverParams) -> Result:
    action, argument, its = params.action, params.argument, services.recorder.evolver
    try:
        # What ended before this call belongs to its answer, and to the time before a switch.
        services.recorder.record()
    except Refusal as refusal:
        call.note(f"Sessions are not being recorded. {refusal.message}")
    if action in ("disable", "enable"):
        its.switch(on=action == "enable")
    if off := _why_off(its, call):
        if action in ("promote", "import") or (argument and action != "tail"):
            raise Refusal("blocked", off)
        if action in ("show-digest", "run", "disable", "enable"):
            return {"text": off, "enabled": False, "digest": ""}
        call.note(off)
    return _ACTIONS[action](its, call, argument) | {"enabled": not off}


def _why_off(its: Evolver, call: Call) -> str | None:
    if is_switched_off(call.environment):
        return f"The evolver is off, as {OFF_SWITCH} is 1."
    return "The evolver is off. `pillion evolver enable` turns it on." if its.is_disabled else None


def _status(its: Evolver, call: Call, _argument: str | None) -> Result:
    result = _reported(its.report())
    by_monday = call.workspace.events.state(WEEKS)
    weeks: list[State] = [{"monday": monday, **week} for monday, week in sorted(by_monday.items())]
    lines = [
        f"  {week['monday']}: {counted(week['calls'], 'call')}; verdicts: {_commonest_first(week['verdicts'])}; "
        f"refusals: {_commonest_first(week['refusals'])}"
        for week in weeks
    ]
    if damaged := len(call.workspace.events.damaged):
        call.note(f"Skipped {counted(damaged, 'damaged event')} of this workspace's log.")
    weekly = ["This workspace, by the week from Monday:", *lines] if weeks else []
    return result | {"text": "\n".join([str(result["text"]), *weekly, f"Files: {its.files.folder}"]), "weeks": weeks}


def _show_digest(its: Evolver, _call: Call, _argument: str | None) -> Result:
    digest = its.report().digest
    return {"text": digest or "There is no digest yet. It comes when a session has ended.", "digest": digest}


def _tail(its: Evolver, _call: Call, argument: str | None) -> Result:
    if argument is not None and not (argument.isdecimal() and len(argument) < 9 and int(argument)):
        raise InvalidParams(f"`argument` must be a number of sessions, not {argument!r}")
    records, corrupt = its.files.history(int(argument or 10))
    lines = [
        escaped(f"{each.timestamp} {each.outcome}: {each.summary}. {' '.join(each.signals)}".strip())
        for each in records
    ]
    return {
        "text": "\n".join(lines or ["No session has been recorded."]) + _skipped(corrupt),
        "sessions": [each.fields for each in records],
        "corrupt": corrupt,
    }


def _promote(its: Evolver, call: Call, argument: str | None) -> Result:
    if argument is None:
        raise InvalidParams("promote needs a candidate's id as `argument`. `pillion evolver status` lists them")
    path = its.promote(argument, _home(call))
    return {"text": f"Wrote the draft {path}. No model is offered it until you have filled it in.", "path": path}


def _personality(its: Evolver, _call: Call, argument: str | None) -> Result:
    if argument not in (None, "reset"):
        raise InvalidParams(f"`argument` can only be reset here, not {argument!r}")
    if argument:
        its.reset_personality()
    traits = its.files.personality().traits
    return {"text": described(traits), "personality": traits}


def _strategy(its: Evolver, _call: Call, argument: str | None) -> Result:
    if argument is not None:
        its.choose(argument)
    analysis = its.report().analysis
    fields = {"strategy": analysis.strategy, "reason": analysis.reason, "weights": analysis.weights}
    return {"text": f"Strategy: {analysis.strategy} ({analysis.reason}).", **fields}


def _import(its: Evolver, call: Call, argument: str | None) -> Result:
    path = call.paths.absolute(argument) if argument else os.path.join(_home(call), ".pi/evolver/events.jsonl")
    new, (records, corrupt) = its.import_from(path)
    result = _reported(its.report())
    text = f"Imported {new:,} of {counted(len(records), 'session')}{'; the rest were known' * (new < len(records))}."
    return result | {"text": f"{text}{_skipped(corrupt)}\n{result['text']}", "imported": new, "corrupt": corrupt}


def _reported(report: EvolverReport) -> Result:
    analysis = report.analysis
    advice = report.digest.splitlines()[1:]
    head = f"Analyzed {counted(len(analysis.records), 'session')}.{_skipped(report.corrupt)}"
    return {
        "text": "\n".join([head, *advice]),
        "strategy": analysis.strategy,
        "reason": analysis.reason,
        "weights": analysis.weights,
        "personality": report.traits,
        "candidates": [{"id": each.id, "errsig": each.errsig, "count": each.sessions} for each in analysis.candidates],
        "recurring": [{"errsig": errsig, "count": count} for errsig, count in analysis.recurring.items()],
        "analyzed": len(analysis.records),
        "corrupt": report.corrupt,
        "digest": report.digest,
    }


def _skipped(corrupt: int) -> str:
    return f"\nSkipped {counted(corrupt, 'corrupt line')}." if corrupt else ""


def _commonest_first(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in Counter(counts).most_common()) or "none"


def _home(call: Call) -> str:
    return call.environment.get("HOME") or os.path.expanduser("~")


_ACTIONS: dict[str, Callable[[Evolver, Call, str | None], Result]] = {
    "status": _status,
    "show-digest": _show_digest,
    "run": lambda its, _call, _argument: _reported(its.run()),
    "tail": _tail,
    "promote": _promote,
    "personality": _personality,
    "strategy": _strategy,
    "import": _import,
    "enable": lambda _its, _call, _argument: {"text": "The evolver is on."},
}
