"""A task's code against its baseline: the errors that are new, and what was removed."""

from collections.abc import Iterable
from itertools import chain

from attrs import Factory, define

from ...base.vcs.git import is_repository
from ...base.vcs.head_moves import head_moves
from ...base.wording import listed
from ...hashline.document import Document
from ...indexers.syntax.trees import SyntaxTrees
from ...proxy.detection.detection import switched_off
from ...proxy.diagnostics.baseline import Baseline
from ...proxy.diagnostics.breakage import assess, checked_endings
from ...proxy.diagnostics.fetching import Diagnostic
from ...proxy.diagnostics.report import MAX_FILES
from ...proxy.diagnostics.unserved import is_code, why_unexamined
from ...proxy.proxy import Proxy
from ...search.search import Search
from ...workspace.call import Call
from ...workspace.view.view import Snapshot
from ..checks.file_checks import dirty_paths
from .changes.authorship import Authorship
from .changes.session_changes import baseline_of_commit, baseline_of_task
from .changes.session_starts import SessionStarts
from .removals import removal_warnings
from .task import Task

_MAX_FILES_FOR_REMOVALS = 200
# Commits from longer ago belong to other tasks, as in the session that all commands share.
_MAX_SECONDS_BEFORE_FIRST_TASK = 8 * 3600


@define
class CodeFindings:
    """What comparing found. New errors fail the task, doubts keep it from passing, and warnings are only told."""

    new_errors: list[Diagnostic] = Factory(list[Diagnostic])
    doubts: list[str] = Factory(list[str])
    warnings: list[str] = Factory(list[str])
    # Where no server can look, or the person has said that none shall. There the checks decide alone.
    unexamined: list[str] = Factory(list[str])


class CodeComparer:
    """Asks language servers and parsers what a task's changes have broken or taken away."""

    def __init__(self, search: Search, syntax: SyntaxTrees, proxy: Proxy, starts: SessionStarts) -> None:
        self._starts = starts
        self._search = search
        self._syntax = syntax
        self._proxy = proxy

    def compare(self, call: Call, task: Task, authorship: Authorship) -> CodeFindings:
        found, endings = CodeFindings(), checked_endings(self._proxy, call)
        baseline = baseline_of_task(call, authorship, lambda path: path.endswith(endings))
        errors = self._errors_since(call, baseline, found)
        found.new_errors = [each for each in errors if each.age == "new"]
        if unsure := [each for each in errors if each.age == "unknown"]:
            found.doubts.append(
                f"there are errors that may or may not be older than this task: {_places(call, unsure)}"
            )
        code = [path for path in authorship.own if self._is_code(call, path)]
        if unserved := [path for path in code if not self._proxy.detect(call, path).is_expected]:
            found.unexamined.append(why_unexamined(call, unserved))
        if served := [path for path in code if path not in unserved]:
            _note_if_off(call, served, found)
        self._find_removals(call, authorship, baseline, code, found)
        # A gate that is its session's first request has only git's last commit to compare with.
        if task.baseline.time >= call.began and is_repository(call.workspace.root):
            self._compare_with_head(call, authorship, found)
        elif task.prompted is None and is_repository(call.workspace.root):
            self._note_earlier_work(call, task, authorship, found)
        return found

    def _find_removals(
        self, call: Call, authorship: Authorship, baseline: Baseline, code: list[str], found: CodeFindings
    ) -> None:
        changes: dict[str, tuple[Snapshot, Document | None]] = {}
        for path in code[:_MAX_FILES_FOR_REMOVALS]:
            call.check_cancelled()
            text, now = baseline.texts.get(path), authorship.load(path)
            before = Snapshot(path, path, "utf-8", None, text) if path in baseline.texts else authorship.before(path)
            changes[path] = before or Snapshot(path, path, "utf-8", None, None), now and now.text
        if left_out := len(code) - len(changes):
            found.warnings.append(f"{left_out:,} changed files were not checked for removed tests and definitions")
        found.warnings += removal_warnings(self._search, self._syntax, call, changes)

    def _compare_with_head(self, call: Call, authorship: Authorship, found: CodeFindings) -> None:
        endings = checked_endings(self._proxy, call)
        dirty = dirty_paths(call.workspace.root)
        paths = [path for path in dirty if path.endswith(endings) and path not in authorship.own]
        if code := [path for path in paths if self._is_code(call, path)]:
            _note_if_off(call, code, found)
        if switched_off(call.workspace.settings, call.environment):
            return
        errors = self._errors_since(call, baseline_of_commit(call, paths[:MAX_FILES]), found)
        if len(paths) > MAX_FILES:
            found.doubts.append(f"{len(paths) - MAX_FILES:,} uncommitted files were not checked for new errors")
        if errors:
            found.doubts.append(
                f"the task began only now, and uncommitted changes have errors: {_places(call, errors)}"
            )

    def _note_earlier_work(self, call: Call, task: Task, authorship: Authorship, found: CodeFindings) -> None:
        """With no prompt to mark the task's start, its shell may have been at work before its first request."""
        if switched_off(call.workspace.settings, call.environment):
            return
        known, hidden_by = {*authorship.own, *authorship.others}, call.paths.access.hidden_by
        root, start = call.workspace.root, self._starts.of(call.session.conversation)
        is_first = task.baseline.time - start.time < _MAX_SECONDS_BEFORE_FIRST_TASK
        changed = [*dirty_paths(root), *chain(*head_moves(root, start).own if is_first else ())]
        dirty = (path for path in dict.fromkeys(changed) if not (path in known or hidden_by(path)))
        if earlier := [path for path in dirty if self._is_code(call, path)]:
            names = _names(call, earlier)
            found.warnings.append(f"{names} changed before this task's first request, so what that broke counts as old")

    def _errors_since(self, call: Call, baseline: Baseline, found: CodeFindings) -> list[Diagnostic]:
        """Those that are or may be new. Whatever may hide more is noted in `found`."""
        breakage = assess(self._proxy, call, baseline)
        found.doubts += (f"new errors cannot be ruled out: {reason}" for reason in breakage.doubts)
        found.unexamined += *breakage.partial, *breakage.outside
        if (about_older := breakage.about_older("task")) and about_older not in found.warnings:
            found.warnings.append(about_older)
        return [each for each in breakage.report.items if each.severity == "error" and each.age != "old"]

    def _is_code(self, call: Call, path: str) -> bool:
        if is_code(self._proxy, call, path):
            return True
        return not self._syntax.grammars().for_path(path) and self._proxy.detect(call, path).is_expected


def _note_if_off(call: Call, code: list[str], found: CodeFindings) -> None:
    if switched_off(call.workspace.settings, call.environment):
        found.unexamined.append(f"language servers are off, so new errors were not looked for in {_names(call, code)}")


def _names(call: Call, paths: Iterable[str]) -> str:
    return listed(map(call.paths.name, paths))


def _places(call: Call, errors: Iterable[Diagnostic]) -> str:
    return listed(f"{call.paths.name(each.path)}:{each.line}" for each in errors)
