"""An editor's standard requests, answered by the servers that agents use."""

from collections.abc import Generator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, cast

from ...base.errors import InvalidParams, Refusal
from ...base.uris import path_from_uri
from ...hashline.document import Document
from ...workspace.call import Call
from ...workspace.view.positions import PositionEncoding, index_of
from ..client.process import ServerFailed
from ..client.server import Server, Unsupported
from ..diagnostics.compiler import with_compiler
from ..diagnostics.fetching import analyse, merged, pushed_in_workspace
from ..navigation.candidates import await_compiled, find_candidates
from ..navigation.target import Target, shown_document, target_at
from ..proxy import Proxy, timeout_for
from ..refactor.code_actions import plan_action
from ..refactor.rename import propose_rename
from ..replies import fields
from ..replies.edits import CodeAction, is_bare_command, parse_command
from ..replies.fields import BadField, Json, each, field, mapping, peek
from ..replies.navigation import linked_uris
from ..replies.notifications import PUBLISH_DIAGNOSTICS
from .translation import Translation

# A server's own commands reach the editor inside this one, which remembers the file that they are for.
RUN_COMMAND = "pillion.runServerCommand"
_RESOLVES = ("completionItem/resolve", "codeAction/resolve")
_OFFERS = ("textDocument/completion", "textDocument/codeAction", *_RESOLVES)
_SEARCHES = ("textDocument/references", "textDocument/implementation")
_POINTS = ("definition", "typeDefinition", "hover", "rename", "documentSymbol")
METHODS = {
    *(f"textDocument/{each}" for each in _POINTS),
    *_OFFERS,
    *_SEARCHES,
    "workspace/symbol",
    "workspace/executeCommand",
}


class EditorBuffer(NamedTuple):
    """An editor's URI and version for a file that it has open."""

    uri: str
    version: int


