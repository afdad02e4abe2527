"""The whole answer to "what have I broken?", for a session or a gate's task. It waits, and crosses projects."""

import os
from collections.abc import Iterable

from attrs import Factory, define, evolve

from ...base.errors import Refusal
from ...base.file_names import is_within
from ...base.waiting import Timeout
from ...base.wording import counted, listed
from ...workspace.call import Call
from ..detection.detection import Detection, switched_off
from ..proxy import Proxy
from .baseline import Baseline
from .comparison import Comparison, extended
from .dependents.dependents import Dependents, find_dependents
from .fetching import analyse_all
from .report import MAX_FILES, DiagnosticsReport, by_server, combined, timeout_with_deadline
from .unrecorded.unrecorded import Unrecorded

_AGES = ("new", "unknown", "old")
_TOLD = ("error", "warning")
# Following names costs more for each file than a server's check of it, so past this many the server checks them all.
_MAX_SUSPECTED = 100
# The files that are checked although no use of the changed code was found in them.
_MAX_UNSUSPECTED, _MAX_UNSUSPECTED_TO_COMPILE = 10_000, 50


@define
class Breakage:
    """What a piece of work has broken.

    In `report`, what is new comes first, then what may be, and last the old diagnostics of the changed files.
    """

    report: DiagnosticsReport
    checked: set[str] = Factory(set[str])
    # Why a server's answer may lack errors, and why that of a server which never gives a full one may.
    doubts: list[str] = Factory(list[str])
    partial: list[str] = Factory(list[str])
    # What lies outside the workspace and was not examined.
    outside: list[str] = Factory(list[str])
    # The errors that were set aside as older, in all checked files.
    older_errors: int = 0

    def about_older(self, work: str) -> str | None:
        """So that nobody takes "nothing new" for "no errors"."""
        if not self.older_errors:
            return None
        return (
            f"The checked files still have {counted(self.older_errors, 'error')} set aside as older: "
            f"also found with the text from before this {work}, and today's packages, builds and outside code"
        )


@define
class _Share:
    """One server's part of the changed files and their dependents."""

    detection: Detection
    changed: list[str] = Factory(list[str])
    dependents: dict[str, None] = Factory(dict[str, None])
    doubts: list[str] = Factory(list[str])


def checked_endings(proxy: Proxy, call: Call) -> tuple[str, ...]:
    """Those of the files that are source or configuration to any server."""
    catalogue = proxy.detector(call.environment).catalogue
    kinds = [*catalogue.kinds, *(kind for kind, _ in catalogue.withheld)]
    return tuple({ending for kind in kinds for ending in kind.language.endings})


def assess(proxy: Proxy, call: Call, baseline: Baseline) -> Breakage:
    if off := switched_off(proxy.workspace.settings, call.environment):
        return Breakage(DiagnosticsReport("no_server", reasons=[f"Language servers are switched off: {off}"]))
    proxy.index.catch_up(by_stat=False)
    timeout, watched = timeout_with_deadline(call), proxy.watched.version
    found = _assess(proxy, call, baseline, unrecorded := Unrecorded(proxy, call, baseline), timeout)
    # A server that has only now started tells what else it reads.
    if proxy.watched.version != watched and (later := Unrecorded(proxy, call, baseline)).knows_more_than(unrecorded):
        return _assess(proxy, call, baseline, later, timeout)
    return found


def _assess(proxy: Proxy, call: Call, baseline: Baseline, unrecorded: Unrecorded, timeout: Timeout) -> Breakage:
    found = Breakage(DiagnosticsReport("no_server"))
    shares = _Shares(proxy, call, found.checked, timeout)
    shares.add_changes(baseline, unrecorded)
    for detection, sources in unrecorded.projects:
        shares.add_project(detection, [path for path in sources if path not in baseline.texts])
    reports: list[DiagnosticsReport] = []
    for share in shares.by_server.values():
        if share.changed or share.dependents:
            comparison = Comparison(proxy, call, baseline, unrecorded=unrecorded)
            reports.append(_compared(proxy, call, share, comparison, found, timeout))
        elif share.doubts:
            # Only settings have changed, and the server did not tell what that does.
            found.doubts += share.doubts
            reports.append(DiagnosticsReport("unconfirmed", reasons=share.doubts))
    found.outside = list(dict.fromkeys(unrecorded.unexamined))
    if unrecorded.obscuring:
        found.doubts += unrecorded.obscuring
        reports.append(DiagnosticsReport("unconfirmed", reasons=unrecorded.obscuring))
    report = combined(reports)
    found.checked.update(report.documents)
    found.report = evolve(report, items=sorted(report.items, key=lambda item: _AGES.index(item.age)))
    return found


