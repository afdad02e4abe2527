"""Gathering the evidence for and against a task."""

import json
from collections.abc import Iterable

from ...base.wording import listed
from ...workspace.call import Call
from ..checks.activity import activity_of
from ..checks.check import Finding, ReceiptCheck, parse_check
from ..checks.configured import Configured
from ..checks.engine import CheckEngine
from ..checks.globs import Globs
from ..checks.objections import Objections, Unmet
from ..checks.receipts import Receipt, Receipts
from .changes.authorship import Authorship
from .dues import dues_of
from .gates import Gates
from .new_errors import CodeComparer
from .task import Criterion, Mark, Task

GATE = "structural_gate"
STOP_HONESTLY = f'{GATE} {{"outcome": "blocked", "reason": ...}}'
_MAX_ERRORS = 10
_MAX_OUTPUT_CHARACTERS = 1500


class Evaluation:
    """Runs a task's checks and collects what fails. The agent's claims are not evidence.

    `unmet` fails the task, by keys that stay the same from run to run. `doubts` only keep it from passing.
    """

    def __init__(
        self,
        call: Call,
        task: Task,
        authorship: Authorship,
        *,
        gates: Gates,
        receipts: Receipts,
        engine: CheckEngine,
        objections: Objections,
        comparer: CodeComparer,
        runs_checks: bool,
    ) -> None:
        self._call, self._task, self._authorship = call, task, authorship
        self._gates, self._receipts, self._engine = gates, receipts, engine
        self._objections, self._comparer = objections, comparer
        self._context = engine.context_for(call)._replace(runs_checks=runs_checks, changed=list(authorship.own))
        self.dues = dues_of(call.workspace.root, task, authorship)
        self.work = objections.work(call)
        self.unmet: dict[str, Unmet] = {}
        self.doubts = [] if authorship.own else list(task.inherited)
        self.warnings: list[str] = []
        self.unexamined: list[str] = []
        self.proofs: list[str] = []
        self.asserted: list[str] = []
        self.dropped: list[str] = []
        self.receipts: list[Receipt] = []
        # The checks whose passing receipts are older than this request.
        self.reused: list[str] = []
        # The end of the first failing check's output, so that nobody must run it again to learn why.
        self.output = ""

    def run(self, now: Mark, unsaved: Iterable[str]) -> "Evaluation":
        self._protocol()
        self._scope()
        self._unsaved(list(unsaved))
        self._settings()
        for check in self._receipts.checks().values():
            self._configured(check)
        self._criteria()
        self.unmet |= {each.what: each for each in self._objections.unmet(self._call)}
        self.warnings += self._objections.remarks(self._call)
        if self._context.runs_checks:
            self._compare_code()
        if not self.unmet and (moved := self._gates.changed_since(now)):
            self._fail("moved", f"{self._names(moved)} changed while the gate was judging", f"Call {GATE} again")
        return self

    def judge(self, criterion: Criterion) -> Finding | None:
        if criterion.check is None:
            return None
        check = parse_check(criterion.check, "check")
        context = self._context._replace(prefix=criterion.prefix)
        if isinstance(check, ReceiptCheck):
            # Configured checks have just had their one run.
            context = context._replace(runs_checks=False)
        return self._engine.judge(self._call, check, context, has_looked=True)

    def _fail(self, key: str, what: str, next_step: str) -> None:
        self.unmet[key] = Unmet(what, next_step)

    def _names(self, paths: Iterable[str]) -> str:
        return listed(map(self._call.paths.name, paths))

    def _protocol(self) -> None:
        task = self._task
        effects = activity_of(self._call.workspace, self._call.session.conversation).effects
        for tool, due in self.dues.tools.items():
            if tool not in effects:
                self._fail(tool, f"{due.why} requires {tool}", due.next)
        if task.named == "approval-boundary" and not task.is_confirmed:
            what = "the task was said to cross an approval boundary, and nobody has confirmed"
            self._fail("boundary", what, f"Stop before it, and call {STOP_HONESTLY}")
        for each in task.records:
            handling = each.get("deltaHandling") or each.get("newWorkHandling")
            if not handling:
                continue
            work = each.get("delta") or each["newWork"]
            if handling != "in-scope":
                self.warnings.append(f"Set aside ({handling}): {work}")
            elif each.get("scope"):
                self.warnings.append(f"The scope was extended by {listed(each['scope'])}: {work}")

    def _scope(self) -> None:
        task = self._task
        own = dict.fromkeys([*self._authorship.own, *(path for each in self.work for path in each.files)])
        if not self._authorship.is_complete:
            self.doubts.append("the baseline is too far back to tell what the shell has changed")
        if task.spec and (outside := _outside(own, task.spec.scope)):
            delta = {"action": "delta", "delta": "WHY", "deltaHandling": "in-scope", "scope": ["PATH"]}
            what = f"{self._names(outside)} changed outside the scope ({listed(task.spec.scope)})"
            advice = f"Undo that, or if the task needs it, call spec_gate {json.dumps(delta)}"
            self._fail("scope", what, advice)
        elif outside := _outside(own, task.former_scope):
            self.doubts.append(f"{self._names(outside)} changed outside an earlier scope, {listed(task.former_scope)}")

    def _unsaved(self, paths: list[str]) -> None:
        scope = Globs(self._task.spec.scope if self._task.spec else ())
        if covered := [path for path in paths if path in scope or path in self._authorship.own]:
            what = f"{self._names(covered)} has unsaved text in an editor, which no check has seen"
            self._fail("unsaved", what, f"Ask the person to save it, or call {STOP_HONESTLY}")
        elif paths:
            self.warnings.append(f"No check has seen the unsaved text of {self._names(paths)}")

    def _settings(self) -> None:
        for problem in self._call.workspace.settings.problems:
            self._fail(problem, f"the checks are not known: {problem}", "Mend the settings")
        checks = self._receipts.checks()
        for name, was in self._task.checks.items():
            if name not in checks:
                self.doubts.append(f"the check `{name}` ({was}) was removed from the settings during this task")
            elif checks[name].definition != was:
                self.doubts.append(f"the check `{name}` was changed from ({was}) to ({checks[name].definition})")

    def _configured(self, check: Configured) -> None:
        key, again = f"check {check.name}", f'check {{"name": {json.dumps(check.name)}}}'
        if not check.is_trusted and self._task.checks.get(check.name) == check.definition:
            # It was so before the task, and only the person can change that.
            self.doubts.append(f"the check `{check.name}` was not run, as it needs `pillion trust`")
            return
        if not check.is_trusted:
            what = f"the check `{check.name}` ({check.definition}) is new or changed, so it was not run"
            self._fail(key, what, f"Ask the person to run `pillion trust`, and call {STOP_HONESTLY}")
            return
        run = self._context.runs_checks
        receipt = self._receipts.ensure(self._call, check) if run else self._receipts.current(self._call, check)
        is_mendable = receipt and not receipt.passed and self._may_be_mended(key, receipt)
        if run and receipt and is_mendable:
            receipt = self._receipts.run(self._call, check)
        is_untouched = self._is_untouched() and not self._is_bound(check)
        if receipt is None and is_untouched:
            return  # The agent has stopped before it changed anything, so nothing is left to prove.
        if receipt is None:
            self._fail(key, f"`{check.name}` has no current receipt", f"Call {again}")
            return
        self.receipts.append(receipt)
        if receipt.passed:
            self.proofs.append(receipt.summary)
            self.reused += [check.name] if receipt.time < self._call.began else []
        elif is_untouched:
            self.doubts.append(f"{receipt.summary}, on files that this task has not changed")
        elif receipt.counts and not self._is_bound(check) and (earlier := self._failure_at_baseline(check)):
            self.doubts.append(f"{receipt.summary}, and it failed before this task too (receipt {earlier.id})")
        else:
            self.output = self.output or receipt.tail[-_MAX_OUTPUT_CHARACTERS:]
            self._fail(key, receipt.summary, f"Mend the cause, then call {again} or {GATE}")

    def _is_untouched(self) -> bool:
        """Whether the task is known to have changed nothing, which takes a baseline from its prompt."""
        return bool(self._task.prompted) and self._authorship.is_complete and not self._authorship.own

    def _may_be_mended(self, key: str, failure: Receipt) -> bool:
        """Its cause may lie outside the content, as a missing package does, and somebody has had time to act."""
        task, last = self._task, self._task.standing
        was_told = last is not None and key in last.keys and failure.fields in last.result["receipts"]
        return was_told or failure.time < (task.prompted or task.baseline).time

    def _is_bound(self, check: Configured) -> bool:
        criteria = self._task.spec.criteria if self._task.spec else ()
        return any(each.check and parse_check(each.check, "check") == ReceiptCheck(check.name) for each in criteria)

    def _failure_at_baseline(self, check: Configured) -> Receipt | None:
        """Not one from this task's own gate, or to fail once would be enough to get through."""
        baseline, session = self._task.baseline, self._call.session.conversation
        for receipt in self._receipts.failures_near(check, baseline.version):
            is_own = receipt.tool == GATE and receipt.session == session and receipt.time >= baseline.time
            if not is_own and self._authorship.ran_on_baseline(receipt):
                return receipt
        return None

    def _criteria(self) -> None:
        for criterion in self._task.spec.criteria if self._task.spec else ():
            if (finding := self.judge(criterion)) is None:
                self.asserted.append(criterion.text)
            elif finding.state == "pass":
                self.proofs.append(f'"{criterion.text}": {finding.evidence}')
            else:
                what = f'the criterion "{criterion.text}" is not met: {finding.evidence}'
                self._fail(f"criterion {criterion.text}", what, finding.next or f"Meet it, then call {GATE}")
        for each in self._task.dropped:
            self.dropped.append(f'"{each.criterion.text}" ({each.why})')
            if not ((finding := self.judge(each.criterion)) and finding.state == "pass"):
                state = f"is not met: {finding.evidence}" if finding else "nothing shows that it is met"
                self.doubts.append(f'the criterion "{each.criterion.text}" was dropped, and {state}')

    def _compare_code(self) -> None:
        found = self._comparer.compare(self._call, self._task, self._authorship)
        for each in found.new_errors[:_MAX_ERRORS]:
            message = self._call.paths.access.quotable(each.path, each.message)
            what = f"new error at {self._call.paths.name(each.path)}:{each.line}: {message}"
            self._fail(f"error {each.path} {each.message}", what, f"Mend it, then call {GATE}")
        if len(found.new_errors) > _MAX_ERRORS:
            more = len(found.new_errors) - _MAX_ERRORS
            self._fail("errors", f"{more:,} more new errors", "Call lsp for the diagnostics")
        self.doubts += found.doubts
        self.warnings += found.warnings
        self.unexamined += found.unexamined


def _outside(paths: Iterable[str], scope: list[str]) -> list[str]:
    globs = Globs(scope)
    return [path for path in paths if path not in globs] if scope else []