class Forwarding:
    """Answers one request of an editor through a language server.

    `buffers` are the editor's, by path.
    """

    def __init__(
        self, proxy: Proxy, call: Call, encoding: PositionEncoding, buffers: Mapping[str, EditorBuffer]
    ) -> None:
        self._proxy, self._call, self._buffers = proxy, call, buffers
        self._encoding: PositionEncoding = encoding

    def answer(self, method: str, params: Any) -> object:
        with _editors_params():
            params = {key: value for key, value in mapping(params).items() if not key.endswith("Token")}
        if method == "workspace/symbol":
            return self._symbols(params)
        with _editors_params():
            uri, params = _unwrapped(method, params)
        absolute = path_from_uri(uri)
        is_resolve = method in _RESOLVES
        try:
            return self._forward(method, self._call.paths.for_reading(absolute), params) if absolute else None
        except Refusal as refusal:
            # An editor asks about every file, and an error for each would only be noise.
            if refusal.reason in ("no_server", "outside_workspace", "untrusted") and method != "textDocument/rename":
                return _wrapped(params, uri) if is_resolve else None
            raise

    def diagnostics(self, path: str, *, compiled: bool) -> tuple[Document, list[Json]] | None:
        """For the editor's buffer, with the text that they are about."""
        timeout = timeout_for(self._call)
        with self._proxy.server_for(self._call, path) as server:
            if compiled and not server.launch.kind.compiler:
                return None
            fetched = analyse(server, [path], timeout)
            fetched = with_compiler(server, fetched, timeout) if compiled else fetched
            if (document := fetched.documents.get(path)) is None:
                return None
            # The compiler's last findings stand while the text is the one on disk.
            keeps = server.launch.kind.compiler and not self._call.load(path).drafts
            items = merged(fetched.own.get(path, ()), pushed_in_workspace(server).get(path, ()) if keeps else ())
            translate = partial(self._outward(server).of, uri=server.documents.identifier(path)["uri"])
            return document, server.parse(PUBLISH_DIAGNOSTICS, translate, [item.raw for item in items], "diagnostics")

    def _forward(self, method: str, path: str, params: Json) -> object:
        call, timeout = self._call, timeout_for(self._call)
        with self._proxy.server_for(call, path, by_stat=method == "textDocument/rename") as server:
            uri = server.documents.identifier(path)["uri"]
            if method == "workspace/executeCommand":
                return self._run(server, path, params)
            if method == "textDocument/rename":
                return self._rename(server, path, params)
            if busy := server.await_ready(path, timeout, indexed=method in _SEARCHES):
                raise ServerFailed(f"{busy}.")
            also: list[str] = []
            if method in _SEARCHES and (target := self._target(path, params)):
                also = find_candidates(self._proxy, call, server, target.name, for_change=False).to_open
            if method not in _RESOLVES:
                params["textDocument"] = {"uri": uri}
            with server.turn(timeout):
                shown_document(server, call, path, also)
                if also:
                    await_compiled(server, call)
                with _editors_params():
                    params = Translation(self._encoding, server.encoding, self._document).of(params, uri)
                return server.ask(method, params, partial(self._relayed, server, method, path), timeout)

    def _relayed(self, server: Server, method: str, path: str, answer: object) -> object:
        """The server's answer as the editor must have it."""
        uri = server.documents.identifier(path)["uri"]
        self._admit(server, path, answer)
        answer = self._outward(server).of(answer, uri)
        return self._offered(server, uri, answer) if method in _OFFERS else answer

    def _target(self, path: str, params: Json) -> Target | None:
        document = self._call.load(path).document
        try:
            line, column = field(params, "position", fields.position)
        except BadField:
            return None
        if not 0 <= line < len(document.lines):
            return None
        return target_at(path, document, line + 1, index_of(document.lines[line], column, self._encoding))

    def _rename(self, server: Server, path: str, params: Json) -> object:
        if not isinstance(new_name := params.get("newName"), str):
            raise InvalidParams("`newName` must be a string")
        if (target := self._target(path, params)) is None:
            raise Refusal("not_found", "There is no name at the cursor.")
        edit = propose_rename(self._proxy, self._call, server, target, new_name).edit
        translation = self._outward(server)
        return server.parse(
            "textDocument/rename", lambda raw: self._for_editor(server, translation.of(raw, "")), edit.raw
        )

    def _run(self, server: Server, path: str, command: Json) -> None:
        with _editors_params():
            action = CodeAction(None, parse_command(command))
        with server.turn(timeout_for(self._call)):
            shown_document(server, self._call, path)
            plan = plan_action(self._proxy, self._call, server, action)
        if plan.changes:
            plan.commit(dry_run=False)

    def _symbols(self, params: Json) -> list[object]:
        """From the servers of the files that the editor has open."""
        found: list[object] = []
        detector, timeout = self._proxy.detector(self._call.environment), timeout_for(self._call)
        served = ((detector.detect(path).launches, path) for path in self._buffers)
        for path in {launches[0].key: path for launches, path in served if launches}.values():
            with suppress(Unsupported), self._proxy.server_for(self._call, path) as server:
                server.await_ready(path, timeout, indexed=True)
                with server.turn(timeout):
                    shown_document(server, self._call, path)
                    translate = partial(self._outward(server).of, uri="")
                    found += server.ask("workspace/symbol", params, fields.each_or_none(translate), timeout)
        return found

    def _offered(self, server: Server, uri: str, answer: object) -> object:
        """Completions and code actions, marked with their file, since resolving one names none."""
        if isinstance(answer, list):
            return list(each(partial(self._offered, server, uri))(cast(list[object], answer)))
        if not answer:
            return answer
        offer = mapping(answer)
        if "items" in offer:
            return offer | {"items": field(offer, "items", partial(self._offered, server, uri))}
        if is_bare_command(offer):
            offer = {"title": field(offer, "title", fields.unparsed), "command": offer}
        offer = _wrapped(offer, uri)
        if offer.get("edit"):
            offer["edit"] = field(offer, "edit", partial(self._for_editor, server))
        if not offer.get("command"):
            offer.pop("command", None)
        elif server.runs(field(offer, "command", parse_command).name):
            command = offer["command"]
            offer["command"] = {"title": command.get("title", ""), "command": RUN_COMMAND, "arguments": [uri, command]}
        return offer

    def _for_editor(self, server: Server, edit: object) -> Json:
        """With the editor's own versions and URIs, and only over text that the editor has too."""

        def identifier(uri: str) -> Json:
            path = server.path_of(uri) or ""
            if buffer := self._buffers.get(path):
                return {"uri": buffer.uri, "version": buffer.version}
            if self._call.workspace.view.buffers.has(path) and (snapshot := self._call.load(path)).editor:
                raise Refusal("conflict", f"{snapshot.name} has unsaved changes in {snapshot.editor}. Save it first.")
            return {"uri": uri, "version": None}

        def own_step(step: object) -> Json:
            if "edits" not in mapping(step):
                return mapping(step)
            return mapping(step) | {"textDocument": identifier(field(step, "textDocument", _uri_in))}

        if steps := fields.optional(edit, "documentChanges", each(own_step)):
            return mapping(edit) | {"documentChanges": list(steps)}
        changes = fields.optional(edit, "changes", mapping) or {}
        return mapping(edit) | {
            "changes": {identifier(fields.uri(uri))["uri"]: edits for uri, edits in changes.items()}
        }

    def _admit(self, server: Server, path: str, answer: object) -> None:
        """The editor will open what a definition points at, and ask about that."""
        for place in map(server.path_of, dict.fromkeys(linked_uris(answer))):
            if place and place.startswith("/"):
                self._proxy.admit(place, path)

    def _outward(self, server: Server) -> Translation:
        return Translation(server.encoding, self._encoding, self._document)

    def _document(self, uri: str) -> Document | None:
        with suppress(Refusal, InvalidParams):
            return self._call.load(self._call.paths.for_reading(path_from_uri(uri) or "")).text
        return None


def _wrapped(offer: Json, uri: str) -> Json:
    return offer | {"data": {"uri": uri} | ({"data": offer["data"]} if "data" in offer else {})}


def _unwrapped(method: str, params: Json) -> tuple[str, Json]:
    """The file that a request is about, and its params as the server must have them."""
    if method == "workspace/executeCommand":
        return field(params, "arguments", _carried_command)
    if method not in _RESOLVES:
        return field(params, "textDocument", _uri_in), params
    uri, offer = field(params, "data", _uri_in), dict(params)
    mark = offer.pop("data")
    if peek(offer, "command", "command") == RUN_COMMAND:
        _, offer["command"] = field(offer, "command", lambda command: field(command, "arguments", _carried_command))
    return uri, offer | ({"data": mark["data"]} if "data" in mark else {})


def _carried_command(value: object) -> tuple[str, Json]:
    """From the arguments of `RUN_COMMAND`."""
    arguments = fields.array(value)
    if len(arguments) != 2:
        raise BadField("should be a URI and a command")
    return fields.uri(arguments[0]), mapping(arguments[1])


def _uri_in(value: object) -> str:
    return field(value, "uri", fields.uri)


@contextmanager
def _editors_params() -> Generator[None]:
    """Around code that parses what the editor sent."""
    try:
        yield
    except BadField as error:
        raise InvalidParams(error.describe("params")) from None
