"""One server's look at what one session changed: the text before is judged, then the text now, and the two compared."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from attrs import evolve

from ..hashline._document import Document
from ..hashline._ranges import Ranges
from ..hashline._refusal import Refusal
from ..workspace._call import Call, Cancelled
from ..workspace._view import Snapshot
from ._compiler import can_compile, unless_stopped_short, with_compiler
from ._detection import Detection
from ._held_back import with_caveat
from ._inactive import inactive_lines
from ._novelty import introduced, is_on_changed_line, line_map_between
from ._patience import Patience
from ._proxy import Proxy
from ._report import Report
from ._server import Server
from ._table import Json
from ._users import Users, find_users
from ._verdicts import Diagnostic, Verdict, analyse, diagnostics_of, merged, pushed_in_workspace, pushed_since

MOST_FILES = 200
_MOST_FILES_TO_COMPILE = 16
_FEW_USERS = 8
# Nobody waits for a review, so loading and compiling may take this many times the usual limit.
_LONG_WAIT = 10


class _Findings(NamedTuple):
    """One file's, before the change and after it."""

    path: str
    was_at: str
    old_text: Document | None
    now: Document
    old: list[Diagnostic]
    new: list[Diagnostic]


class Review:
    """`before` has each changed file's earlier state, under the path that it has now."""

    def __init__(
        self, proxy: Proxy, call: Call, detection: Detection, before: Mapping[str, Snapshot], earlier: "Review | None"
    ) -> None:
        self.detection = detection
        self.before: dict[str, Snapshot] = dict(earlier.before) if earlier else {}
        for path, snapshot in before.items():
            self.before[path] = self.before.pop(snapshot.path, None) or self.before.get(path, snapshot)
        self.done = threading.Event()
        self.abandoned = threading.Event()
        self.began = earlier.began if earlier and not earlier.done.is_set() else time.monotonic()
        # Before it is done, this may hold the quick part of the findings.
        self.report: Report | None = None
        self.server: Server | None = None
        # Whether a reply may wait for it: once, and never for a server to start.
        self.may_wait = False
        self._proxy, self._call = proxy, call
        self._verdict: Verdict | None = None
        self._epoch = 0
        self._old: dict[str, list[Diagnostic]] = dict(earlier._old) if earlier else {}
        self._doubt: str | None = earlier._doubt if earlier else None
        # The compiler reads the disk, so its findings from before the change cannot be had afterwards.
        self._compiled_before: Mapping[str, list[Json]] | None = earlier._compiled_before if earlier else None
        self._is_first = earlier is None
        self._lacks_old_compile = False

    @property
    def may_hold_older(self) -> bool:
        """Whether some of the report's findings may have been there before the change."""
        return self._doubt is not None or self._lacks_old_compile

    def expect(self, server: Server | None) -> None:
        """Called before the review runs, with the server if it is up already."""
        self.server, self.may_wait = server, bool(server and not server.signals.loading)
        if server and self._is_first and server.signals.check_ended:
            self._compiled_before = server.last_check if server.signals.is_checking else pushed_in_workspace(server)

    def run(self) -> None:
        patience = Patience(self._call.settings.lsp.timeout_seconds, self._check_wanted)
        try:
            with self._proxy.lease(self._call, self.detection, patience) as self.server:
                self._review(self.server, patience)
        except Refusal as refusal:
            self.report = Report("failed", reasons=[refusal.message])
        except Cancelled:
            self.report = Report("failed", reasons=["the check was cancelled"])
        except Exception as bug:  # The commit stands, and its author must not wait for ever.
            logging.exception("A review failed")
            self.report = Report("failed", reasons=[f"Pillion has a bug: {bug!r}"])
        self.done.set()

    def is_outdated(self, thoroughly: bool) -> bool:
        """Whether the text has moved on since the report. `thoroughly` counts the files that it is not about."""
        if not (self.report and self.server):
            return False
        if any(_tag(self._current(path)) != document.tag for path, document in self.report.documents.items()):
            return True
        documents = self.server.documents
        if not (thoroughly and self.report.items and self.done.is_set()):
            return False
        self._proxy.index.catch_up(by_stat=False)
        opened = list(documents.opened.copy().items())
        noted = (_tag(self._current(path)) != each.document.tag for path, each in opened if documents.has_noted(path))
        return documents.epoch != self._epoch or documents.is_behind or any(noted)

    def afterthoughts(self) -> list[Diagnostic]:
        """What a server that gives no final word has added since the report."""
        if not (self.server and self._verdict and self.report and self._verdict.versions):
            return []
        with suppress(Refusal):
            now = self._compare(self.server, pushed_since(self.server, self._verdict))
            return [item for item in now.items if item not in self.report.items]
        return []

    def _check_wanted(self) -> None:
        if self.abandoned.is_set():
            raise Cancelled

    def _review(self, server: Server, patience: Patience) -> None:
        long_wait = Patience(patience.seconds * _LONG_WAIT, patience.check)
        self._proxy.index.catch_up(by_stat=False)
        server.ignored.catch_up(self._proxy.index.is_listed, "changed")
        limit = _MOST_FILES_TO_COMPILE if server.launch.kind.compiles_on_open else MOST_FILES
        changed = list(self.before)[-limit:]
        server.await_ready(changed[0], long_wait, indexed=False)
        users = self._users(server, changed)
        if len(users.paths) > _FEW_USERS:
            # The changed files' own findings should not have to wait for all of these.
            self._judge_old_text(server, changed, patience)
            checking = f"{server.name} is checking {len(users.paths)} files that use the changed code"
            self.report = self._compare(server, analyse(server, changed, patience).doubting(checking, "pending"))
        paths = [*changed, *users.paths]
        self._judge_old_text(server, paths, patience)
        verdict = analyse(server, paths, patience).doubting(users.doubt)
        if can_compile(server, verdict):
            self.report = self._compare(
                server, verdict.doubting(f"{server.name}'s compiler check is running", "pending")
            )
            verdict = with_compiler(server, verdict, long_wait)
        if verdict.state == "pending":
            verdict = evolve(verdict, state="unconfirmed")
        verdict = verdict.doubting(self._switched_off(server, verdict, changed, patience))
        if left_out := len(self.before) - len(changed):
            verdict = verdict.doubting(
                f"{left_out} changed files were not checked; `lsp` `diagnostics` checks them all"
            )
        self._verdict, self._epoch = verdict, server.documents.epoch
        self.report = self._compare(server, verdict.doubting(self._doubt), is_final=True)

    def _switched_off(self, server: Server, verdict: Verdict, changed: list[str], patience: Patience) -> str | None:
        for path in filter(verdict.documents.__contains__, changed):
            if inactive := inactive_lines(server, verdict, path, patience):
                regions = line_map_between(self.before[path].text, verdict.documents[path]).regions
                # A deletion counts for the line that follows it.
                touched = Ranges((each.new_start + 1, max(each.new_end, each.new_start + 1)) for each in regions)
                if unchecked := inactive & touched:
                    place = f"{self._call.paths.name(path)}:{unchecked.spans[0][0]}"
                    return f"{server.name} does not check {place}, which this build's conditions switch off"
        return None

    def _users(self, server: Server, changed: list[str]) -> Users:
        # A compiler checks them all, and what a server with no final word says of them would prove nothing.
        if server.launch.kind.compiler or server.diagnostics_signal == "push":
            return Users([])
        changes = {path: (self.before[path], self._current(path)) for path in changed}
        return find_users(self._proxy.index, self._call, server, changes)

    def _judge_old_text(self, server: Server, paths: list[str], patience: Patience) -> None:
        was_at = {path: self.before[path].path if path in self.before else path for path in paths}
        missing = [
            path for path in paths if path not in self._old and (path not in self.before or self.before[path].text)
        ]
        if not missing:
            return
        instead: dict[str, Document | None] = {path: None for path in paths if path in self.before}
        instead |= {self.before[path].path: self.before[path].text for path in paths if path in self.before}
        verdict = analyse(server, [was_at[path] for path in missing], patience, instead)
        if verdict.state == "pending" or (verdict.state != "fresh" and server.diagnostics_signal == "versioned"):
            self._doubt = f"{server.name} did not judge the text from before the change, so some of these may be older"
        for path in missing:
            raw, document = verdict.raw.get(was_at[path], ()), verdict.documents.get(was_at[path])
            self._old[path] = diagnostics_of(server, path, raw, document)

    def _findings(self, server: Server, verdict: Verdict) -> Iterator[_Findings]:
        compiled_before = self._compiled_before or {}
        for path in dict.fromkeys([*verdict.documents, *verdict.compiled, *compiled_before]):
            if (now := verdict.documents.get(path) or self._current(path)) is None:
                continue
            before = self.before.get(path)
            was_at, old_text = (before.path, before.text) if before else (path, now)
            with server.reading("diagnostics"):
                raw = merged(verdict.raw.get(path, ()), verdict.compiled.get(path, ()))
            new = [item for item in diagnostics_of(server, path, raw, now) if item.severity != "information"]
            old = self._old.get(path, []) + diagnostics_of(server, path, compiled_before.get(was_at, ()), old_text)
            yield _Findings(path, was_at, old_text, now, old, new)

    def _compare(self, server: Server, verdict: Verdict, *, is_final: bool = False) -> Report:
        files, documents = list(self._findings(server, verdict)), dict(verdict.documents)
        old_errors = sum(_error_count(each.old) for each in files)
        new_errors = sum(_error_count(each.new) for each in files)
        holds_back, old_warnings = server.launch.kind.holds_back_warnings, self._proxy.old_warnings
        items: list[Diagnostic] = []
        for path, was_at, old_text, now, old, new in files:
            found: list[Diagnostic] = []
            if new:
                line_map = line_map_between(old_text, now)
                found = introduced(old, new, line_map)
                if holds_back and old_errors:
                    found = list(filter(set(old_warnings.besides(was_at, now, new)).__contains__, found))
                items += (with_caveat(item, line_map) if holds_back and old_errors else item for item in found)
                documents |= {path: now} if found else {}
                unsure = verdict.compiled.get(path) and self._compiled_before is None
                if unsure and not all(is_on_changed_line(item, line_map) for item in found):
                    self._lacks_old_compile = True
                    verdict = verdict.doubting(f"{server.name} had not compiled the earlier text, so some may be older")
            # What was found here is left out: if a later review takes this one over, it must find it again.
            if holds_back and is_final and not new_errors:
                old_warnings.keep(path, now, [item for item in new if item not in found])
            elif holds_back and is_final and not old_errors:
                old_warnings.keep(path, old_text, old)
        report = Report.of(server, unless_stopped_short(server, verdict, items), items)
        # A server and its compiler may both have found an old error, so with one the count would be wrong.
        mended = 0 if server.launch.kind.compiler else max(old_errors - new_errors, 0)
        return evolve(report, documents=documents, mended=mended)

    def _current(self, path: str) -> Document | None:
        try:
            return self._proxy.workspace.view.load(path).text
        except Refusal:
            return None


def _error_count(items: Iterable[Diagnostic]) -> int:
    return sum(item.severity == "error" for item in items)


def _tag(document: Document | None) -> str | None:
    return document and document.tag
