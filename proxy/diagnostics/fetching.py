"""Getting a server's diagnostics for the text that it was shown, and knowing whether they are final."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from attrs import Factory, evolve, frozen

from ...base.waiting import Timeout
from ...base.wording import printable
from ...hashline.document import Document
from ..client.documents import Opened
from ..client.process import ErrorReply
from ..client.server import Server, Unsupported
from ..client.signals import Push
from ..replies.diagnostics import ServerDiagnostic, parse_pulled, parse_tsserver

State = Literal["fresh", "pending", "unconfirmed", "failed", "no_server"]

# The files that a server is shown at once.
BATCH = 200
# For a server with no signal: how long its first push may take, and the quiet after which we stop listening.
_FIRST_PUSH_SECONDS = 3.0
_SETTLE_SECONDS = 0.25
# Some never fall quiet.
_MAX_SETTLE_SECONDS = 10.0
# ty draws the steps by which it found two types to differ, at several times the length of the finding,
# and lists its import path with each module that it misses.
# rustc says why a lint is on with its first finding only, so that remark wanders from one to another.
_ASIDE = re.compile(r"(?m)^info: +[└├│].*|^info: Searched in the following paths[\s\S]*|^`#\[(?:warn|deny|forbid)\(.*")
# Whether clangd has a fix depends on what it has indexed so far. tsc lists a file's importers in no fixed order.
# clangd's notes name other files, which may have moved.
_INCIDENTAL = re.compile(
    r"(?i) \S+:\d+:\d+: note: .*|\bline \d+|:\d+:\d+| \(fix(?:es)? available\)| The file is in the program because:.*"
)
_PLANTED = "\n)(\n"
_MAX_MESSAGE_LENGTH = 600
# Past this, further reasons for doubt are not told.
_MAX_DOUBT_LENGTH = 300


class Diagnostic(NamedTuple):
    """One diagnostic as Pillion reports it."""

    path: str
    line: int
    severity: str
    message: str
    code: str
    # The line's own text, by which a diagnostic is recognised after it has moved.
    text: str
    # Set where it has been held against a baseline.
    age: Literal["new", "unknown", "old"] | None = None

    @property
    def gist(self) -> tuple[str, str, str]:
        """What stays the same when it moves, or is found in a copy of the workspace."""
        return self.severity, self.code, _INCIDENTAL.sub("", self.message)


@frozen
class FileDiagnostics:
    """What a server has found in some files, and whether that is final.

    `own` and `compiled` are by path: the server's own findings, and its compiler's.
    """

    documents: Mapping[str, Document]
    own: Mapping[str, Sequence[ServerDiagnostic]]
    state: State = "fresh"
    doubt: str | None = None
    compiled: Mapping[str, Sequence[ServerDiagnostic]] = Factory(dict[str, Sequence[ServerDiagnostic]])
    versions: Mapping[str, int] = Factory(dict[str, int])

    def doubting(self, doubt: str | None, state: State = "unconfirmed") -> "FileDiagnostics":
        if doubt and self.state == "fresh":
            return evolve(self, state=state, doubt=doubt)
        if doubt and self.doubt and self.state == state == "unconfirmed" and doubt not in self.doubt:
            return evolve(self, doubt=f"{self.doubt}; {doubt}") if len(self.doubt) < _MAX_DOUBT_LENGTH else self
        return self


def analyse_all(
    server: Server, paths: Sequence[str], timeout: Timeout, instead: Mapping[str, Document | None] | None = None
) -> FileDiagnostics:
    """As `analyse`, for any number of files. Others have their turn between the batches."""
    starts = range(0, max(len(paths), 1), BATCH)
    parts = [analyse(server, paths[start : start + BATCH], timeout, instead) for start in starts]
    worst = next((each for each in parts if each.state != "fresh"), parts[0])
    return evolve(
        worst,
        documents={path: text for each in parts for path, text in each.documents.items()},
        own={path: items for each in parts for path, items in each.own.items()},
        versions={path: version for each in parts for path, version in each.versions.items()},
    )


def analyse(
    server: Server, paths: Sequence[str], timeout: Timeout, instead: Mapping[str, Document | None] | None = None
) -> FileDiagnostics:
    """The server's own diagnostics. `instead` is text to judge in place of the view's."""
    if paths and (doing := server.await_ready(paths[0], timeout, indexed=False)):
        return FileDiagnostics({}, {}, "pending", doing)
    deadline = time.monotonic() + timeout.seconds
    reminded = False
    while time.monotonic() < deadline:
        with server.turn(timeout):
            shown = server.documents.show(paths, instead)
            signal = server.diagnostics_signal
            if signal in ("pull", "tsserver"):
                fetched = _qualified(server, _pulled(server, shown, timeout))
                quiet = [path for path, items in fetched.own.items() if not items and instead is None]
                skipped = skipped_among(server, quiet, timeout)
                return fetched.doubting(f"{server.name} is set up to skip {skipped[0]}" if skipped else None)
            stale = [path for path, opened in shown.items() if opened.epoch != server.documents.epoch]
            if signal == "versioned":
                shown |= server.documents.reopen(stale)
            else:
                silent = [path for path in _gone_silent(server, shown) if _is_overdue(shown[path])]
                shown |= _ask_by_opening(server, list(shown) if server.documents.rewritten else stale + silent, timeout)
                reminded |= bool(silent)
            fetched = None if instead is None else _pushed(server, shown, timeout)
        # Others may have their turn during this wait, and may send newer text.
        fetched = fetched or _pushed(server, shown, timeout)
        if signal == "push" and not reminded and _gone_silent(server, shown):
            continue
        # A server may offer pulls only some time after its start.
        if server.diagnostics_signal == signal and (instead is not None or not _superseded(server, shown)):
            return _qualified(server, fetched)
    return FileDiagnostics({}, {}, "pending", f"the text kept changing while {server.name} looked at it")


def skipped_among(server: Server, paths: Sequence[str], timeout: Timeout) -> list[str]:
    """Those in which even a planted syntax error goes unreported. Each is tried once. Needs the server's turn."""
    documents = server.documents
    if not server.launch.kind.skips_silently:
        return []
    if untried := [path for path in paths if path not in documents.is_analysed and path in documents.opened]:
        texts = {path: printable(documents.opened[path].document.normalised) + _PLANTED for path in untried}
        shown = documents.show(paths, {path: Document(text.encode()) for path, text in texts.items()})
        found = _pulled(server, {path: shown[path] for path in untried}, timeout).own
        documents.show(paths)
        documents.is_analysed |= {path: bool(items) for path, items in found.items()}
    return [path for path in paths if not documents.is_analysed.get(path, True)]


