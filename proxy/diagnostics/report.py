"""Diagnostics as a reply states them, and asking for all of some files'."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import Factory, frozen

from ...base.errors import Refusal
from ...base.waiting import Timeout
from ...hashline.document import Document
from ...workspace.call import Call
from ..client.documents import MAX_OPEN
from ..client.server import Server
from ..detection.detection import Detection, Launch
from ..proxy import Proxy
from .compiler import unless_stopped_short, with_compiler
from .fetching import Diagnostic, FileDiagnostics, State, analyse, diagnostics_of, merged
from .unrecorded.unrecorded import restart_if_behind

# The files that one call checks with one server.
MAX_FILES = 5000
# A whole check may take this many times the limit of one step.
_WHOLE_FACTOR = 20
_WORST_FIRST: tuple[State, ...] = ("failed", "pending", "unconfirmed", "fresh", "no_server")


@frozen
class DiagnosticsReport:
    """Diagnostics for a reply, and how far they can be believed.

    `reasons` say why the state is not `fresh`. `documents` are the texts that were judged.
    """

    state: State
    items: Sequence[Diagnostic] = ()
    reasons: Sequence[str] = ()
    launches: Sequence[Launch] = ()
    documents: Mapping[str, Document] = Factory(dict[str, Document])
    # For a change: how many fewer errors there are than before it.
    mended: int = 0

    @classmethod
    def of(cls, server: Server, fetched: FileDiagnostics, items: Iterable[Diagnostic]) -> "DiagnosticsReport":
        reasons = [fetched.doubt] if fetched.doubt else []
        return cls(fetched.state, list(items), reasons, [server.launch], fetched.documents)


def timeout_with_deadline(call: Call) -> Timeout:
    """Every wait under it, however far that is extended, also ends at one moment for the whole check."""
    seconds = call.settings.lsp.timeout_seconds
    deadline = time.monotonic() + seconds * _WHOLE_FACTOR

    def check() -> None:
        call.check_cancelled()
        if time.monotonic() > deadline:
            limit = f"{seconds * _WHOLE_FACTOR:g} s, which is {_WHOLE_FACTOR} times `[lsp] timeout_seconds`"
            raise Refusal("limit", f"The check was cut short after {limit}.")

    return Timeout(seconds, check)


def combined(reports: Sequence[DiagnosticsReport]) -> DiagnosticsReport:
    states: set[State] = {report.state for report in reports}
    if {"fresh", "no_server"} <= states:
        states.add("unconfirmed")
    return DiagnosticsReport(
        min(states, key=_WORST_FIRST.index) if states else "no_server",
        sorted(_without_echoes(reports), key=lambda item: item.severity != "error"),
        list(dict.fromkeys(reason.removesuffix(".") for report in reports for reason in report.reasons)),
        list({launch.key: launch for report in reports for launch in report.launches}.values()),
        {path: document for report in reports for path, document in report.documents.items()},
        sum(report.mended for report in reports),
    )


def _without_echoes(reports: Sequence[DiagnosticsReport]) -> Iterator[Diagnostic]:
    """A linter repeats the main server's syntax errors and unknown names."""
    lints = [each for each in reports if each.launches and all(launch.kind.is_second for launch in each.launches)]
    main = [item for each in reports if each not in lints for item in each.items]
    faulty = {(item.path, item.line) for item in main if item.severity == "error"}
    yield from main
    yield from (item for each in lints for item in each.items if (item.path, item.line) not in faulty)


def by_server(
    proxy: Proxy, call: Call, paths: Iterable[str], *, with_second: bool = False
) -> list[tuple[Detection, list[str]]]:
    """Files that no server is expected for are left out. `with_second` lists a file for its linter too."""
    detector = proxy.detector(call.environment)
    groups: dict[object, tuple[Detection, list[str]]] = {}
    for path in paths:
        detection = proxy.detect(call, path, detector)
        if detection.is_expected:
            key = detection.launches[0].key if detection.launches else id(detection)
            groups.setdefault(key, (detection, []))[1].append(path)
        if with_second and (second := detection.second) and second.launches:
            groups.setdefault(second.launches[0].key, (second, []))[1].append(path)
    return list(groups.values())


def sources_under(proxy: Proxy, call: Call, folder: str) -> list[str]:
    """Those that are not ignored, in any language that a server is set up for."""
    unsaved = [each.path for each in call.workspace.view.unsaved() if each.path.startswith(os.path.join(folder, ""))]
    paths = sorted({*proxy.index.listed_under(call, folder), *unsaved} - set(filter(os.path.isabs, unsaved)))
    return [path for _, theirs in by_server(proxy, call, paths) for path in theirs]


def diagnose(proxy: Proxy, call: Call, paths: Sequence[str]) -> DiagnosticsReport:
    """Every diagnostic of these files. One server's failure does not hide another's findings."""
    groups = by_server(proxy, call, paths, with_second=True) or [
        (proxy.detect(call, path), [path]) for path in paths[:1]
    ]
    proxy.index.catch_up(by_stat=False)
    reports: list[DiagnosticsReport] = []
    timeout = timeout_with_deadline(call)
    for detection, files in groups:
        if not detection.launches:
            reports.append(
                DiagnosticsReport("no_server", reasons=[detection.refusal(call.paths.name(files[0])).message])
            )
            continue
        if left_out := len(files[MAX_FILES:]):
            reports.append(DiagnosticsReport("unconfirmed", reasons=[f"{left_out:,} more files were not checked"]))
            files = files[:MAX_FILES]
        try:
            restart_if_behind(proxy, call, detection.launches)
            with proxy.lease(call, detection, timeout) as server:
                server.ignored.catch_up(proxy.index.is_listed, "all")
                for start in range(0, len(files), MAX_OPEN):
                    reports.append(_diagnose(server, files[start : start + MAX_OPEN], timeout))
                    call.progress("Checking", min(start + MAX_OPEN, len(files)), len(files))
        except Refusal as refusal:
            reports.append(DiagnosticsReport("failed", reasons=[refusal.message]))
    return combined(reports)


def _diagnose(server: Server, paths: Sequence[str], timeout: Timeout) -> DiagnosticsReport:
    fetched = with_compiler(server, analyse(server, paths, timeout), timeout, anew=True)
    items: list[Diagnostic] = []
    for path, document in fetched.documents.items():
        found = merged(fetched.own.get(path, ()), fetched.compiled.get(path, ()))
        items += diagnostics_of(server, path, found, document)
    return DiagnosticsReport.of(server, unless_stopped_short(server, fetched, items), items)
