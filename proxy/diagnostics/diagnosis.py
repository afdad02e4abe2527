"""One server's look, in the background, at what a session's latest changes have brought in."""

import logging
import threading
import time
from contextlib import suppress
from functools import partial

from ...base.errors import Cancelled, Refusal
from ...base.waiting import Timeout
from ...base.wording import listed
from ...workspace.call import Call
from ..client.server import Server
from ..detection.detection import Detection
from ..proxy import Proxy
from .baseline import Baseline, tag_if_any
from .comparison import Comparison, extended
from .dependents.dependents import Dependents, find_dependents
from .fetching import BATCH, Diagnostic, pushed_in_workspace, pushed_since
from .report import DiagnosticsReport

_MAX_FILES_TO_COMPILE = 16
_MAX_DEPENDENTS = 48
_MAX_DEPENDENTS_TO_COMPILE = 8
_MAX_DEPENDENTS_WHEN_PATIENT, _MAX_FILES_WHEN_PATIENT = 100, 1000
_ASK_FOR_ALL = "`lsp` `diagnostics` checks them all"


class Diagnosis:
    """One server's background check of a session's latest changes.

    It must be quick, so it keeps to one project and the nearest dependents, and says what it leaves out.
    """

    def __init__(
        self,
        proxy: Proxy,
        call: Call,
        detection: Detection,
        baseline: Baseline,
        paths: list[str],
        earlier: "Diagnosis | None",
        is_patient: bool = False,
    ) -> None:
        self.detection = detection
        # The changed files that this server is to judge.
        self.paths: list[str] = list(dict.fromkeys([*(earlier.paths if earlier else ()), *paths]))
        self.done = threading.Event()
        self.abandoned = threading.Event()
        self.began = earlier.began if earlier and not earlier.done.is_set() else time.monotonic()
        # Before it is done, this may hold the quick part of the findings.
        self.report: DiagnosticsReport | None = None
        self.server: Server | None = None
        # Whether a reply may wait for it: once, and never for a server to start.
        self.may_wait = False
        self._proxy, self._call = proxy, call
        baseline = earlier._comparison.baseline.then(baseline) if earlier else baseline
        self._comparison: Comparison = Comparison(proxy, call, baseline, earlier and earlier._comparison)
        self._epoch = 0
        self._is_patient = is_patient
        self._is_first = earlier is None

    def expect(self, server: Server | None) -> None:
        """Called before the diagnosis runs, with the server if it is up already."""
        self.server, self.may_wait = server, bool(server and not server.signals.loading)
        if server and self._is_first and server.signals.check_ended:
            is_checking = server.signals.is_checking
            self._comparison.compiled_before = server.last_check if is_checking else pushed_in_workspace(server)

    def run(self) -> None:
        timeout = Timeout(self._call.settings.lsp.timeout_seconds, self._check_wanted)
        try:
            with self._proxy.lease(self._call, self.detection, timeout) as self.server:
                self._diagnose(self.server, timeout)
        except Refusal as refusal:
            self.report = DiagnosticsReport("failed", reasons=[refusal.message])
        except Cancelled:
            self.report = DiagnosticsReport("failed", reasons=["the check was cancelled"])
        except Exception as bug:  # The commit stands, and its author must not wait for ever.
            logging.exception("A diagnosis failed")
            self.report = DiagnosticsReport("failed", reasons=[f"Pillion has a bug: {bug!r}"])
        self.done.set()

    def is_outdated(self, thoroughly: bool) -> bool:
        """Whether the text has moved on since the report. `thoroughly` counts the files that it is not about."""
        if not (self.report and self.server):
            return False
        if any(self._tag_now(path) != document.tag for path, document in self.report.documents.items()):
            return True
        documents = self.server.documents
        if not (thoroughly and self.report.items and self.done.is_set()):
            return False
        self._proxy.index.catch_up(by_stat=False)
        opened = list(documents.opened.copy().items())
        noted = (self._tag_now(path) != each.document.tag for path, each in opened if documents.has_noted(path))
        return documents.epoch != self._epoch or documents.is_behind or any(noted)

    def late_diagnostics(self) -> list[Diagnostic]:
        """What a server that gives no final word has added since the report."""
        fetched = self._comparison.fetched
        if not (self.server and fetched and self.report and fetched.versions):
            return []
        with suppress(Refusal):
            now = self._comparison.report(self.server, pushed_since(self.server, fetched))
            return [item for item in now.items if item not in self.report.items]
        return []

    def _check_wanted(self) -> None:
        if self.abandoned.is_set():
            raise Cancelled

    def _diagnose(self, server: Server, timeout: Timeout) -> None:
        index = self._proxy.index
        index.catch_up(by_stat=False)
        server.ignored.catch_up(index.is_listed, "changed")
        changed = self.paths[-(_MAX_FILES_TO_COMPILE if server.launch.kind.compiles_on_open else BATCH) :]
        server.await_ready(changed[-1], extended(timeout), indexed=False)
        paths, doubts, is_cut, _ = self._dependents(server)
        if elsewhere := [self._call.paths.name(path) for path in paths if not server.owns(path)]:
            doubts.append(f"other projects may use the changed code, in {listed(elsewhere)}")
        if left_out := len(self.paths) - len(changed):
            doubts.append(f"{left_out} changed files were not checked")
        if elsewhere or left_out or is_cut:
            doubts.append(_ASK_FOR_ALL)
        dependents = Dependents(list(filter(server.owns, paths)), doubts)
        report = self._comparison.run(server, changed, dependents, timeout, self._report_early)
        self._epoch, self.report = server.documents.epoch, report

    def _dependents(self, server: Server) -> Dependents:
        """If they are too many to follow by names, a patient change has every file checked that may be one."""
        kind = server.launch.kind
        find = partial(find_dependents, self._proxy.index, self._call, server, self._comparison.baseline)
        nearest = find(_MAX_DEPENDENTS_TO_COMPILE if kind.compiles_on_open else _MAX_DEPENDENTS)
        # With any other server, more files take too long or still confirm nothing.
        can_confirm = server.diagnostics_signal != "push" and not (kind.compiles_on_open or kind.checks_files_alone)
        if not (nearest.is_cut and self._is_patient and can_confirm):
            return nearest
        paths, doubts, is_cut, others = find(_MAX_DEPENDENTS_WHEN_PATIENT, max_unsuspected=_MAX_FILES_WHEN_PATIENT)
        return Dependents([*paths, *others], doubts, is_cut and not others)

    def _report_early(self, report: DiagnosticsReport) -> None:
        self.report = report

    def _tag_now(self, path: str) -> str | None:
        try:
            return tag_if_any(self._proxy.workspace.view.load(path).text)
        except Refusal:
            return None