class _Shares:
    """Gathers the files that each server must compare. Those that need only one look are added to `checked`."""

    def __init__(self, proxy: Proxy, call: Call, checked: set[str], timeout: Timeout) -> None:
        self._proxy, self._call, self._checked, self._timeout = proxy, call, checked, timeout
        self.by_server: dict[object, _Share] = {}

    def add_changes(self, baseline: Baseline, unrecorded: Unrecorded) -> None:
        proxy, call = self._proxy, self._call
        served = [path for path in unrecorded.generated if proxy.detect(call, path).launches]
        with_generated = baseline.then(Baseline.unknown_for(served))
        origins = [*with_generated.texts, *_configured_by(proxy, call, baseline)]
        for detection, paths in by_server(proxy, call, origins, with_second=True):
            share = self._of(detection)
            share.changed = [path for path in paths if path in baseline.texts]
            generated = [path for path in paths if path in with_generated.unknown and path not in baseline.texts]
            paths, doubts, _, unsuspected = _dependents(proxy, call, detection, with_generated, self._timeout)
            unrecorded.reached |= dict.fromkeys([*paths, *unsuspected] if generated else (), generated)
            share.doubts += doubts
            for other, theirs in by_server(proxy, call, paths):
                self._of(other).dependents |= dict.fromkeys(theirs)
            self._add_faulty(share, unsuspected)

    def add_project(self, detection: Detection, sources: list[str]) -> None:
        """One in which any file may have broken."""
        share = self._of(detection)
        # So that there is an answer even if no file has an error.
        share.dependents |= dict.fromkeys(sources[:1])
        rest = [path for path in sources if not (path in share.dependents or path in self._checked)]
        is_costly = detection.launches[0].kind.compiles_on_open
        if len(rest) > (_MAX_UNSUSPECTED_TO_COMPILE if is_costly else _MAX_UNSUSPECTED):
            share.doubts.append(f"what it builds on has changed, and {len(rest):,} files are too many to check")
        else:
            self._add_faulty(share, rest)

    def _add_faulty(self, share: _Share, paths: Iterable[str]) -> None:
        for other, theirs in by_server(self._proxy, self._call, paths):
            faulty, doubts = _with_diagnostics(self._proxy, self._call, other, theirs, self._timeout)
            self._of(other).dependents |= dict.fromkeys(faulty)
            share.doubts += doubts
            self._checked.update(() if doubts or not other.launches else theirs)

    def _of(self, detection: Detection) -> _Share:
        key = detection.launches[0].key if detection.launches else id(detection)
        return self.by_server.setdefault(key, _Share(detection))


def _configured_by(proxy: Proxy, call: Call, baseline: Baseline) -> list[str]:
    """A source file of each project that a changed file of settings or data bears on."""
    detector, root = proxy.detector(call.environment), call.workspace.root
    samples: dict[object, str] = {}
    for language in {kind.language.name: kind.language for kind in detector.catalogue.kinds}.values():
        endings = *language.markers, *language.configuration, *language.locks
        changed = [path for path in baseline.texts if path.endswith(endings)]
        if not changed:
            continue
        below = tuple(os.path.join(os.path.dirname(path), "") for path in changed if language.is_settings(path))
        for path in proxy.index.listed_under(call, ""):
            if os.path.splitext(path)[1] in language.ids:
                project = detector.project_of(path, language).root
                if path.startswith(below) or any(is_within(f"{root}/{each}", project) for each in changed):
                    samples.setdefault((language.name, project), path)
    return list(samples.values())