def pushed_in_workspace(server: Server) -> dict[str, Sequence[ServerDiagnostic]]:
    prefix = os.path.join(server.root, "")
    with server.signals.changed:
        pushed = server.signals.pushed.items()
        return {
            path.removeprefix(prefix): push.items()
            for path, push in pushed
            if not push.is_empty and path.startswith(prefix)
        }


def pushed_since(server: Server, fetched: FileDiagnostics) -> FileDiagnostics:
    """The same diagnostics, with whatever the server has pushed since about the same text."""
    opened = {path: server.documents.opened.get(path) for path in fetched.documents}
    same = {path: each for path, each in opened.items() if each and each.version == fetched.versions.get(path)}
    pushes = {path: push.items() for path, each in same.items() if (push := _push_for(server, path, each))}
    return evolve(fetched, own={**fetched.own, **pushes})


def merged(own: Sequence[ServerDiagnostic], compiled: Sequence[ServerDiagnostic]) -> list[ServerDiagnostic]:
    """A server and its compiler often find the same fault."""
    found = {(item.first_line, item.code) for item in compiled}
    return [*compiled, *(item for item in own if (item.first_line, item.code) not in found)]


def diagnostics_of(
    server: Server, path: str, items: Sequence[ServerDiagnostic], document: Document | None
) -> list[Diagnostic]:
    """Hints are left out."""
    lines = document.lines if document else []
    found: list[Diagnostic] = []
    for item in items:
        if item.severity:
            line = max(1, min(item.first_line, len(lines)) if document else item.first_line)
            message = _ASIDE.sub("", item.message).replace(os.path.join(server.root, ""), "")
            message = " ".join(message.split())[:_MAX_MESSAGE_LENGTH]
            text = "".join(lines[line - 1 : line]).strip()
            found.append(Diagnostic(path, line, item.severity, message, item.code, text))
    return sorted(found)


def _pulled(server: Server, shown: Mapping[str, Opened], timeout: Timeout) -> FileDiagnostics:
    """One file that the server will not analyse must not hide the findings in the others."""
    documents = {path: opened.document for path, opened in shown.items()}
    try:
        return FileDiagnostics(documents, dict(zip(shown, _pull(server, list(shown), timeout), strict=True)))
    except ErrorReply as error:
        if not (known := server.launch.kind.skipped_error) or known[0] not in error.message:
            raise
    if len(shown) == 1:
        doubt = f"{server.name} does not analyse {next(iter(shown))}, which is not part of its build ({known[1]})"
        return FileDiagnostics(documents, {}, "unconfirmed", doubt)
    parts = [_pulled(server, {path: opened}, timeout) for path, opened in shown.items()]
    own = {path: items for fetched in parts for path, items in fetched.own.items()}
    return FileDiagnostics(documents, own).doubting(next((fetched.doubt for fetched in parts if fetched.doubt), None))


def _pull(server: Server, paths: Sequence[str], timeout: Timeout) -> Sequence[Sequence[ServerDiagnostic]]:
    identifiers = [server.documents.identifier(path) for path in paths]
    if server.diagnostics_signal == "pull":
        asked = [{"textDocument": each} for each in identifiers]
        return server.ask_each("textDocument/diagnostic", asked, parse_pulled, timeout)
    return [_from_tsserver(server, each["uri"], timeout) for each in identifiers]


