"""From the evidence to a verdict, and the rules by which a gate never traps an agent."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from attrs import evolve

from ...base.vcs.head_log import switch_since
from ...workspace.call import Call
from ..checks.activity import activity_of
from ..checks.check import Finding
from ..checks.engine import CheckEngine
from ..checks.globs import Globs
from ..checks.objections import Objections
from ..checks.receipts import Receipts
from ..checks.turn import turn_of
from .changes.authorship import Authorship
from .evaluation import Evaluation
from .gates import Gates
from .new_errors import CodeComparer
from .spec import record, spec_of
from .task import NOTHING_PROVED, Criterion, LastVerdict, Task

_MAX_REPEATS = 3
# Something that keeps changing, such as a log, must not hold an agent for ever either.
_MAX_FAILURES = 12
_MAX_PATHS = 100
Result = dict[str, Any]


class Judge:
    """Gives the gate's verdict on a session's task, and keeps it with the task."""

    def __init__(
        self, gates: Gates, receipts: Receipts, engine: CheckEngine, objections: Objections, comparer: CodeComparer
    ) -> None:
        self._gates = gates
        self._contents = receipts.contents
        self._objections = objections
        self._evaluation = partial(
            Evaluation, gates=gates, receipts=receipts, engine=engine, objections=objections, comparer=comparer
        )

    def verdict(self, call: Call, outcome: str, reason: str, review: Mapping[str, str], *, reuse: bool) -> Result:
        """`reuse` is for a client that asks as the agent stops."""
        gates = self._gates
        task = gates.task(call)
        now = gates.mark(call.check_cancelled)
        unsaved, last = _unsaved(gates), task.standing
        is_unchanged = last is not None and not is_outdated(gates, task)
        authorship = gates.authorship(call, task)
        runs_checks, stop = outcome == "complete", task.stops[-1] if task.stops else None
        # An agent that has changed nothing since a boundary held it back has stopped there, whatever it says.
        is_held_back = stop is not None and not gates.authorship(call, task, stop.mark).own
        if stop and is_held_back and outcome == "complete":
            outcome, reason, runs_checks = "blocked", stop.reason, bool(authorship.own)
        if reuse and outcome == "complete" and (reused := self._reused(call, task, authorship, is_unchanged)):
            return reused

        evaluation = self._evaluation(call, task, authorship, runs_checks=runs_checks).run(now, unsaved)
        if stop and not is_held_back:
            evaluation.warnings.append(f"An action was not taken, as {stop.reason}")
        verdict = _verdict(evaluation) if outcome == "complete" else outcome
        keys = sorted(evaluation.unmet)
        repeats, failures = _count_failure(last, keys, is_unchanged) if verdict == "failed" else (0, 0)
        may_stop = verdict != "failed" or repeats >= _MAX_REPEATS or failures >= _MAX_FAILURES
        result = _result(verdict, may_stop, evaluation.dues.kind, authorship, call) | _findings(evaluation, verdict)
        if reason:
            result["reason"] = reason
        # What a failing check writes is no sign of progress. Any other verdict is for the content that it saw.
        mark = evolve(now, version=self._contents.version) if verdict == "failed" else now
        with gates.changing(call) as task:
            task.standing = LastVerdict(mark, unsaved, keys, repeats, failures, result, is_spent=reuse and may_stop)
            task.set_aside = None
            if not may_stop:
                task.paused = None
            task.owed = list(evaluation.dues.tools)
            # After a no, only the next dialog can open the boundary.
            if verdict in ("blocked", "deferred") and task.boundary and not (stop and stop.was_declined):
                task.awaits_word = not task.is_confirmed
            if any(review.values()) or reason:
                record(task, "review", verdict=verdict, reason=reason, **review)
        call.workspace.events.add(
            call.session.conversation, "verdict", verdict=verdict, mayStop=may_stop, outcome=outcome, unmet=len(keys)
        )
        return result

    def judge_interrupted(self, call: Call) -> None:
        """Before a new turn. A no may have ended the last one on the spot, so that no client asked for its verdict."""
        task = self._gates.tasks.get(call.session.conversation)
        stop = next((each for each in reversed(task.stops) if each.was_declined), None) if task else None
        if task and stop and not (task.standing and task.standing.mark.time >= stop.mark.time):
            self.verdict(call, "blocked", stop.reason, {}, reuse=True)

    def findings(self, call: Call, task: Task) -> list[tuple[Criterion, Finding | None]]:
        """How each criterion stands, without running a configured check. None for one that has no check."""
        self._gates.mark(call.check_cancelled)
        evaluation = self._evaluation(call, task, self._gates.authorship(call, task), runs_checks=False)
        return [(each, evaluation.judge(each)) for each in spec_of(task).criteria]

    def _reused(self, call: Call, task: Task, authorship: Authorship, is_unchanged: bool) -> Result | None:
        """The answer, where it needs no new evaluation."""
        if self._is_idle(call, task, authorship, is_unchanged):
            idle: Result = {"doubts": ["nothing was changed"], "changed": [], "idle": True}
            if task.unresolved and not is_outdated(self._gates, task):
                idle["earlier"] = task.unresolved.verdict
            return _result("unverified", True, task.kind and "none", authorship, call) | idle
        last = task.standing
        if not (last and _still_stands(last, is_unchanged)):
            return None
        with self._gates.changing(call) as stored:
            stored.standing = evolve(last, is_spent=True)
        return last.result

    def _is_idle(self, call: Call, task: Task, authorship: Authorship, is_unchanged: bool) -> bool:
        """Whether the agent has done nothing that a verdict could be about."""
        if task.prompted is None:
            # A baseline that this very request took says nothing of what came before.
            is_known = task.baseline.time < call.began
            return is_known and not (task.spec or task.dropped or authorship.own or self._objections.unmet(call))
        turn, last = turn_of(call), task.standing
        if turn.has_effects or self._gates.authorship(call, task, task.prompted).own:
            return False
        if last and last.mark.time >= task.prompted.time:
            return False
        if not turn.has_run or (last and last.may_stop and is_unchanged):
            return True
        # Commands that changed nothing matter only in a task that has earlier work to answer for.
        has_switched = task.head_log is not None and switch_since(call.workspace.root, task.head_log)
        return not (authorship.own or has_switched or activity_of(call.workspace, call.session.conversation).effects)


def is_outdated(gates: Gates, task: Task, landed: Collection[str] = ()) -> bool:
    """Whether the last verdict was given on other content than there is now, as of the last look.

    `landed` are files that have only become what the verdict knew them to be on another branch.
    """
    last = task.latest
    return last is not None and (last.unsaved != _unsaved(gates) or bool(_changed(gates, last, landed)))


def _changed(gates: Gates, last: LastVerdict, landed: Collection[str]) -> list[str]:
    return [path for path in gates.changed_since(last.mark) if path not in landed]


def _unsaved(gates: Gates) -> dict[str, str]:
    return {each.path: each.text.tag if each.text else "" for each in gates.workspace.view.unsaved()}


def revoked_by(gates: Gates, task: Task, landed: Collection[str] = ()) -> list[str]:
    """The files whose change has undone a pass, as of the last look."""
    standing = task.standing
    if not standing or standing.verdict != "passed":
        return []
    scope, journal = Globs(task.spec.scope if task.spec else ()), gates.workspace.journal
    unsaved = (
        path
        for path in (each.path for each in gates.workspace.view.unsaved())
        if path in scope or any(entry.id > task.baseline.commit for entry, _ in journal.touching(path))
    )
    return list(dict.fromkeys([*_changed(gates, standing, landed), *unsaved]))


def _count_failure(last: LastVerdict | None, keys: list[str], is_unchanged: bool) -> tuple[int, int]:
    """The failures in a row with this one: like it and with no change between, and of any kind."""
    if last is None:
        return 1, 1
    repeats = last.repeats if is_unchanged and last.keys == keys else 0
    failures = 0 if last.is_spent and not is_unchanged else last.failures
    return repeats + 1, failures + 1


def _still_stands(last: LastVerdict, is_unchanged: bool) -> bool:
    """A pass is judged again, which is quick. An honest stop gets through once whatever has changed."""
    if last.verdict in ("blocked", "deferred"):
        return is_unchanged or not last.is_spent
    return last.verdict == "failed" and last.may_stop and is_unchanged and not last.is_spent


def _verdict(evaluation: Evaluation) -> str:
    if evaluation.unmet:
        return "failed"
    return "passed" if evaluation.proofs and not evaluation.doubts else "unverified"


def _result(verdict: str, may_stop: bool, kind: str | None, authorship: Authorship, call: Call) -> Result:
    name = call.paths.name
    return {
        "verdict": verdict,
        "mayStop": may_stop,
        "kind": kind,
        **{field: [] for field in ("unmet", "doubts", "proved", "asserted", "dropped", "warnings", "receipts", "work")},
        "changed": [name(path) for path in list(authorship.own)[:_MAX_PATHS]],
        "changedByOthers": [
            {"path": name(path), "by": by} for path, by in list(authorship.others.items())[:_MAX_PATHS]
        ],
    }


def _findings(evaluation: Evaluation, verdict: str) -> Result:
    proves_nothing = verdict == "unverified" and not evaluation.doubts
    return {
        "unmet": [each._asdict() for each in evaluation.unmet.values()],
        "doubts": [NOTHING_PROVED] if proves_nothing else list(dict.fromkeys(evaluation.doubts)),
        "proved": evaluation.proofs,
        "asserted": evaluation.asserted,
        "dropped": evaluation.dropped,
        "warnings": evaluation.warnings,
        "unexamined": list(dict.fromkeys(evaluation.unexamined)),
        "receipts": [each.fields for each in evaluation.receipts],
        "reused": evaluation.reused,
        "work": [{"group": each.group, "branch": each.branch, "landed": each.landed} for each in evaluation.work],
    } | ({"output": evaluation.output} if evaluation.output else {})
