"""The lines that a build's conditions switch off. A server reports nothing there, whatever they hold."""

import re
from contextlib import suppress
from functools import partial

from ...base.waiting import Timeout
from ...hashline.ranges import Ranges, Span
from ..client.process import ErrorReply
from ..client.server import Server, Unsupported
from ..replies.diagnostics import parse_tokens
from .fetching import FileDiagnostics

_DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*if")


def inactive_lines(server: Server, fetched: FileDiagnostics, path: str, timeout: Timeout) -> Ranges:
    kind = server.launch.kind
    if kind.inactive_code:
        inactive = (item for item in fetched.own.get(path, ()) if item.code == kind.inactive_code)
        return Ranges((item.first_line, item.last_line) for item in inactive)
    if kind.inactive_token and _DIRECTIVE.search(fetched.documents[path].normalised):
        with suppress(ErrorReply, Unsupported):
            return Ranges(_lines_of_token(server, path, kind.inactive_token, timeout))
    return Ranges()


def _lines_of_token(server: Server, path: str, token_type: str, timeout: Timeout) -> list[Span]:
    types = server.capabilities.token_types
    if types is None:
        return []
    with server.turn(timeout):
        server.documents.show([path])
        asked = {"textDocument": server.documents.identifier(path)}
        tokens = server.ask("textDocument/semanticTokens/full", asked, partial(parse_tokens, types=types), timeout)
    return [(token.line, token.line) for token in tokens if token.type == token_type]
