"""Code actions, with the commands that they run."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...base.errors import Refusal
from ...workspace.call import Call
from ...workspace.commit.transaction import Outcome
from ...workspace.view.positions import column_of
from ..client.process import ErrorReply, ServerFailed
from ..client.server import Server, Unsupported
from ..detection.table import Json
from ..diagnostics.fetching import analyse, merged, pushed_in_workspace
from ..navigation.target import Target, check_line, locate, shown_document
from ..proxy import Proxy, timeout_for
from .edit_plan import EditPlan, Unopened


class Offer(NamedTuple):
    title: str
    kind: str
    raw: Json


def list_actions(proxy: Proxy, call: Call, path: str, line: int | None, target: Target | None) -> list[Offer]:
    with proxy.server_for(call, path) as server:
        diagnostics = _diagnostics(server, call, path)
        with server.turn(timeout_for(call)):
            return _offers(server, call, path, line, target, diagnostics)


def apply_action(
    proxy: Proxy, call: Call, path: str, line: int | None, target: Target | None, title: str, *, dry_run: bool
) -> Outcome:
    with proxy.server_for(call, path) as server:
        diagnostics = _diagnostics(server, call, path)

        def attempt() -> EditPlan:
            offer = _chosen(_offers(server, call, path, line, target, diagnostics), title)
            return plan_action(proxy, call, server, offer.raw, dry_run=dry_run)

        with server.turn(timeout_for(call)):
            plan = _asking_twice(server, attempt)
    if not plan.changes:
        raise Refusal("no_op", f"{server.name} ran {title!r}, and it gave no edit.")
    return plan.commit(dry_run=dry_run)


def plan_action(proxy: Proxy, call: Call, server: Server, action: Json, *, dry_run: bool) -> EditPlan:
    """The action's own edit and all that its command sends become one commit. Needs the server's turn."""
    timeout, plan = timeout_for(call), EditPlan(proxy, call, server)
    refusals: list[Refusal] = []

    def take_edit(params: Json) -> Json:
        try:
            plan.add(params.get("edit"))
        except Refusal as refusal:
            refusals.append(refusal)
            return {"applied": False, "failureReason": refusal.message}
        return {"applied": False, "failureReason": "This is a dry run."} if dry_run else {"applied": True}

    with server.reading("a code action"):
        if isinstance(action.get("command"), str):
            action = {"command": action}
        elif "data" in action and not action.get("edit"):
            with suppress(Unsupported):
                action = server.ask("codeAction/resolve", action, timeout)
        plan.add(action.get("edit"))
        command = action.get("command")
        params: Json | None = command and {"command": command["command"], "arguments": command.get("arguments") or []}
        is_run = params and server.runs(params["command"])
    if is_run:
        server.take_edit = take_edit
        try:
            server.ask("workspace/executeCommand", params, timeout)
        except ErrorReply:
            if not (refusals or (dry_run and plan.changes)):
                raise
        finally:
            server.take_edit = None
    if refusals:
        raise refusals[0]
    plan.verify()
    return plan


def _asking_twice(server: Server, attempt: Callable[[], EditPlan]) -> EditPlan:
    try:
        return attempt()
    except Unopened as unopened:
        server.documents.show(unopened.paths)
        return attempt()


def _diagnostics(server: Server, call: Call, path: str) -> list[Json]:
    """Quick fixes are offered only for the diagnostics that the request names."""
    verdict = analyse(server, [path], timeout_for(call))
    if verdict.state == "pending":
        raise ServerFailed(f"{verdict.doubt}. Ask again later.")
    compiled = pushed_in_workspace(server).get(path, ()) if server.launch.kind.compiler else ()
    with server.reading("diagnostics"):
        return merged(verdict.raw.get(path, ()), compiled)


def _offers(
    server: Server, call: Call, path: str, line: int | None, target: Target | None, diagnostics: Sequence[Json]
) -> list[Offer]:
    document = shown_document(server, call, path)

    def position(number: int, index: int | None) -> Json:
        text = "".join(document.lines[number - 1 : number])
        return {
            "line": number - 1,
            "character": column_of(text, len(text) if index is None else index, server.encoding),
        }

    if target:
        spot = locate(server, call, target)
        start, end = position(spot.line, spot.start), position(spot.line, spot.start + len(spot.name))
    elif line:
        check_line(call, path, document, line)
        text = "".join(document.lines[line - 1 : line])
        start, end = position(line, len(text) - len(text.lstrip())), position(line, None)
    else:
        start, end = position(1, 0), position(max(len(document.lines), 1), None)
    with server.reading("code actions"):
        spans = [(each["range"]["start"]["line"], each["range"]["end"]["line"]) for each in diagnostics]
        here = [
            each for each, (a, b) in zip(diagnostics, spans, strict=True) if a <= end["line"] and start["line"] <= b
        ]
        params = {
            "textDocument": server.documents.identifier(path),
            "range": {"start": start, "end": end},
            "context": {"diagnostics": here, "triggerKind": 1},
        }
        actions: list[Json] = server.ask("textDocument/codeAction", params, timeout_for(call)) or []
        offers: list[Offer] = []
        seen: Counter[str] = Counter()
        for action in (action for action in actions if not action.get("disabled")):
            title = " ".join(action["title"].split())
            seen[title] += 1
            offers.append(Offer(title + f" ({seen[title]})" * (seen[title] > 1), action.get("kind") or "", action))
        return offers


def _chosen(offers: Sequence[Offer], title: str) -> Offer:
    exact = [offer for offer in offers if title == offer.title]
    matching = exact or [offer for offer in offers if title == offer.kind or title.lower() in offer.title.lower()]
    if len(matching) == 1:
        return matching[0]
    listed = [f"- {offer.title}" for offer in matching or offers]
    problem = f"{len(matching)} code actions match {title!r}" if matching else f"No code action there matches {title!r}"
    advice = "Send one of these titles:" if listed else "The server offers none."
    raise Refusal("ambiguous" if matching else "not_found", "\n".join([f"{problem}. {advice}", *listed]))
