"""Code actions, with the commands that they run."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from ...base.errors import Refusal
from ...workspace.call import Call
from ...workspace.commit.transaction import Outcome
from ...workspace.view.positions import column_of
from ..client.process import ErrorReply, ServerFailed
from ..client.server import Server, Unsupported
from ..diagnostics.fetching import analyse, merged, pushed_in_workspace
from ..navigation.target import Target, check_line, locate, shown_document
from ..proxy import Proxy, timeout_for
from ..replies.diagnostics import ServerDiagnostic
from ..replies.edits import CodeAction, Offer, needs_resolving, parse_apply_edit, parse_code_action, parse_offers
from ..replies.fields import Json, unparsed
from .edit_plan import EditPlan, Unopened


def list_actions(proxy: Proxy, call: Call, path: str, line: int | None, target: Target | None) -> list[Offer]:
    """The main server's, and then those of the one that lints."""
    return [offer for second in _roles(proxy, call, path) for offer in _listed(proxy, call, path, line, target, second)]


def _roles(proxy: Proxy, call: Call, path: str) -> list[bool]:
    """For each server that is to be asked, whether it is the second."""
    detection = proxy.detect(call, path)
    if not (detection.second and detection.second.launches):
        return [False]
    return [False, True] if detection.launches else [True]


def _listed(proxy: Proxy, call: Call, path: str, line: int | None, target: Target | None, second: bool) -> list[Offer]:
    with proxy.server_for(call, path, second=second) as server:
        diagnostics = _diagnostics(server, call, path)
        with server.turn(timeout_for(call)):
            return _offers(server, call, path, line, target, diagnostics)


def apply_action(
    proxy: Proxy, call: Call, path: str, line: int | None, target: Target | None, title: str, *, dry_run: bool
) -> Outcome:
    second, *others = _roles(proxy, call, path)
    if others:
        main, lints = (_listed(proxy, call, path, line, target, each) for each in (False, True))
        chosen = _chosen([*main, *lints], title)
        title, second = chosen.title, chosen not in main
    with proxy.server_for(call, path, second=second) as server:
        diagnostics = _diagnostics(server, call, path)

        def attempt() -> EditPlan:
            offer = _chosen(_offers(server, call, path, line, target, diagnostics), title)
            action = _resolved(server, call, offer)
            return plan_action(proxy, call, server, _preview(server, call, action) if dry_run else action)

        with server.turn(timeout_for(call)):
            plan = _asking_twice(server, attempt)
    if not plan.changes:
        raise Refusal("no_op", f"{server.name} ran {title!r}, and it gave no edit.")
    return plan.commit(dry_run=dry_run)


def _preview(server: Server, call: Call, action: CodeAction) -> CodeAction:
    """Without its command, which can do anything: run a generator, download, or write files by itself."""
    if not (action.command and server.runs(action.command.name)):
        return action
    runs = f"{server.name}'s command `{action.command.name}`"
    if not action.edit:
        advice = "Nothing was run. Send it without `dryRun`; `undo` takes back the edits that the command sends."
        raise Refusal("blocked", f"This action has no preview, as it only runs {runs}. {advice}")
    call.note(f"The action also runs {runs}. This dry run did not, so it may change more than is shown.")
    return CodeAction(action.edit, None)


def plan_action(proxy: Proxy, call: Call, server: Server, action: CodeAction) -> EditPlan:
    """The action's own edit and all that its command sends become one commit. Needs the server's turn."""
    timeout, plan = timeout_for(call), EditPlan(proxy, call, server)
    refusals: list[Refusal] = []

    def take_edit(params: object) -> Json:
        try:
            plan.add(server.parse("workspace/applyEdit", parse_apply_edit, params, "params"))
        except Refusal as refusal:
            refusals.append(refusal)
            return {"applied": False, "failureReason": refusal.message}
        return {"applied": True}

    plan.add(action.edit)
    if action.command and server.runs(action.command.name):
        params = {"command": action.command.name, "arguments": action.command.arguments}
        server.take_edit = take_edit
        try:
            server.ask("workspace/executeCommand", params, unparsed, timeout)
        except ErrorReply:
            if not refusals:
                raise
        finally:
            server.take_edit = None
    if refusals:
        raise refusals[0]
    plan.verify()
    return plan


def _resolved(server: Server, call: Call, offer: Offer) -> CodeAction:
    if needs_resolving(offer):
        with suppress(Unsupported):
            return server.ask("codeAction/resolve", offer.raw, parse_code_action, timeout_for(call))
    return server.parse("textDocument/codeAction", parse_code_action, offer.raw, "action")


def _asking_twice(server: Server, attempt: Callable[[], EditPlan]) -> EditPlan:
    try:
        return attempt()
    except Unopened as unopened:
        server.documents.show(unopened.paths)
        return attempt()


def _diagnostics(server: Server, call: Call, path: str) -> list[ServerDiagnostic]:
    """Quick fixes are offered only for the diagnostics that the request names."""
    fetched = analyse(server, [path], timeout_for(call))
    if fetched.state == "pending":
        raise ServerFailed(f"{fetched.doubt}. Ask again later.")
    compiled = pushed_in_workspace(server).get(path, ()) if server.launch.kind.compiler else ()
    return merged(fetched.own.get(path, ()), compiled)


def _offers(
    server: Server,
    call: Call,
    path: str,
    line: int | None,
    target: Target | None,
    diagnostics: Sequence[ServerDiagnostic],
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
    here = [
        each.raw for each in diagnostics if each.first_line <= end["line"] + 1 and start["line"] + 1 <= each.last_line
    ]
    params = {
        "textDocument": server.documents.identifier(path),
        "range": {"start": start, "end": end},
        "context": {"diagnostics": here, "triggerKind": 1},
    }
    return _with_unique_titles(server.ask("textDocument/codeAction", params, parse_offers, timeout_for(call)))


def _with_unique_titles(offers: Sequence[Offer]) -> list[Offer]:
    numbered: list[Offer] = []
    seen: Counter[str] = Counter()
    for offer in offers:
        seen[offer.title] += 1
        count = seen[offer.title]
        numbered.append(offer._replace(title=f"{offer.title} ({count})") if count > 1 else offer)
    return numbered


def _chosen(offers: Sequence[Offer], title: str) -> Offer:
    exact = [offer for offer in offers if title == offer.title]
    matching = exact or [offer for offer in offers if title == offer.kind or title.lower() in offer.title.lower()]
    if len(matching) == 1:
        return matching[0]
    listed = [f"- {offer.title}" for offer in matching or offers]
    problem = f"{len(matching)} code actions match {title!r}" if matching else f"No code action there matches {title!r}"
    advice = "Send one of these titles:" if listed else "The server offers none."
    raise Refusal("ambiguous" if matching else "not_found", "\n".join([f"{problem}. {advice}", *listed]))
