"""The lines that a build's conditions switch off. A server reports nothing there, whatever they hold."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ...base.waiting import Timeout
from ...hashline.ranges import Ranges, Span
from ..client.process import ErrorReply
from ..client.server import Server, Unsupported
from .fetching import FileDiagnostics

_DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*if")


def inactive_lines(server: Server, verdict: FileDiagnostics, path: str, timeout: Timeout) -> Ranges:
    kind = server.launch.kind
    with server.reading("inactive code"):
        if kind.inactive_code:
            spans = (item["range"] for item in verdict.raw.get(path, ()) if item.get("code") == kind.inactive_code)
            return Ranges((span["start"]["line"] + 1, span["end"]["line"] + 1) for span in spans)
        if kind.inactive_token and _DIRECTIVE.search(verdict.documents[path].normalised):
            with suppress(ErrorReply, Unsupported):
                return Ranges(_lines_of_token(server, path, kind.inactive_token, timeout))
    return Ranges()


def _lines_of_token(server: Server, path: str, token: str, timeout: Timeout) -> Iterator[Span]:
    if not (provider := server.capabilities.get("semanticTokensProvider")):
        return
    with server.turn(timeout):
        server.documents.show([path])
        asked = {"textDocument": server.documents.identifier(path)}
        numbers: list[int] = server.ask("textDocument/semanticTokens/full", asked, timeout)["data"]
    line = 1
    # Five numbers a token: the first is its distance in lines from the last, and the fourth its type.
    for distance, number in zip(numbers[::5], numbers[3::5], strict=True):
        line += distance
        if provider["legend"]["tokenTypes"][number] == token:
            yield line, line
