"""The files that text search says may use a name, against which a server's answer is prepared and judged."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from attrs import Factory, frozen

from ...base.errors import Refusal
from ...base.waiting import Timeout
from ...indexers.languages.registry import suffix_of
from ...search.scope.skipped import Skipped
from ...workspace.call import Call
from ..client.server import Server
from ..proxy import Proxy, timeout_for
from ..replies.fields import unparsed
from ..workspace_index import Read

_MAX_TO_OPEN = 1000
_MAX_TO_COMPILE = 200
_MAX_TIMEOUTS = 10
_COMPILED = re.compile(r'"file"\s*:\s*"([^"]+)"')


@frozen
class Candidates:
    """The files that may use a name, by text search."""

    everywhere: list[str]
    # Those in the server's language. Which of them it owns takes a look at their folders, so that is left to ask.
    sources: list[str]
    # What the server must be shown before it is asked.
    to_open: list[str]
    # Why the server's answer cannot be complete even so.
    shortfall: str | None
    # Source files and folders that text search could not read.
    skipped: Skipped = Factory(Skipped)
    read: Mapping[str, Read] = Factory(dict[str, Read])


def find_candidates(
    proxy: Proxy, call: Call, server: Server, name: str, *, for_change: bool, is_indexed: bool = True
) -> Candidates:
    kind, documents = server.launch.kind, server.documents
    try:
        everywhere, skipped, read = proxy.index.files_naming(call, name, for_change)
    except Refusal as refusal:
        return Candidates([], [], [], f"text search cannot check the answer ({refusal.message.removesuffix('.')})")
    # A source file is no image, whatever it holds.
    unread = Skipped(skipped).among(documents.is_source)
    unread.update({path: "nul_bytes" for path, reason in unread.items() if reason == "binary"})
    sources = [path for path in everywhere if documents.is_source(path)]
    knows_project = is_indexed and _knows_project(server)
    # Before a change every candidate is opened, so that the server's columns are those of our text.
    opens_all = not knows_project or (for_change and not kind.compiles_on_open)
    wanted = (path for path in sources if opens_all or path in documents.unread or documents.has_noted(path))
    to_open = list(filter(server.owns, wanted))
    limit, shortfall = _MAX_TO_COMPILE if kind.compiles_on_open else _MAX_TO_OPEN, None
    if kind.max_files and (count := sum(map(server.owns, sources))) > kind.max_files:
        shortfall = f"{count} files hold `{name}`, and {server.name} stops searching after {kind.max_files}"
        to_open = []
    elif len(to_open) > limit and (kind.compiles_on_open or not knows_project):
        shortfall = f"{len(to_open)} files hold `{name}`, and {server.name} can be shown only {limit} at once"
    if for_change and knows_project and kind.compiles_on_open:
        to_open = list(dict.fromkeys([*to_open, *_outside_build(server, sources)]))
    return Candidates(everywhere, sources, to_open[:limit], shortfall, unread, read)


def _outside_build(server: Server, sources: list[str]) -> list[str]:
    """Those that the marker does not list, such as tests that are switched off. The server has not indexed them.

    No header is listed, so headers count only once another file is missing.
    """
    with suppress(OSError):
        build = Path(server.launch.project.marker or "").read_text("utf-8", "replace")
        compiled = {os.path.basename(path) for path in _COMPILED.findall(build)}
        missing = [path for path in sources if os.path.basename(path) not in compiled and server.owns(path)]
        if {suffix_of(path) for path in missing} & set(map(suffix_of, compiled)):
            return missing
    return []


def searches_unaided(server: Server) -> bool:
    """Whether there is seldom anything to open before a question."""
    return _knows_project(server) and not server.launch.kind.compiles_on_open


def _knows_project(server: Server) -> bool:
    kind = server.launch.kind
    return kind.knows_project and (server.launch.project.marker is not None or not kind.needs_marker)


def await_compiled(server: Server, call: Call, anew: Sequence[str] = ()) -> None:
    """An answer about a file comes after that file has been compiled. Needs the server's turn.

    An open file keeps the old text of its headers for a while. So after any change, those in `anew` are opened again.
    """
    if server.launch.kind.compiles_on_open:
        if any(server.compiled.get(path) != opened.version for path, opened in server.documents.opened.items()):
            server.documents.reopen([path for path in anew if path in server.documents.opened])
        versions = {path: opened.version for path, opened in server.documents.opened.items()}
        waiting = [path for path, version in versions.items() if server.compiled.get(path) != version]
        asked = [{"textDocument": server.documents.identifier(path)} for path in waiting if not os.path.isabs(path)]
        # They are compiled in no fixed order, so the first answer may have to wait for all the others.
        usual = timeout_for(call)
        timeout = Timeout(usual.seconds * min(len(asked), _MAX_TIMEOUTS), usual.check)
        server.ask_each("textDocument/documentSymbol", asked, unparsed, timeout)
        server.compiled = versions
