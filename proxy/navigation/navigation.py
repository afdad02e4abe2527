"""Questions about a name: where it is defined, who uses it, what it is."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from attrs import Factory, evolve, frozen

from ...hashline.document import Document
from ...search.scope.skipped import Skipped
from ...workspace.call import Call
from ..client.process import ServerFailed
from ..client.server import Meanwhile, Server, Unsupported
from ..detection.detection import Launch
from ..proxy import Proxy, timeout_for
from ..replies.fields import Json, each_or_none, unparsed
from ..replies.navigation import Location, parse_calls, parse_hover, parse_locations
from .candidates import await_compiled, searches_unaided
from .cross_check import CrossCheck
from .target import Spot, Target, locate


class AnswerBody(NamedTuple):
    """What a server has answered: locations, text, or both."""

    locations: Sequence[Location] = ()
    # A hover's text, or the names of the callers or the called.
    text: str = ""


@frozen
class Answer:
    """A server's answer to a question about a name, with the reasons to doubt it."""

    launch: Launch
    spot: Spot
    found: AnswerBody
    # Why it may be incomplete.
    doubts: Sequence[str] = ()
    # Some of the files that it names, as they were while the server worked.
    documents: Mapping[str, Document] = Factory(dict[str, Document])
    # What text search could not check, if the answer was held against one.
    skipped: Skipped | None = None


class _Question(NamedTuple):
    """How one of the `lsp` tool's actions is put to a server."""

    ask: Callable[[Server, Call, str, Json, Meanwhile], AnswerBody]
    method: str
    # Whether the answer lies in other files that use the name.
    searches: bool = False


_Ask = Callable[..., tuple[Spot, AnswerBody]]


def _places(server: Server, call: Call, method: str, params: Json, meanwhile: Meanwhile) -> AnswerBody:
    extra = {"context": {"includeDeclaration": True}} if method == "textDocument/references" else {}
    parse = partial(parse_locations, server.path_of)
    return AnswerBody(server.ask(method, params | extra, parse, timeout_for(call), meanwhile))


def _hover(server: Server, call: Call, method: str, params: Json, meanwhile: Meanwhile) -> AnswerBody:
    return AnswerBody(text=server.ask(method, params, parse_hover, timeout_for(call), meanwhile))


def _calls(server: Server, call: Call, method: str, params: Json, meanwhile: Meanwhile) -> AnswerBody:
    """Incoming calls are shown where they are made, outgoing ones by what they reach."""
    timeout = timeout_for(call)
    # The items go back to the server as they came.
    items = server.ask("textDocument/prepareCallHierarchy", params, each_or_none(unparsed), timeout, meanwhile)
    answers = server.ask_each(method, [{"item": item} for item in items], partial(parse_calls, server.path_of), timeout)
    calls = [each for answer in answers for each in answer]
    names = dict.fromkeys(each.name for each in calls)
    return AnswerBody([location for each in calls for location in each.locations], ", ".join(names))


_QUESTIONS = {
    "definition": _Question(_places, "textDocument/definition"),
    "typeDefinition": _Question(_places, "textDocument/typeDefinition"),
    "implementation": _Question(_places, "textDocument/implementation", searches=True),
    "references": _Question(_places, "textDocument/references", searches=True),
    "hover": _Question(_hover, "textDocument/hover"),
    "incomingCalls": _Question(_calls, "callHierarchy/incomingCalls", searches=True),
    "outgoingCalls": _Question(_calls, "callHierarchy/outgoingCalls"),
}


def navigate(proxy: Proxy, call: Call, action: str, target: Target) -> Answer:
    question, timeout = _QUESTIONS[action], timeout_for(call)
    with proxy.server_for(call, target.path) as server:
        check = CrossCheck(proxy, call, server, target.name)

        def ask(to_open: Sequence[str] = (), meanwhile: Meanwhile = None) -> tuple[Spot, AnswerBody]:
            spot = locate(server, call, target, to_open)
            if action != "hover":
                await_compiled(server, call)
            try:
                found = question.ask(server, call, question.method, spot.params(server), meanwhile)
            except Unsupported:
                raise Unsupported(f"{server.name} does not offer `{action}`. `grep` finds the name as text.") from None
            locations = [each for each in found.locations if not server.documents.is_gone(each.path)]
            if odd := [path for path in check.miscounted(locations) if path not in to_open]:
                return ask([*to_open, *odd])
            return spot, found._replace(locations=locations)

        busy = server.await_ready(target.path, timeout, indexed=action != "hover")
        if question.searches:
            server.ignored.catch_up(proxy.index.is_listed, "changed")
            answer = _ask_with_search(check, server, call, ask, action)
        else:
            answer = _ask_directly(check, server, call, ask, action)
    if busy and not any(answer.found):
        raise ServerFailed(f"{busy}, so its empty answer means nothing. Ask again later.")
    complaint = server.signals.complaint
    doubts = [busy, complaint and f"{server.name} reports a problem: {complaint}", *answer.doubts]
    locations = sorted(set(answer.found.locations))
    for path in filter(os.path.isabs, {location.path for location in locations}):
        proxy.admit(path, target.path)
    return evolve(answer, found=answer.found._replace(locations=locations), doubts=list(filter(None, doubts)))


def _ask_directly(check: CrossCheck, server: Server, call: Call, ask: _Ask, action: str) -> Answer:
    """For a question that needs no search. It is asked again if the answer may rest on files read wrongly."""
    with server.turn(timeout_for(call)):
        spot, found = ask()
        if action != "hover" and (unread := check.unread_behind(found.locations)):
            spot, found = ask(unread)
        if action == "definition" and (undecoded := check.undecoded_behind(spot, found.locations)):
            spot, found = ask(undecoded)
        unseen = check.unsaved_unseen(spot.path)
    return Answer(server.launch, spot, found, [unseen] if unseen else [], check.documents)


def _ask_with_search(check: CrossCheck, server: Server, call: Call, ask: _Ask, action: str) -> Answer:
    """The server is asked again whenever text search turns up files that it should have been shown."""
    to_open = () if searches_unaided(server) else check.candidates.to_open
    with server.turn(timeout_for(call)):
        spot, found = ask(to_open, lambda: check.candidates)
        if not to_open and check.has_unopened(check.candidates.to_open):
            spot, found = ask(check.candidates.to_open)
        suspects = check.suspects(found.locations)
        if check.has_unopened(suspects):
            spot, found = ask([*check.candidates.to_open, *suspects])
        if action == "incomingCalls" and check.has_unreached(found.locations):
            found = _with_calls_among_references(check, server, call, spot, found)
        doubts = [*check.doubts(found.locations, suspects), *filter(None, [check.unsaved_unseen(spot.path)])]
    if action == "references":
        check.note_unlisted(found.locations)
        if not found.locations:
            doubts.append(f"{server.name} does not list even this occurrence, so it does not take it for a name")
        elif not check.holds_name(found.locations):
            doubts.append(f"none of these lines holds `{spot.name}`, so {server.name} may mean something else")
    return Answer(server.launch, spot, found, doubts, check.documents, check.skipped(found.locations))


def _with_calls_among_references(
    check: CrossCheck, server: Server, call: Call, spot: Spot, found: AnswerBody
) -> AnswerBody:
    """A call hierarchy may stop at the edge of a package, as tsserver's does, where references go on."""
    try:
        references = _places(server, call, "textDocument/references", spot.params(server), None).locations
    except Unsupported:
        return found
    added = check.calls_among(references, found.locations)
    # The names of the callers would now be only some of them.
    return AnswerBody([*found.locations, *added]) if added else found
