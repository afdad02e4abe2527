"""What each session is still owed: the diagnostics that its changes introduced.

They go with the change's own reply if they come within the budget, and otherwise with a later one.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from attrs import define, evolve

from ...base.errors import Refusal
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ...workspace.commit.journal import MAX_COMMITS
from ..detection.detection import Detection, switched_off
from ..proxy import Proxy
from .baseline import Baseline
from .breakage import checked_endings
from .report import DiagnosticsReport, by_server, combined
from .review import Review

_MAX_OWED = 128
_THREADS = 16
_EVER = 2**62
# A server that has been at one review for this many budgets is not waited for again.
_OVERDUE = 4
# The first commit of each session whose diagnostics were promised, and have not been given.
_SCHEMA = "CREATE TABLE IF NOT EXISTS promised_diagnostics (session TEXT PRIMARY KEY, commit_id INTEGER NOT NULL);"


@define
class _Owed:
    review: Review
    # Its report has gone out, and only afterthoughts are left to tell.
    told: bool = False


class DiagnosticsDelivery:
    def __init__(self, proxy: Proxy) -> None:
        self._proxy = proxy
        self._lock = threading.RLock()
        # By session and server.
        self._owed: OrderedDict[tuple[str, object], _Owed] = OrderedDict()
        self._threads = ThreadPoolExecutor(_THREADS, "review")
        self._store = proxy.workspace.store
        self._store.ensure(_SCHEMA)
        self._promised: dict[str, int] = dict(self._store.query("SELECT session, commit_id FROM promised_diagnostics"))

    def after(self, call: Call, changes: Sequence[Change], commit: int | None) -> DiagnosticsReport:
        """What this change introduced, with whatever else the session is owed. A dry run has no `commit`."""
        if off := switched_off(self._proxy.workspace.settings, call.environment):
            return DiagnosticsReport("no_server", reasons=[f"Language servers are switched off: {off}"])
        baseline = Baseline.of_commit(changes)
        reports: list[DiagnosticsReport] = []
        try:
            groups = by_server(self._proxy, call, baseline.texts)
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
                self._begin(call, detection, baseline, paths)
            else:
                reports.append(
                    DiagnosticsReport("unconfirmed", reasons=["nothing was changed, so nothing was checked"])
                )
        if commit:
            self._wait(call)
            reports += self._collect(call, is_late=False)
            self._record_promise(call, commit)
        return combined(reports)

    def late(self, call: Call) -> DiagnosticsReport | None:
        """What has come in since the session's last reply."""
        is_owed = self._of(call) or call.session.name in self._promised
        if not is_owed or switched_off(self._proxy.workspace.settings, call.environment):
            return None
        with suppress(Refusal):
            self._resume(call, until=_EVER)
        reports = self._collect(call, is_late=True)
        self._record_promise(call, None)
        return combined(reports) if any(report.state != "pending" for report in reports) else None

    def forget(self, call: Call, paths: Sequence[str]) -> None:
        """The session has just been given all diagnostics of these files."""
        for key, owed in self._of(call):
            review = owed.review
            found = {item.path for item in review.report.items} if review.report else set[str]()
            is_whole = review.done.is_set() and review.report and review.report.state == "fresh"
            if is_whole and {*review.paths, *found} <= set(paths):
                with self._lock:
                    self._owed.pop(key, None)
                self._record_promise(call, None)

    def forget_all(self, call: Call) -> None:
        """The session has just been told all that it has broken."""
        for key, owed in self._of(call):
            if owed.review.began < time.monotonic() - (time.time() - call.began):
                with self._lock:
                    self._owed.pop(key, None)
                owed.review.abandoned.set()
        self._record_promise(call, None)

    def close(self) -> None:
        with self._lock:
            for owed in self._owed.values():
                owed.review.abandoned.set()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _of(self, call: Call) -> list[tuple[tuple[str, object], _Owed]]:
        with self._lock:
            return [(key, owed) for key, owed in self._owed.items() if key[0] == call.session.name]

    def _resume(self, call: Call, until: int) -> None:
        """Begin again what was promised by a daemon that has stopped, or was dropped for lack of room."""
        if (first := self._promised.get(call.session.name)) is None or self._of(call):
            return
        endings, journal = checked_endings(self._proxy, call), call.workspace.journal
        baseline = Baseline.of_session(journal, call.session.name, lambda p: p.endswith(endings), range(first, until))
        for detection, paths in by_server(self._proxy, call, baseline.texts):
            if detection.launches:
                self._begin(call, detection, baseline, paths)

    def _record_promise(self, call: Call, commit: int | None) -> None:
        session = call.session.name
        is_owed = any(not owed.told for _, owed in self._of(call))
        # The commit stands even if the state file cannot be written.
        with self._lock, suppress(Refusal):
            if is_owed and commit and session not in self._promised:
                self._promised[session] = commit
                with self._store.transaction() as database:
                    database.execute("INSERT OR IGNORE INTO promised_diagnostics VALUES (?, ?)", (session, commit))
                    database.execute("DELETE FROM promised_diagnostics WHERE commit_id < ?", (commit - MAX_COMMITS,))
            elif not is_owed and self._promised.pop(session, None):
                with self._store.transaction() as database:
                    database.execute("DELETE FROM promised_diagnostics WHERE session = ?", (session,))

    def _begin(self, call: Call, detection: Detection, baseline: Baseline, paths: list[str]) -> None:
        """An untold earlier review is taken over, so that nothing is reported which this change has mended."""
        key = call.session.name, detection.launches[0].key
        with self._lock:
            owed = self._owed.pop(key, None)
            earlier = owed.review if owed and (not owed.told or owed.review.afterthoughts()) else None
            review = Review(self._proxy, call, detection, baseline, paths, earlier)
            if earlier:
                earlier.abandoned.set()
            self._owed[key] = _Owed(review)
            if len(self._owed) > _MAX_OWED:
                told = (each for each, other in self._owed.items() if other.told)
                self._owed.pop(next(told, next(iter(self._owed)))).review.abandoned.set()
            try:
                review.expect(self._proxy.pool.running(detection.launches))
                self._threads.submit(review.run)
            except (Refusal, RuntimeError) as error:  # The latter when Pillion is stopping.
                review.report = DiagnosticsReport("failed", reasons=[str(error)])
                review.done.set()

    def _wait(self, call: Call) -> None:
        budget = call.settings.lsp.edit_wait_seconds
        now = time.monotonic()
        for _, owed in self._of(call):
            review = owed.review
            if review.may_wait and now - review.began < _OVERDUE * budget:
                review.done.wait(now + budget - time.monotonic())
            review.may_wait = False

    def _collect(self, call: Call, is_late: bool) -> list[DiagnosticsReport]:
        outdated = [owed for _, owed in self._of(call) if not owed.told and owed.review.is_outdated(is_late)]
        for owed in outdated:
            self._begin(call, owed.review.detection, Baseline(), [])
        if is_late:
            self._wait(call)
        with self._lock:
            return [report for key, owed in self._of(call) if (report := self._take(key, owed))]

    def _take(self, key: tuple[str, object], owed: _Owed) -> DiagnosticsReport | None:
        review = owed.review
        is_done, report = review.done.is_set(), review.report
        if not (is_done and report):
            server, name = review.server, review.detection.launches[0].kind.name
            doing = (server.signals.loading or "checking") if server else "starting"
            return (
                evolve(report, state="pending")
                if report
                else DiagnosticsReport("pending", reasons=[f"{name} is {doing}"])
            )
        if owed.told and review.is_outdated(thoroughly=False):
            del self._owed[key]
            return None
        added = review.afterthoughts()
        review.report = evolve(report, items=[*report.items, *added])
        if owed.told:
            return evolve(report, items=added) if added else None
        owed.told = True
        if report.state != "unconfirmed":
            del self._owed[key]
        return review.report
