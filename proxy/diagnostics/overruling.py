"""A running server's word on a text in which the grammar finds a syntax error."""

import re
import time
from contextlib import suppress

from ...base.errors import Refusal
from ...base.waiting import Timeout
from ...base.wording import printable
from ...hashline.document import Document
from ...workspace.call import Call
from ..client.server import Server
from ..proxy import Proxy
from .fetching import analyse

# Unless `edit_wait_seconds` is longer. Only a change that seems broken waits for this.
_MIN_SECONDS = 3.0
_PLANTED = ")("


def server_accepts(proxy: Proxy, call: Call, path: str, document: Document, line: int) -> bool:
    """Whether the file's server finds no syntax error in the text, and does find one that is planted on that line.

    The second shows that it checks syntax at all, and has skipped neither the file nor the line. No server is started.
    """
    deadline = time.monotonic() + max(_MIN_SECONDS, call.settings.lsp.edit_wait_seconds)

    def check() -> None:
        call.step_aside()
        if time.monotonic() > deadline:
            raise Refusal("server_failed", "It takes too long.")

    timeout = Timeout(call.settings.lsp.timeout_seconds, check)
    with suppress(Refusal):
        detection = proxy.detect(call, path)
        running = proxy.pool.running(detection.launches) if detection.launches else None
        if running and running.launch.kind.syntax_codes and not running.signals.loading:
            with proxy.lease(call, detection, timeout) as server:
                return _accepts(server, path, document, line, timeout)
    return False


def _accepts(server: Server, path: str, document: Document, line: int, timeout: Timeout) -> bool:
    if _has_syntax_error(server, path, document, timeout) is not False:
        return False
    lines = [*document.lines[: line - 1], _PLANTED, *document.lines[line - 1 :], ""]
    if not _has_syntax_error(server, path, Document(printable("\n".join(lines)).encode()), timeout):
        return False
    # A push that names no version may have been about the text before.
    return server.diagnostics_signal != "push" or _has_syntax_error(server, path, document, timeout) is False


def _has_syntax_error(server: Server, path: str, document: Document, timeout: Timeout) -> bool | None:
    """None if the server says nothing of the text."""
    items = analyse(server, [path], timeout, instead={path: document}).own.get(path)
    if items is None:
        return None
    errors = (each for each in items if each.severity == "error")
    pattern = server.launch.kind.syntax_codes or ""
    return any(re.fullmatch(pattern, each.code or str(each.raw.get("source") or "")) for each in errors)
