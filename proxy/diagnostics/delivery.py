"""Giving each session the diagnostics that its changes introduced.

They go with the change's own reply if they come within the budget, and otherwise with a later one.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from attrs import define, evolve

from ...base.errors import Cancelled, Refusal
from ...base.waiting import Timeout, wait_until
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ...workspace.commit.journal import MAX_COMMITS
from ..detection.detection import Detection, switched_off
from ..proxy import Proxy
from .baseline import Baseline
from .breakage import checked_endings
from .diagnosis import Diagnosis
from .report import DiagnosticsReport, by_server, combined
from .unserved import unserved_report

_MAX_PENDING = 128
_THREADS = 16
_NO_LAST_COMMIT = 2**62
# A server that has been at one diagnosis for this many budgets is not waited for again.
_OVERDUE_BUDGETS = 4
# A move or a rename often ends a piece of work, and then to ask again costs more than to wait this many budgets.
_PATIENT_BUDGETS = 25
# To look through those would cost every edit far more than the edit itself.
_UNWATCHED = (
    "A change's reply does not see what a shell has edited in packages, in hidden folders or outside the workspace. "
    "`lsp` `diagnostics` does."
)
# The first commit of each session whose diagnostics were promised, and have not been given.
_SCHEMA = "CREATE TABLE IF NOT EXISTS promised_diagnostics (session TEXT PRIMARY KEY, commit_id INTEGER NOT NULL);"


@define
class _Pending:
    """A diagnosis that a session has yet to be told of in full."""

    diagnosis: Diagnosis
    # Its report has gone out, and only late diagnostics are left to tell.
    told: bool = False


class DiagnosticsDelivery:
    """Starts a diagnosis after each change, and gives its findings to the session with a reply."""

    def __init__(self, proxy: Proxy) -> None:
        self._proxy = proxy
        self._lock = threading.RLock()
        # By session and server.
        self._pending: OrderedDict[tuple[str, object], _Pending] = OrderedDict()
        self._threads = ThreadPoolExecutor(_THREADS, "diagnosis")
        self._store = proxy.workspace.store
        self._store.ensure(_SCHEMA)
        self._promised: dict[str, int] = dict(self._store.query("SELECT session, commit_id FROM promised_diagnostics"))

    def after(
        self, call: Call, changes: Sequence[Change], commit: int | None, *, is_patient: bool = False
    ) -> DiagnosticsReport:
        """What this change introduced, with whatever else is pending for the session. A dry run has no `commit`.

        A patient change has more files checked. It waits longer, and also for a server to start.
        """
        if off := switched_off(self._proxy.workspace.settings, call.environment):
            return DiagnosticsReport("no_server", reasons=[f"Language servers are switched off: {off}"])
        baseline = Baseline.of_commit(changes)
        reports: list[DiagnosticsReport] = []
        try:
            groups = by_server(self._proxy, call, baseline.texts, with_second=True)
            if commit:
                self._resume(call, until=commit)
        except Refusal as refusal:
            return DiagnosticsReport("failed", reasons=[refusal.message])
        for detection, paths in groups:
            if not detection.launches:
                refusal = detection.refusal(call.paths.name(paths[0]))
                reports.append(DiagnosticsReport("no_server", reasons=[refusal.message]))
                self._proxy.tell_once(call, detection.trust_notice if detection.untrusted else refusal.message)
            elif commit:
                self._begin(call, detection, baseline, paths, is_patient)
            else:
                reports.append(
                    DiagnosticsReport("unconfirmed", reasons=["nothing was changed, so nothing was checked"])
                )
        if commit:
            reports += self._unserved(call, baseline, is_alone=not any(each.launches for each, _ in groups))
            (self._wait_patiently if is_patient else self._wait)(call)
            reports += self._collect(call, is_late=False)
            self._record_promise(call, commit)
        report = combined(reports)
        if report.state == "fresh" and not report.items:
            self._proxy.tell_once(call, _UNWATCHED)
        return report

    def after_outside(self, call: Call, changes: Sequence[Change]) -> DiagnosticsReport:
        """As `after`, for changes that the session has made by other means. They belong to no commit."""
        if switched_off(self._proxy.workspace.settings, call.environment):
            return DiagnosticsReport("no_server")
        baseline = Baseline.of_commit(changes)
        self._resume(call, until=_NO_LAST_COMMIT)
        for detection, paths in by_server(self._proxy, call, baseline.texts):
            if detection.launches:
                self._begin(call, detection, baseline, paths)
        self._wait(call)
        reports = self._collect(call, is_late=False)
        self._record_promise(call, None)
        return combined(reports)

    def expect_change(self, call: Call, path: str) -> None:
        """Starts the file's server in the background, so that it is ready when the change comes."""

        def start(detection: Detection) -> None:
            with suppress(Refusal), self._proxy.lease(call, detection, Timeout(call.settings.lsp.timeout_seconds)):
                pass

        detection = self._proxy.detector(call.environment).detect(path)
        with suppress(Refusal, RuntimeError):  # The latter when Pillion is stopping.
            if detection.launches and not self._proxy.pool.running(detection.launches):
                self._threads.submit(start, detection)

    def settled(self, call: Call, seconds: float) -> DiagnosticsReport | None:
        """As `late`, for a session that may send no further request. It waits for what is pending."""
        reports: list[DiagnosticsReport] = []

        def take_news() -> bool:
            if report := self.late(call):
                reports.append(report)
            return all(pending.told for _, pending in self._pending_for(call))

        wait_until(take_news, seconds, every=0.05, while_waiting=call.check_cancelled)
        found = combined(reports)
        return evolve(found, items=list(dict.fromkeys(found.items))) if reports else None

    def late(self, call: Call) -> DiagnosticsReport | None:
        """What has come in since the session's last reply."""
        is_pending = self._pending_for(call) or call.session.name in self._promised
        if not is_pending or switched_off(self._proxy.workspace.settings, call.environment):
            return None
        with suppress(Refusal):
            self._resume(call, until=_NO_LAST_COMMIT)
        reports = self._collect(call, is_late=True)
        self._record_promise(call, None)
        return combined(reports) if any(report.state != "pending" for report in reports) else None

    def forget(self, call: Call, paths: Sequence[str]) -> None:
        """The session has just been given all diagnostics of these files."""
        for key, pending in self._pending_for(call):
            diagnosis = pending.diagnosis
            found = {item.path for item in diagnosis.report.items} if diagnosis.report else set[str]()
            is_whole = diagnosis.done.is_set() and diagnosis.report and diagnosis.report.state == "fresh"
            if is_whole and {*diagnosis.paths, *found} <= set(paths):
                with self._lock:
                    self._pending.pop(key, None)
                self._record_promise(call, None)

    def give_way(self, call: Call) -> None:
        """A full check is about to do the work of the session's unfinished ones. What they promised stays due."""
        for key, pending in self._pending_for(call):
            if not pending.diagnosis.done.is_set() and call.session.name in self._promised:
                with self._lock:
                    self._pending.pop(key, None)
                pending.diagnosis.abandoned.set()

    def forget_all(self, call: Call) -> None:
        """The session has just been told all that it has broken."""
        for key, pending in self._pending_for(call):
            if pending.diagnosis.began < time.monotonic() - (time.time() - call.began):
                with self._lock:
                    self._pending.pop(key, None)
                pending.diagnosis.abandoned.set()
        self._record_promise(call, None)

    def close(self) -> None:
        with self._lock:
            for pending in self._pending.values():
                pending.diagnosis.abandoned.set()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _unserved(self, call: Call, baseline: Baseline, *, is_alone: bool) -> list[DiagnosticsReport]:
        """Beside a server's report its reason is printed. Alone it needs a note."""
        report = unserved_report(self._proxy, call, baseline)
        if report and is_alone:
            self._proxy.tell_once(call, f"Not examined: {report.reasons[0]}.")
        return [report] if report else []

    def _pending_for(self, call: Call) -> list[tuple[tuple[str, object], _Pending]]:
        with self._lock:
            return [(key, pending) for key, pending in self._pending.items() if key[0] == call.session.name]

    def _resume(self, call: Call, until: int) -> None:
        """Begin again what was promised by a daemon that has stopped, or was dropped for lack of room."""
        if (first := self._promised.get(call.session.name)) is None or self._pending_for(call):
            return
        endings, journal = checked_endings(self._proxy, call), call.workspace.journal
        baseline = Baseline.of_session(journal, call.session.name, lambda p: p.endswith(endings), range(first, until))
        for detection, paths in by_server(self._proxy, call, baseline.texts, with_second=True):
            if detection.launches:
                self._begin(call, detection, baseline, paths)

    def _record_promise(self, call: Call, commit: int | None) -> None:
        session = call.session.name
        is_pending = any(not pending.told for _, pending in self._pending_for(call))
        # The commit stands even if the state file cannot be written.
        with self._lock, suppress(Refusal):
            if is_pending and commit and session not in self._promised:
                oldest = commit - MAX_COMMITS
                self._promised = {name: first for name, first in self._promised.items() if first >= oldest}
                self._promised[session] = commit
                with self._store.transaction() as database:
                    database.execute("INSERT OR IGNORE INTO promised_diagnostics VALUES (?, ?)", (session, commit))
                    database.execute("DELETE FROM promised_diagnostics WHERE commit_id < ?", (oldest,))
            elif not is_pending and self._promised.pop(session, None):
                with self._store.transaction() as database:
                    database.execute("DELETE FROM promised_diagnostics WHERE session = ?", (session,))

    def _begin(
        self, call: Call, detection: Detection, baseline: Baseline, paths: list[str], is_patient: bool = False
    ) -> None:
        """An untold earlier diagnosis is taken over, so that nothing is reported which this change has mended."""
        key = call.session.name, detection.launches[0].key
        with self._lock:
            pending = self._pending.pop(key, None)
            earlier = (
                pending.diagnosis if pending and (not pending.told or pending.diagnosis.late_diagnostics()) else None
            )
            diagnosis = Diagnosis(self._proxy, call, detection, baseline, paths, earlier, is_patient)
            if earlier:
                earlier.abandoned.set()
            self._pending[key] = _Pending(diagnosis)
            if len(self._pending) > _MAX_PENDING:
                told = (each for each, other in self._pending.items() if other.told)
                self._pending.pop(next(told, next(iter(self._pending)))).diagnosis.abandoned.set()
            try:
                diagnosis.expect(self._proxy.pool.running(detection.launches))
                self._threads.submit(diagnosis.run)
            except (Refusal, RuntimeError) as error:  # The latter when Pillion is stopping.
                diagnosis.report = DiagnosticsReport("failed", reasons=[str(error)])
                diagnosis.done.set()

    def _wait(self, call: Call) -> None:
        budget = call.settings.lsp.edit_wait_seconds
        now = time.monotonic()
        for _, pending in self._pending_for(call):
            diagnosis = pending.diagnosis
            if diagnosis.may_wait and now - diagnosis.began < _OVERDUE_BUDGETS * budget:
                diagnosis.done.wait(now + budget - time.monotonic())
            diagnosis.may_wait = False

    def _wait_patiently(self, call: Call) -> None:
        settings = call.settings.lsp
        seconds = min(_PATIENT_BUDGETS * settings.edit_wait_seconds, settings.timeout_seconds)
        began = time.monotonic() - _OVERDUE_BUDGETS * seconds
        awaited = [each.diagnosis.done for _, each in self._pending_for(call) if each.diagnosis.began > began]
        # The commit stands, so its reply must go out.
        with suppress(Cancelled):
            wait_until(
                lambda: all(each.is_set() for each in awaited), seconds, every=0.01, while_waiting=call.check_cancelled
            )
        self._wait(call)

    def _collect(self, call: Call, is_late: bool) -> list[DiagnosticsReport]:
        outdated = [
            pending
            for _, pending in self._pending_for(call)
            if not pending.told and pending.diagnosis.is_outdated(is_late)
        ]
        for pending in outdated:
            self._begin(call, pending.diagnosis.detection, Baseline(), [])
        if is_late:
            self._wait(call)
        with self._lock:
            return [report for key, pending in self._pending_for(call) if (report := self._take(key, pending))]

    def _take(self, key: tuple[str, object], pending: _Pending) -> DiagnosticsReport | None:
        diagnosis = pending.diagnosis
        is_done, report = diagnosis.done.is_set(), diagnosis.report
        if not (is_done and report):
            server, name = diagnosis.server, diagnosis.detection.launches[0].kind.name
            doing = (server.signals.loading or "checking") if server else "starting"
            return (
                evolve(report, state="pending")
                if report
                else DiagnosticsReport("pending", reasons=[f"{name} is {doing}"])
            )
        if pending.told and diagnosis.is_outdated(thoroughly=False):
            del self._pending[key]
            return None
        added = diagnosis.late_diagnostics()
        diagnosis.report = evolve(report, items=[*report.items, *added])
        if pending.told:
            return evolve(report, items=added) if added else None
        pending.told = True
        if report.state != "unconfirmed":
            del self._pending[key]
        return diagnosis.report
