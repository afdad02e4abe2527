"""An editor's standard requests, answered by the servers that agents use."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple, cast

from ...base.errors import InvalidParams, Refusal
from ...base.uris import path_from_uri
from ...hashline.document import Document
from ...workspace.call import Call
from ...workspace.view.positions import PositionEncoding, index_of
from ..client.process import MISSHAPEN, ServerFailed
from ..client.server import Server, Unsupported
from ..detection.table import Json
from ..diagnostics.compiler import with_compiler
from ..diagnostics.fetching import analyse, merged, pushed_in_workspace
from ..navigation.candidates import await_compiled, find_candidates
from ..navigation.target import Target, shown_document, target_at
from ..proxy import Proxy, timeout_for
from ..refactor.code_actions import plan_action
from ..refactor.rename import propose_rename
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
    uri: str
    version: int


class Forwarding:
    """For one request. `buffers` are the editor's, by path."""

    def __init__(
        self, proxy: Proxy, call: Call, encoding: PositionEncoding, buffers: Mapping[str, EditorBuffer]
    ) -> None:
        self._proxy, self._call, self._buffers = proxy, call, buffers
        self._encoding: PositionEncoding = encoding

    def answer(self, method: str, params: Any) -> object:
        try:
            params = {key: value for key, value in params.items() if not key.endswith("Token")}
            if method == "workspace/symbol":
                return self._symbols(params)
            uri, params = _unwrapped(method, params)
            absolute = path_from_uri(uri)
        except MISSHAPEN as error:
            raise InvalidParams(f"they lack what LSP requires ({error!r})") from None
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
            verdict = analyse(server, [path], timeout)
            verdict = with_compiler(server, verdict, timeout) if compiled else verdict
            if (document := verdict.documents.get(path)) is None:
                return None
            # The compiler's last findings stand while the text is the one on disk.
            keeps = server.launch.kind.compiler and not self._call.load(path).drafts
            with server.reading("diagnostics"):
                items = merged(verdict.raw.get(path, ()), pushed_in_workspace(server).get(path, ()) if keeps else ())
                return document, self._outward(server).of(items, server.documents.identifier(path)["uri"])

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
                try:
                    params = Translation(self._encoding, server.encoding, self._document).of(params, uri)
                except MISSHAPEN as error:
                    raise InvalidParams(f"a position is not two whole numbers ({error!r})") from None
                answer = server.ask(method, params, timeout)
                with server.reading("an answer"):
                    self._admit(server, path, answer)
                    answer = self._outward(server).of(answer, uri)
                    return self._offered(server, answer, uri) if method in _OFFERS else answer

    def _target(self, path: str, params: Json) -> Target | None:
        document = self._call.load(path).document
        try:
            line = int(params["position"]["line"])
            index = index_of(document.lines[line], params["position"]["character"], self._encoding)
        except MISSHAPEN:
            return None
        return target_at(path, document, line + 1, index)

    def _rename(self, server: Server, path: str, params: Json) -> object:
        if not isinstance(new_name := params.get("newName"), str):
            raise InvalidParams("`newName` must be a string")
        if (target := self._target(path, params)) is None:
            raise Refusal("not_found", "There is no name at the cursor.")
        edit = propose_rename(self._proxy, self._call, server, target, new_name).edit
        with server.reading("an edit"):
            return self._for_editor(server, self._outward(server).of(edit, ""))

    def _run(self, server: Server, path: str, command: Json) -> None:
        with server.turn(timeout_for(self._call)):
            shown_document(server, self._call, path)
            plan = plan_action(self._proxy, self._call, server, {"command": command}, dry_run=False)
        if plan.changes:
            plan.commit(dry_run=False)

    def _symbols(self, params: Json) -> list[Json]:
        """From the servers of the files that the editor has open."""
        found: list[Json] = []
        detector, timeout = self._proxy.detector(self._call.environment), timeout_for(self._call)
        served = ((detector.detect(path).launches, path) for path in self._buffers)
        for path in {launches[0].key: path for launches, path in served if launches}.values():
            with suppress(Unsupported), self._proxy.server_for(self._call, path) as server:
                server.await_ready(path, timeout, indexed=True)
                with server.turn(timeout), server.reading("symbols"):
                    shown_document(server, self._call, path)
                    found += self._outward(server).of(server.ask("workspace/symbol", params, timeout) or [], "")
        return found

    def _offered(self, server: Server, answer: Any, uri: str) -> Any:
        """Completions and code actions, marked with their file, since resolving one names none."""
        if isinstance(answer, list):
            return [self._offered(server, item, uri) for item in cast(list[Any], answer)]
        if not answer:
            return answer
        if "items" in answer:
            return answer | {"items": self._offered(server, answer["items"], uri)}
        offer: Json = (
            {"title": answer["title"], "command": answer} if isinstance(answer.get("command"), str) else answer
        )
        offer = _wrapped(offer, uri)
        if offer.get("edit"):
            offer["edit"] = self._for_editor(server, offer["edit"])
        if command := offer.pop("command", None):
            carried = {"title": command.get("title", ""), "command": RUN_COMMAND, "arguments": [uri, command]}
            offer["command"] = carried if server.runs(command["command"]) else command
        return offer

    def _for_editor(self, server: Server, edit: Json) -> Json:
        """With the editor's own versions and URIs, and only over text that the editor has too."""

        def identifier(uri: str) -> Json:
            path = server.path_of(uri) or ""
            if buffer := self._buffers.get(path):
                return {"uri": buffer.uri, "version": buffer.version}
            if self._call.workspace.view.buffers.has(path) and (snapshot := self._call.load(path)).editor:
                raise Refusal("conflict", f"{snapshot.name} has unsaved changes in {snapshot.editor}. Save it first.")
            return {"uri": uri, "version": None}

        if steps := edit.get("documentChanges"):
            own = [
                step | {"textDocument": identifier(step["textDocument"]["uri"])} if "edits" in step else step
                for step in steps
            ]
            return edit | {"documentChanges": own}
        changes: Json = edit.get("changes") or {}
        return edit | {"changes": {identifier(uri)["uri"]: edits for uri, edits in changes.items()}}

    def _admit(self, server: Server, path: str, answer: Any) -> None:
        """The editor will open what a definition points at, and ask about that."""
        for item in cast(list[Any], answer) if isinstance(answer, list) else [answer]:
            uri = cast(Json, item).get("uri") or cast(Json, item).get("targetUri") if isinstance(item, dict) else None
            if uri and (place := server.path_of(uri)) and place.startswith("/"):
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
    if method == "workspace/executeCommand":
        uri, command = params["arguments"]
        return uri, dict(command)
    if method not in _RESOLVES:
        return params["textDocument"]["uri"], params
    offer, mark = dict(params), params["data"]
    del offer["data"]
    if offer.get("command") and offer["command"]["command"] == RUN_COMMAND:
        offer["command"] = offer["command"]["arguments"][1]
    return mark["uri"], offer | ({"data": mark["data"]} if "data" in mark else {})
