"""The lines that a build's conditions switch off. A server reports nothing there, whatever they hold."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from ...base.waiting import Timeout
from ...hashline.ranges import Ranges, Span
from ..client.process import ErrorReply
from ..client.server import Server, Unsupported
from ..replies.diagnostics import parse_tokens
from .fetching import FileDiagnostics

_DIRECTIVE = re.compile(r"[ \t]*#[ \t]*(if|endif)")


def inactive_among(server: Server, fetched: FileDiagnostics, path: str, lines: Ranges, timeout: Timeout) -> Ranges:
    kind = server.launch.kind
    if kind.inactive_code:
        inactive = (item for item in fetched.own.get(path, ()) if item.code == kind.inactive_code)
        return Ranges((item.first_line, item.last_line) for item in inactive) & lines
    # The question makes the server compile the file again.
    if kind.inactive_token and Ranges(_conditional(fetched.documents[path].lines)) & lines:
        with suppress(ErrorReply, Unsupported):
            return Ranges(_lines_of_token(server, path, kind.inactive_token, timeout)) & lines
    return Ranges()


def _conditional(lines: Sequence[str]) -> Iterator[Span]:
    """From each `#if` to its `#endif`."""
    openings: list[int] = []
    for number, line in enumerate(lines, 1):
        if (found := _DIRECTIVE.match(line)) and found[1] == "if":
            openings.append(number)
        elif found and openings:
            yield openings.pop(), number
    yield from ((number, len(lines)) for number in openings)


def _lines_of_token(server: Server, path: str, token_type: str, timeout: Timeout) -> list[Span]:
    types = server.capabilities.token_types
    if types is None:
        return []
    with server.turn(timeout):
        server.documents.show([path])
        asked = {"textDocument": server.documents.identifier(path)}
        tokens = server.ask("textDocument/semanticTokens/full", asked, partial(parse_tokens, types=types), timeout)
    return [(token.line, token.line) for token in tokens if token.type == token_type]
