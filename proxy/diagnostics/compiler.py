"""The compiler that some servers run over the files on disk, and whose findings they push.

A cancelled check ends just as a finished one does. So only we start checks, and each has begun before the next is
asked for: the end that follows the latest beginning is then the real one.
"""

import time
from collections.abc import Mapping, Sequence

from attrs import evolve

from ...base.waiting import Timeout
from ..client.documents import Opened
from ..client.server import Server
from ..client.signals import Signals
from .fetching import Diagnostic, FileDiagnostics, analyse, diagnostics_of, pushed_in_workspace

_BEGINS_WITHIN_SECONDS = 10.0


def can_compile(server: Server, fetched: FileDiagnostics) -> bool:
    """The compiler is worth asking even if the server is not in working order."""
    is_analysed = fetched.state == "fresh" or server.signals.complaint
    return bool(server.launch.kind.compiler and fetched.documents and is_analysed)


def with_compiler(server: Server, fetched: FileDiagnostics, timeout: Timeout, *, anew: bool = False) -> FileDiagnostics:
    """With `anew`, a check that has ended does not stand: it may have read files that the server is not told of."""
    if not can_compile(server, fetched):
        return fetched
    documents, signals = server.documents, server.signals
    with server.turn(timeout):
        shown = documents.show(fetched.documents)
        has_changed = documents.saved_at > signals.check_asked
        # On a save it builds the macros and build scripts that have changed.
        if has_changed:
            for path in shown:
                server.notify("textDocument/didSave", {"textDocument": documents.identifier(path)})
        if has_changed or (anew and not _is_under_way(signals)):
            server.wait_for(lambda: not _is_about_to_begin(signals), timeout)
            server.start_check()
        if any(opened.unsaved for opened in documents.opened.values()):
            return fetched.doubting(f"{server.name}'s compiler check cannot see unsaved text")
    deadline = time.monotonic() + timeout.seconds
    while server.wait_for(lambda: not _is_under_way(signals), timeout, deadline - time.monotonic()):
        asked = signals.check_asked
        if signals.check_began < asked and not _is_under_way(signals):
            return fetched.doubting(f"{server.name} did not run its compiler check")
        # The findings are pushed after the check has ended, and before the next answer.
        fetched = analyse(server, list(fetched.documents), timeout)
        findings = pushed_in_workspace(server)
        # The next check clears them as it goes.
        if signals.check_asked == asked and not _is_under_way(signals):
            server.last_check = findings
            fetched = evolve(fetched, compiled=findings).doubting(signals.check_failure)
            return fetched.doubting(_changed_since(server, shown, asked))
    return fetched.doubting(f"{server.name}'s compiler check is still running", "pending")


def unless_stopped_short(server: Server, fetched: FileDiagnostics, found: Sequence[Diagnostic]) -> FileDiagnostics:
    """A compiler does not go on to what depends on code with errors, so its silence about that proves nothing."""
    if any(item.severity == "error" for item in found):
        return fetched
    items = (
        item for path, each in sorted(fetched.compiled.items()) for item in diagnostics_of(server, path, each, None)
    )
    if (error := next((item for item in items if item.severity == "error"), None)) is None:
        return fetched
    return fetched.doubting(f"an error at {error.path}:{error.line} may have stopped {server.name}'s compiler early")


def _changed_since(server: Server, shown: Mapping[str, Opened], asked: float) -> str | None:
    """The check says nothing of text that came after it was asked for."""
    for path, was in shown.items():
        now = server.documents.opened.get(path)
        if now and now.at > asked and now.document.tag != was.document.tag:
            return f"{path} changed while {server.name}'s compiler check ran"
    return None


def _is_about_to_begin(signals: Signals) -> bool:
    return signals.check_began < signals.check_asked > time.monotonic() - _BEGINS_WITHIN_SECONDS


def _is_under_way(signals: Signals) -> bool:
    with signals.changed:
        return bool(signals.loading) or _is_about_to_begin(signals) or signals.is_checking
