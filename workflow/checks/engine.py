"""The one engine that judges checks, for criteria, todos and quests."""

import copy
import shlex
from collections.abc import Sequence
from typing import NamedTuple, assert_never

from ...base.errors import InvalidParams, Refusal
from ...base.system.processes.commands import run_command
from ...base.wording import listed
from ...indexers.syntax.trees import SyntaxTrees
from ...proxy.diagnostics.report import diagnose
from ...proxy.proxy import Proxy
from ...search.query.query import has_match
from ...search.search import Search
from ...search.symbols.symbols import definitions
from ...workspace.call import Call
from ...workspace.view.paths import Paths
from ...workspace.workspace import Workspace
from .activity import ACTIVITY, activity_of
from .check import (
    Check,
    CommandCheck,
    DiagnosticsCheck,
    EventCheck,
    FileCheck,
    Finding,
    GitCheck,
    GrepCheck,
    JsonCheck,
    ReceiptCheck,
    SymbolCheck,
)
from .event_check import MATCHING_EVENTS, judge_events
from .file_checks import judge_files
from .receipts import Receipts, tail_of

_NARROW = "Narrow `constraints`"


class CheckContext(NamedTuple):
    """On whose behalf checks are judged, and within which limits."""

    # Only events after this id count, and with `session` only that session's.
    since: int = 0
    session: str | None = None
    # The folder that the checks' paths are relative to, as a prefix: "" or "sub/folder/".
    prefix: str = ""
    # Whether a `receipt` check that has no current receipt is run. If not, it is pending.
    runs_checks: bool = True
    # The files that a `diagnostics` check with no path covers.
    changed: Sequence[str] = ()
    # The time limit of a `command` check.
    seconds: float = 600


