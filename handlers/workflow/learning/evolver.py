"""evolver."""

import os
from collections import Counter
from collections.abc import Callable
from typing import cast

from ....base.errors import InvalidParams, Refusal
from ....base.file_names import escaped
from ....base.wording import counted
from ....workflow.evolver.analysis import described
from ....workflow.evolver.evolver import OFF_SWITCH, Evolver, EvolverReport, is_switched_off
from ....workflow.evolver.tallies import WEEKS
from ....workspace.call import Call
from ...results.workflow.evolver import (
    AnalysisFields,
    AnalysisResult,
    DigestResult,
    EnabledResult,
    EvolverResult,
    EvolverStatusResult,
    ImportResult,
    PersonalityResult,
    PromoteResult,
    RecordedSessionFields,
    StrategyResult,
    TailResult,
    WeekFields,
)
from ...services import Services
from ...tools.workflow.learning import EvolverParams


def evolver(services: Services, call: Call, params: EvolverParams) -> EvolverResult:
    action, argument, engine = params.action, params.argument, services.recorder.evolver
    try:
        # What ended before this call belongs to its answer, and to the time before a switch.
        services.recorder.record()
    except Refusal as refusal:
        call.note(f"Sessions are not being recorded. {refusal.message}")
    if action in ("disable", "enable"):
        engine.switch(on=action == "enable")
    if off := _why_off(engine, call):
        if action in ("promote", "import") or (argument and action != "tail"):
            raise Refusal("blocked", off)
        if action in ("show-digest", "run", "disable", "enable"):
            return {"text": off, "enabled": False, "digest": ""}
        call.note(off)
    return _ACTIONS[action](engine, call, argument, not off)


def _why_off(engine: Evolver, call: Call) -> str | None:
    if is_switched_off(call.environment):
        return f"The evolver is off, as {OFF_SWITCH} is 1."
    return "The evolver is off. `pillion evolver enable` turns it on." if engine.is_disabled else None


def _status(engine: Evolver, call: Call, _argument: str | None, enabled: bool) -> EvolverStatusResult:
    report = engine.report()
    weeks: list[WeekFields] = [
        {"monday": monday, "calls": week["calls"], "verdicts": week["verdicts"], "refusals": week["refusals"]}
        for monday, week in sorted(call.workspace.events.state(WEEKS).items())
    ]
    lines = [
        f"  {week['monday']}: {counted(week['calls'], 'call')}; verdicts: {_commonest_first(week['verdicts'])}; "
        f"refusals: {_commonest_first(week['refusals'])}"
        for week in weeks
    ]
    if damaged := len(call.workspace.events.damaged):
        call.note(f"Skipped {counted(damaged, 'damaged event')} of this workspace's log.")
    weekly = ["This workspace, by the week from Monday:", *lines] if weeks else []
    text = "\n".join([_analysis_text(report), *weekly, f"Files: {engine.files.folder}"])
    return {"text": text, **_analysis_fields(report), "weeks": weeks, "enabled": enabled}


def _run(engine: Evolver, _call: Call, _argument: str | None, enabled: bool) -> AnalysisResult:
    report = engine.run()
    return {"text": _analysis_text(report), **_analysis_fields(report), "enabled": enabled}


def _enable(_engine: Evolver, _call: Call, _argument: str | None, enabled: bool) -> EnabledResult:
    return {"text": "The evolver is on.", "enabled": enabled}


def _show_digest(engine: Evolver, _call: Call, _argument: str | None, enabled: bool) -> DigestResult:
    digest = engine.report().digest
    return {
        "text": digest or "There is no advice. It comes when trouble keeps coming back.",
        "digest": digest,
        "enabled": enabled,
    }


def _tail(engine: Evolver, _call: Call, argument: str | None, enabled: bool) -> TailResult:
    if argument is not None and not (argument.isdecimal() and len(argument) < 9 and int(argument)):
        raise InvalidParams(f"`argument` must be a number of sessions, not {argument!r}")
    records, corrupt = engine.files.history(int(argument or 10))
    lines = [
        escaped(f"{each.timestamp} {each.outcome}: {each.summary}. {' '.join(each.signals)}".strip())
        for each in records
    ]
    return {
        "text": "\n".join(lines or ["No session has been recorded."]) + _skipped(corrupt),
        "sessions": [cast(RecordedSessionFields, each.fields) for each in records],
        "corrupt": corrupt,
        "enabled": enabled,
    }


def _promote(engine: Evolver, call: Call, argument: str | None, enabled: bool) -> PromoteResult:
    if argument is None:
        raise InvalidParams("promote needs a candidate's id as `argument`. `pillion evolver status` lists them")
    path = engine.promote(argument, _home(call))
    return {
        "text": f"Wrote the draft {path}. No model is offered it until you have filled it in.",
        "path": path,
        "enabled": enabled,
    }


def _personality(engine: Evolver, _call: Call, argument: str | None, enabled: bool) -> PersonalityResult:
    if argument not in (None, "reset"):
        raise InvalidParams(f"`argument` can only be reset here, not {argument!r}")
    if argument:
        engine.reset_personality()
    traits = engine.files.personality().traits
    return {"text": described(traits), "personality": traits, "enabled": enabled}


def _strategy(engine: Evolver, _call: Call, argument: str | None, enabled: bool) -> StrategyResult:
    if argument is not None:
        engine.choose(argument)
    analysis = engine.report().analysis
    return {
        "text": f"Strategy: {analysis.strategy} ({analysis.reason}).",
        "strategy": analysis.strategy,
        "reason": analysis.reason,
        "weights": analysis.weights,
        "enabled": enabled,
    }


def _import(engine: Evolver, call: Call, argument: str | None, enabled: bool) -> ImportResult:
    path = call.paths.absolute(argument) if argument else os.path.join(_home(call), ".pi/evolver/events.jsonl")
    new, (records, corrupt) = engine.import_from(path)
    report = engine.report()
    known = "; the rest were known" if new < len(records) else ""
    text = f"Imported {new:,} of {counted(len(records), 'session')}{known}.{_skipped(corrupt)}"
    return {
        "text": f"{text}\n{_analysis_text(report)}",
        **_analysis_fields(report),
        "imported": new,
        "corrupt": corrupt,
        "enabled": enabled,
    }


def _analysis_text(report: EvolverReport) -> str:
    head = f"Analyzed {counted(len(report.analysis.records), 'session')}.{_skipped(report.corrupt)}"
    return "\n".join([head, *report.analysis.summary(report.traits)])


def _analysis_fields(report: EvolverReport) -> AnalysisFields:
    analysis = report.analysis
    return {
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


_ACTIONS: dict[str, Callable[[Evolver, Call, str | None, bool], EvolverResult]] = {
    "status": _status,
    "show-digest": _show_digest,
    "run": _run,
    "tail": _tail,
    "promote": _promote,
    "personality": _personality,
    "strategy": _strategy,
    "import": _import,
    "enable": _enable,
}