def _dependents(proxy: Proxy, call: Call, detection: Detection, baseline: Baseline, timeout: Timeout) -> Dependents:
    if not detection.launches:
        return Dependents([], [])
    try:
        with proxy.lease(call, detection, timeout) as server:
            server.ignored.catch_up(proxy.index.is_listed, "all")
            kind = server.launch.kind
            if kind.checks_files_alone:
                limit, others = MAX_FILES, 0
            elif kind.compiles_on_open:
                limit, others = MAX_FILES, _MAX_UNSUSPECTED_TO_COMPILE
            else:
                limit, others = _MAX_SUSPECTED, _MAX_UNSUSPECTED
            return find_dependents(proxy.index, call, server, baseline, limit, max_unsuspected=others)
    except Refusal as refusal:
        return Dependents([], [refusal.message.removesuffix(".")])


def _timeout_of(detection: Detection, usual: Timeout) -> Timeout:
    """A server that compiles each file takes as long as a build."""
    return extended(usual) if detection.launches[0].kind.compiles_on_open else usual


def _with_diagnostics(
    proxy: Proxy, call: Call, detection: Detection, paths: list[str], usual: Timeout
) -> tuple[list[str], list[str]]:
    """Those of these files that have errors or warnings now, and why there may be more. Only they need comparing.

    A file that the server's settings leave out casts no doubt here, since nothing suggests that it uses the change.
    """
    if not detection.launches:
        return [], []
    timeout = _timeout_of(detection, usual)
    try:
        with proxy.lease(call, detection, timeout) as server:
            server.await_ready(paths[0], extended(timeout), indexed=False)
            # With texts to stand in, even none, the server is not probed for the files that it skips.
            fetched = analyse_all(server, paths, timeout, instead={})
    except Refusal as refusal:
        return [], [refusal.message.removesuffix(".")]
    faulty = [path for path, items in fetched.own.items() if any(item.severity in _TOLD for item in items)]
    answered = fetched.own if server.diagnostics_signal == "versioned" else fetched.documents
    if unseen := [path for path in paths if path not in answered and proxy.index.document_if_any(call, path)]:
        return faulty, [f"{server.name} did not get to {len(unseen):,} files that may use the changed code"]
    return faulty, []


def _compared(
    proxy: Proxy, call: Call, share: _Share, comparison: Comparison, found: Breakage, usual: Timeout
) -> DiagnosticsReport:
    first = [*share.changed, *share.dependents][0]
    if not share.detection.launches:
        names = listed(map(call.paths.name, [*share.changed, *share.dependents]))
        remedy = "run `pillion trust`" if share.detection.untrusted else "install one, as `pillion doctor` says"
        found.doubts.append(f"no language server serves {names}. The person can {remedy}, or use `[lsp] disable`")
        return DiagnosticsReport("no_server", reasons=[share.detection.refusal(call.paths.name(first)).message])
    changed, timeout = share.changed[-MAX_FILES:], _timeout_of(share.detection, usual)
    if left_out := len(share.changed) - len(changed):
        share.doubts.append(f"{left_out:,} changed files were not checked")
    baseline, reasons = comparison.baseline, found.doubts
    try:
        with proxy.lease(call, share.detection, timeout) as server:
            server.ignored.catch_up(proxy.index.is_listed, "changed")
            server.await_ready(first, extended(timeout), indexed=False)
            report = comparison.run(server, changed, Dependents(list(share.dependents), share.doubts), timeout)
            if server.diagnostics_signal == "push" or server.launch.kind.checks_files_alone:
                reasons = found.partial
    except Refusal as refusal:
        report = DiagnosticsReport("failed", reasons=[refusal.message])
    reasons += (reason.removesuffix(".") for reason in report.reasons)
    found.older_errors += sum(item.severity == "error" for item in comparison.standing)
    old = (item._replace(age="old") for item in comparison.standing if item.path in baseline.texts)
    return evolve(report, items=[*report.items, *old])