class CheckEngine:
    """Judges a check of any type against the workspace as it is now."""

    def __init__(
        self, workspace: Workspace, search: Search, syntax: SyntaxTrees, proxy: Proxy, receipts: Receipts
    ) -> None:
        self._workspace = workspace
        self._search = search
        self._syntax = syntax
        self._proxy = proxy
        self._receipts = receipts
        workspace.events.folds += MATCHING_EVENTS, ACTIVITY

    def context_for(self, call: Call) -> CheckContext:
        """For checks about the caller's current task."""
        activity = activity_of(self._workspace, call.session.conversation)
        return CheckContext(activity.since, call.session.conversation, call.paths.prefix, changed=list(activity.paths))

    def judge(self, call: Call, check: Check, context: CheckContext, *, has_looked: bool = False) -> Finding:
        """A check that cannot be carried out fails, with the cause. `has_looked` saves a look at the content."""
        root = self._workspace.root
        call = copy.copy(call)
        access = call.paths.access
        call.paths = Paths(root, f"{root}/{context.prefix}".rstrip("/"), self._workspace.may_read_outside)
        call.paths.access = access
        try:
            if isinstance(check, ReceiptCheck) and not has_looked:
                self._receipts.contents.look(call.check_cancelled)
            return self._judge(call, check, context)
        except Refusal as refusal:
            return Finding("fail", refusal.message.removesuffix("."))
        except InvalidParams as invalid:
            return Finding("fail", str(invalid))

    def _judge(self, call: Call, check: Check, context: CheckContext) -> Finding:
        match check:
            case ReceiptCheck():
                return self._receipt(call, check, context)
            case CommandCheck():
                return self._command(call, check, context.seconds)
            case EventCheck():
                return judge_events(self._workspace.events, check, context.since, context.session)
            case FileCheck() | JsonCheck() | GitCheck():
                return judge_files(call, check)
            case GrepCheck():
                return self._grep(call, check)
            case SymbolCheck():
                return self._symbol(call, check)
            case DiagnosticsCheck():
                return self._diagnostics(call, check, context)
            case _:
                assert_never(check)

    def _receipt(self, call: Call, check: ReceiptCheck, context: CheckContext) -> Finding:
        configured = self._receipts.check_named(check.name)
        if unsaved := [each.name for each in self._workspace.view.unsaved() if each.path in context.changed]:
            return Finding(
                "pending", f"no check has seen the unsaved text of {listed(unsaved)}", "Ask for it to be saved"
            )
        receipt = (
            self._receipts.ensure(call, configured) if context.runs_checks else self._receipts.current(call, configured)
        )
        again = f'check {{"name": "{check.name}"}}'
        if receipt is None:
            return Finding("pending", f"`{check.name}` has no current receipt", again)
        return Finding("pass" if receipt.passed else "fail", receipt.summary, f"Mend the cause, then call {again}")

    def _command(self, call: Call, check: CommandCheck, seconds: float) -> Finding:
        shown = f"`{shlex.join(check.command)}`"
        if not self._receipts.may_run(check.command):
            advice = "Ask the person to add it to `[checks]`, or if a quest has it, to run `pillion trust`"
            return Finding("fail", f"{shown} is not trusted, so it was not run", advice)
        run = run_command(check.command, call.workspace.root, call.environment, seconds, call.check_cancelled)
        if run.problem:
            return Finding("fail", f"{shown} {run.problem}")
        if run.exit_code != check.exit_code:
            last = tail_of(run.output).rpartition("\n")[2]
            return Finding("fail", f"{shown} exited with {run.exit_code}, not {check.exit_code}: {last}".rstrip(": "))
        if check.contains is not None and check.contains not in run.output:
            return Finding("fail", f"{shown} did not print {check.contains!r}")
        if check.matches is not None and not has_match(check.matches, run.output):
            return Finding("fail", f"{shown} printed nothing that matches {check.matches!r}")
        return Finding("pass", f"{shown} exited with {run.exit_code}")

    def _grep(self, call: Call, check: GrepCheck) -> Finding:
        found = self._search.matching_files(
            call, check.pattern, regex=check.regex, constraints=check.constraints, by_stat=True
        )
        if found.paths:
            return Finding.of(check.present, f"{check.pattern!r} is in {listed(map(call.paths.name, found.paths))}")
        if unread := [path for path in found.skipped.gaps if found.skipped[path] != "nested_repository"]:
            return Finding("pending", f"{listed(unread)} could not be searched for {check.pattern!r}", _NARROW)
        if not found.searched:
            return _nothing_to_search(check.constraints)
        return Finding.of(not check.present, f"{check.pattern!r} is in none of {found.searched:,} files")

    def _symbol(self, call: Call, check: SymbolCheck) -> Finding:
        self._search.files.catch_up(by_stat=True)
        found = definitions(self._search, self._syntax, call, check.name, check.constraints)
        if found.hits:
            places = listed(f"{hit.snapshot.name}:{hit.symbol.line}" for hit in found.hits)
            return Finding.of(check.present, f"{check.name} is defined at {places}")
        if found.failed:
            return Finding("pending", f"{listed(found.failed)} could not be searched for {check.name}", _NARROW)
        if found.unreached:
            return Finding("pending", f"some files that name {check.name} were not parsed", _NARROW)
        if found.doubtful:
            where = listed(sorted(found.doubtful))
            problem = f"{check.name} is named within a macro or a syntax error in {where}"
            return Finding("pending", problem, "Mend the syntax, or use a `grep` check")
        if (
            not check.present
            and not self._search.matching_files(call, check.name, constraints=check.constraints).searched
        ):
            return _nothing_to_search(check.constraints)
        return Finding.of(not check.present, f"{check.name} is not defined")

    def _diagnostics(self, call: Call, check: DiagnosticsCheck, context: CheckContext) -> Finding:
        paths = [path for path in context.changed if call.load(path).text]
        if check.path is not None:
            paths = [call.paths.for_reading(check.path)]
            _ = call.load(paths[0]).document
        if not paths:
            return Finding("pending", "no file has been changed, so there are no diagnostics to judge")
        report = diagnose(self._proxy, call, paths)
        if errors := [item for item in report.items if item.severity == "error"]:
            name, quotable = call.paths.name, call.paths.access.quotable
            rows = (f"{name(each.path)}:{each.line}: {quotable(each.path, each.message)}" for each in errors)
            return Finding("fail", listed(rows))
        if report.state != "fresh":
            return Finding("pending", f"diagnostics are {report.state}: {'; '.join(report.reasons)}")
        return Finding("pass", f"fresh diagnostics show no error in {listed(map(call.paths.name, paths))}")


def _nothing_to_search(constraints: str) -> Finding:
    return Finding("fail", f"the constraints {constraints!r} leave no file to search")