def _from_tsserver(server: Server, uri: str, timeout: Timeout) -> list[ServerDiagnostic]:
    commands = [
        {"command": "typescript.tsserverRequest", "arguments": [command, {"file": uri}]}
        for command in ("syntacticDiagnosticsSync", "semanticDiagnosticsSync")
    ]
    answers = server.ask_each("workspace/executeCommand", commands, parse_tsserver, timeout)
    return [item for answer in answers for item in answer]


def _ask_by_opening(server: Server, paths: Sequence[str], timeout: Timeout) -> dict[str, Opened]:
    """For a server whose pushes name no version, so that those which follow are about today's texts, of all files.

    It may put off reading a changed text until that file is wanted, and meanwhile judge others by the text before.
    It may also clear a file's findings as that is closed. An answer to a request comes after both.
    """
    documents = server.documents

    def ask_about(some: Sequence[str]) -> None:
        asked = [{"textDocument": documents.identifier(path)} for path in some]
        with suppress(ErrorReply, Unsupported):
            server.ask_each("textDocument/documentSymbol", asked, lambda _: None, timeout)

    ask_about(sorted(documents.rewritten))
    documents.rewritten.clear()
    return documents.reopen(paths, between=lambda: ask_about(paths[:1]))


def _pushed(server: Server, shown: Mapping[str, Opened], timeout: Timeout) -> FileDiagnostics:
    def pushes() -> dict[str, Push]:
        return {path: push for path, opened in shown.items() if (push := _push_for(server, path, opened))}

    def is_over() -> bool:
        found = pushes()
        if is_exact:
            return len(found) == len(shown) or _superseded(server, shown)
        if server.diagnostics_signal != "push" or not shown:
            return True
        return is_settled() and all(path in found or _is_overdue(opened) for path, opened in shown.items())

    def is_settled() -> bool:
        return _is_quiet(server) or time.monotonic() > max(each.at for each in shown.values()) + _MAX_SETTLE_SECONDS

    is_exact = server.diagnostics_signal == "versioned"
    if is_exact:
        server.await_work(is_over, timeout)
    else:
        server.wait_for(is_over, timeout)
    found = pushes()
    fetched = FileDiagnostics(
        {path: opened.document for path, opened in shown.items()},
        {path: push.items() for path, push in found.items()},
        versions={path: opened.version for path, opened in shown.items()},
    )
    if not is_exact and shown and server.signals.has_tasks:
        return fetched.doubting(f"{server.name} is still at work", "pending")
    if len(found) < len(shown):
        return fetched.doubting(f"{server.name} has published nothing about this text")
    return fetched.doubting(None if is_exact else f"{server.name} gives no sign that its diagnostics are complete")


def _is_quiet(server: Server) -> bool:
    """While intelephense takes in a change on disk, it calls every file clean."""
    return not server.signals.has_tasks and time.monotonic() > server.signals.heard_at + _SETTLE_SECONDS


def _push_for(server: Server, path: str, opened: Opened) -> Push | None:
    push = server.signals.pushed.get(server.documents.absolute(path))
    if push and push.version is None:
        return push if server.diagnostics_signal == "push" and push.at >= opened.at else None
    return push if push and push.version == opened.version else None


def _gone_silent(server: Server, shown: Mapping[str, Opened]) -> list[str]:
    """Some servers do not repeat findings that still hold, until the file is opened again."""
    last = {path: server.signals.pushed.get(server.documents.absolute(path)) for path in shown}
    return [
        path for path, push in last.items() if push and not push.is_empty and not _push_for(server, path, shown[path])
    ]


def _is_overdue(opened: Opened) -> bool:
    return time.monotonic() > opened.at + _FIRST_PUSH_SECONDS


def _superseded(server: Server, shown: Mapping[str, Opened]) -> bool:
    now = server.documents.opened
    return any((current := now.get(path)) is None or current.version != was.version for path, was in shown.items())


def _qualified(server: Server, fetched: FileDiagnostics) -> FileDiagnostics:
    """The ways in which a final answer can still mean nothing."""
    kind = server.launch.kind
    fetched = fetched.doubting(server.ignored.shortfall)
    if complaint := server.signals.complaint:
        return fetched.doubting(f"{server.name} reports a problem: {complaint}")
    beside = os.path.dirname(os.path.realpath(server.launch.executable))
    if kind.linter and not os.path.exists(os.path.join(beside, kind.linter)):
        return fetched.doubting(f"{server.name} finds little without {kind.linter}, which is not installed beside it")
    for path, items in fetched.own.items():
        if kind.skipped_code and any(item.code == kind.skipped_code for item in items):
            return fetched.doubting(f"{server.name} does not analyse {path}, which is not part of its project")
        if kind.cut_short_code and any(item.code == kind.cut_short_code for item in items):
            return fetched.doubting(f"{server.name} stopped reporting errors in {path}, as there are too many")
    return fetched
