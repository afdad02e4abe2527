"""Renaming a symbol everywhere, and saying where its name is left."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from attrs import frozen

from ...base.errors import Refusal
from ...base.patterns.unicode import composed, unicode_pattern
from ...base.wording import listed, printable
from ...hashline.document import Document
from ...hashline.spans import TextSpan
from ...indexers.languages.registry import built_in_grammars
from ...indexers.languages.servers import Language
from ...search.scope.skipped import Skipped
from ...workspace.call import Call
from ...workspace.commit.transaction import Outcome
from ...workspace.view.positions import column_of, index_of
from ..client.process import ErrorReply, ServerFailed
from ..client.server import Server, Unsupported
from ..detection.detection import Launch
from ..diagnostics.fetching import diagnostics_of, pushed_in_workspace
from ..navigation.candidates import Candidates, await_compiled, find_candidates
from ..navigation.target import Namesakes, Spot, Target, is_method, locate
from ..proxy import Proxy, timeout_for
from ..replies.edits import EditFile, WorkspaceEdit, parse_workspace_edit
from ..replies.navigation import parse_locations
from ..words import WORD_CHARACTER, lines_naming, word_pattern
from .edit_plan import EditPlan, Unopened
from .other_meanings import Place, changed_lines, lines_in_comments, other_meanings

# Shorthand grows or shrinks in a rename: `{old}` to `{old: new}`, `import old` to `import new as old`.
_GLUE = ("as", ":", "r", "#", "'")
_INSTALLED = {"node_modules", "site-packages"}
_MAX_LEFTOVER_FILES = 2000
# Each costs one question to the server.
_MAX_POSSIBLE_BASES = 100


class Leftover(NamedTuple):
    """The lines of a file that still hold the old name after a rename."""

    path: str
    document: Document
    lines: list[int]


@frozen
class Renamed:
    """The result of a rename."""

    launch: Launch
    outcome: Outcome
    leftovers: Sequence[Leftover]
    # The lines on which the old name means something else, each with its definitions.
    other_meanings: Mapping[Place, set[Place]]
    # The lines that have it only in a comment.
    comments: set[Place]
    skipped: Skipped


class Proposal(NamedTuple):
    """A rename that has been checked and not yet committed."""

    edit: WorkspaceEdit
    plan: EditPlan
    # The files in which the old name may be left.
    suspects: list[str]
    skipped: Skipped
    # Those of them that the server had open.
    opened: list[str]


def rename(
    proxy: Proxy, call: Call, target: Target, new_name: str, *, dry_run: bool, namesakes: Namesakes | None = None
) -> Renamed:
    """With `namesakes`, the name has one meaning only if the rename reaches all their methods."""
    with proxy.server_for(call, target.path, by_stat=True) as server:
        _, plan, suspects, skipped, opened = propose_rename(proxy, call, server, target, new_name)
        if namesakes and not changed_lines(plan.changes).issuperset(each[:2] for each in namesakes.methods):
            raise namesakes
        others = other_meanings(server, call, target.name, plan.changes, opened)
    outcome = plan.commit(dry_run=dry_run, warnings=list(_collisions(plan, new_name)))
    if (unread := len(suspects) - _MAX_LEFTOVER_FILES) > 0:
        call.note(
            f"{unread} more files may hold `{target.name}` and were not searched for leftovers. `grep` lists them."
        )
    left = list(_leftovers(call, plan, suspects, target.name))
    comments = {(each.path, line) for each in left for line in lines_in_comments(proxy.index, *each, target.name)}
    return Renamed(server.launch, outcome, left, others, comments, skipped)


def propose_rename(proxy: Proxy, call: Call, server: Server, target: Target, new_name: str) -> Proposal:
    old_name, timeout = target.name, timeout_for(call)
    _check_name(server.launch.kind.language, old_name, new_name)
    busy = server.await_ready(target.path, timeout, indexed=True, in_full=True)
    # A file that is compiled on opening needs no index, and on a busy machine that may never be finished.
    can_do_without = server.launch.kind.compiles_on_open and not server.signals.loading
    if problem := (not can_do_without and busy) or (
        server.signals.is_broken and f"{server.name} reports: {server.signals.complaint}"
    ):
        raise ServerFailed(f"{problem}, so a rename would miss uses. Nothing was changed.")
    candidates = find_candidates(proxy, call, server, old_name, for_change=True, is_indexed=not busy)
    if candidates.shortfall:
        raise Refusal("limit", f"{candidates.shortfall}, so a rename would miss uses. Nothing was changed.")
    if gaps := candidates.skipped.sentence(call.paths):
        call.note(gaps)

    def attempt(to_open: Sequence[str]) -> Proposal:
        were_open = [path for path in candidates.sources if path in server.documents.opened]
        spot = locate(server, call, target, to_open)
        await_compiled(server, call, anew=were_open)
        edit = _edit_with_overrides(proxy, call, server, spot, new_name)
        plan = EditPlan(proxy, call, server, partial(_check_spans, server.name, old_name, new_name))
        plan.add(edit)
        plan.verify()
        likeliest_first = [*filter(server.owns, candidates.sources), *candidates.sources, *candidates.everywhere]
        suspects = list(dict.fromkeys([*likeliest_first, *server.ignored.sizes]))
        return Proposal(
            edit, plan, suspects, candidates.skipped, [each for each in suspects if each in server.documents.opened]
        )

    with server.turn(timeout):
        try:
            proposal = attempt([*candidates.to_open, *_oddly_encoded(call, server, candidates)])
        except Unopened as unopened:
            proposal = attempt([*candidates.to_open, *unopened.paths])
    if not proposal.plan.changes:
        raise _nothing_renamed(server, call, target)
    for change in proposal.plan.changes:
        if is_installed(change.before.path):
            message = f"This would change {change.before.name}, which is part of an installed package."
            raise Refusal("out_of_scope", f"{message} Nothing was changed.")
    return proposal


def _nothing_renamed(server: Server, call: Call, target: Target) -> Refusal:
    usual = "It may be a keyword, a built-in, or in a comment or a string."
    if server.capabilities.renames:
        problem = f"found nothing to rename at `{target.name}`. {_obstacle(server, call, target.path) or usual}"
    else:
        problem = "does not offer to rename. Nothing was changed."
    regex = rf"\b{re.escape(target.name)}\b"
    advice = f"To change the word wherever it stands, `replace` the regex `{regex}`, with `all` and `constraints` `*`."
    return Refusal("no_op", f"{server.name} {problem} {advice}")


def _obstacle(server: Server, call: Call, path: str) -> str:
    """The first error in the project's build file or in this file, which may be why the server is at a loss."""
    pushed, marker = pushed_in_workspace(server), server.launch.project.marker
    for each in [*([os.path.relpath(marker, server.root)] if marker else []), path]:
        for item in diagnostics_of(server, each, pushed.get(each, ()), None):
            if item.severity == "error":
                message = printable(call.paths.access.quotable(each, item.message[:300]))
                return f"This error may be the cause: {call.paths.name(each)}:{item.line}: {message.rstrip('.')}."
    return f"It reports a problem: {complaint}." if (complaint := server.signals.complaint) else ""


def _ask_for_edit(server: Server, call: Call, spot: Spot, new_name: str) -> WorkspaceEdit:
    def ask(at: Spot) -> WorkspaceEdit:
        params = at.params(server) | {"newName": new_name}
        try:
            return server.ask("textDocument/rename", params, parse_workspace_edit, timeout_for(call))
        except ErrorReply as error:
            raise ErrorReply(f"{error.message} {_obstacle(server, call, at.path)}".strip(), error.code) from None

    definitions = _namesakes(server, call, spot, "definition")
    if definitions and all(is_installed(each.path) for each in definitions):
        where = call.paths.name(definitions[0].path)
        raise Refusal("out_of_scope", f"`{spot.name}` belongs to a library: {where}. Nothing was changed.")
    edit = ask(spot)
    # At an imported name some servers only add an alias. At its definition they rename it.
    texts = (each.text for step in edit.steps if isinstance(step, EditFile) for each in step.edits)
    if definitions and any(f"{spot.name} as {new_name}" in text for text in texts):
        return ask(definitions[0])
    return edit


def _check_name(language: Language, old_name: str, new_name: str) -> None:
    if new_name == old_name:
        raise Refusal("no_op", f"It is called `{old_name}` already.")
    if new_name in language.keywords.split():
        raise Refusal("malformed", f"`{new_name}` is a keyword in {language.name}. Nothing was changed.")
    # `\w` also takes in such signs as ² and ½.
    is_lettered = all(each.isascii() or f"a{each}".isidentifier() for each in new_name)
    if not (is_lettered and re.fullmatch(language.identifier, new_name)):
        raise Refusal("malformed", f"{new_name!r} is not a valid name in {language.name}. Nothing was changed.")


def _oddly_encoded(call: Call, server: Server, candidates: Candidates) -> Iterator[str]:
    for path in sorted(set(candidates.sources) - set(candidates.to_open)):
        if server.owns(path):
            with suppress(Refusal):
                text = call.load(path).document
                if text.has_bom or text.codec != "utf-8" or server.documents.is_miscounted(text):
                    yield path


def _edit_with_overrides(proxy: Proxy, call: Call, server: Server, spot: Spot, new_name: str) -> WorkspaceEdit:
    """A server may leave out the method that this one overrides, or an override in a file that has errors."""
    edit = _ask_for_edit(server, call, spot, new_name)
    grammar = built_in_grammars().for_path(spot.path)
    # There a type may have the method by chance.
    if grammar is None or grammar.scopes.is_structural:
        return edit
    definitions = _namesakes(server, call, spot, "definition")
    if not any(_methods_in(proxy, server, each.path, spot.name) for each in (spot, *definitions)):
        return edit
    methods = [each for path in list(server.documents.opened) for each in _methods_in(proxy, server, path, spot.name)]
    left = [each for each in methods if not _reaches(server, edit, each)]
    if len(left) > _MAX_POSSIBLE_BASES:
        call.note(f"{len(left):,} other methods are called `{spot.name}`. Check that this one overrides none of them.")

    def with_overrides(method: Spot) -> list[Spot]:
        places = {(each.path, each.line) for each in _namesakes(server, call, method, "implementation")}
        return [method, *(each for each in methods if (each.path, each.line) in places)]

    # In each of these groups, all are renamed or none.
    groups = [with_overrides(each) for each in (spot, *left[:_MAX_POSSIBLE_BASES])] if left else []
    while group := next((each for each in groups if any(_reaches(server, edit, one) for one in each)), None):
        groups.remove(group)
        for method in group:
            if not _reaches(server, edit, method):
                with suppress(ErrorReply):
                    edit = _joined(edit, _ask_for_edit(server, call, method, new_name))
    return edit


def _methods_in(proxy: Proxy, server: Server, path: str, name: str) -> list[Spot]:
    """The definitions of methods with this name, if the file is open and the project's own."""
    opened = server.documents.opened.get(path)
    if opened is None or is_installed(path) or name not in opened.document.normalised:
        return []
    document, symbols = opened.document, proxy.index.definitions_in(path, opened.document)
    return [
        Spot(path, document, each.line, found.start(), name)
        for each in symbols
        if each.name == name and is_method(each)
        if (found := word_pattern(name).search(document.lines[each.line - 1], each.column))
    ]


def _reaches(server: Server, edit: WorkspaceEdit, spot: Spot) -> bool:
    """By columns, since a method's parameter may have its name. A server may edit only a part of a name."""
    line = spot.document.lines[spot.line - 1]
    start, end = (
        (spot.line - 1, column_of(line, at, server.encoding)) for at in (spot.start, spot.start + len(spot.name))
    )
    steps = (step for step in edit.steps if isinstance(step, EditFile) and server.path_of(step.uri) == spot.path)
    return any(each.start <= end and start <= each.end for step in steps for each in step.edits)


def _joined(first: WorkspaceEdit, second: WorkspaceEdit) -> WorkspaceEdit:
    """Both were made for the same texts. Only the second's edits of text are taken."""
    more = {step.uri: step for step in second.steps if isinstance(step, EditFile)}
    steps = list(first.steps)
    for position, step in enumerate(steps):
        if isinstance(step, EditFile) and (other := more.pop(step.uri, None)):
            steps[position] = step._replace(edits=tuple(dict.fromkeys([*step.edits, *other.edits])))
    return first._replace(steps=(*more.values(), *steps))


def _namesakes(server: Server, call: Call, spot: Spot, relation: str) -> list[Spot]:
    """Its definitions or its implementations that have the same name, which an alias's have not."""
    found: list[Spot] = []
    with suppress(ErrorReply, Unsupported):
        parse = partial(parse_locations, server.path_of)
        for place in server.ask(f"textDocument/{relation}", spot.params(server), parse, timeout_for(call)):
            if place.is_file and (document := call.load(place.path).text):
                line = "".join(document.lines[place.line - 1 : place.line])
                start = index_of(line, place.column, server.encoding)
                if word_pattern(spot.name).match(line, start):
                    found.append(Spot(place.path, document, place.line, start, spot.name))
    return found


def is_installed(path: str) -> bool:
    return path.startswith("/") or not _INSTALLED.isdisjoint(path.split("/"))


def _check_spans(
    server: str, old_name: str, new_name: str, name: str, document: Document, spans: Sequence[TextSpan]
) -> None:
    """Each span, widened to whole words, holds the old name, and nothing else in it changes."""
    source, word_character = printable(document.normalised), unicode_pattern(WORD_CHARACTER)
    old_words, new_words = _tokens(old_name), _tokens(new_name)
    free = {*old_words, *new_words, *_GLUE}
    for span in spans:
        start, end = span.start, span.end
        while start and word_character.match(source, start - 1):
            start -= 1
        while word_character.match(source, end):
            end += 1
        before = _tokens(source[start:end])
        after = _tokens(source[start : span.start] + span.text + source[span.end : end])
        renames = new_words[-1] in after and (old_words[-1] in before or new_words[-1] in before)
        if before == after or (renames and _besides(before, free) == _besides(after, free)):
            continue
        line = source.count("\n", 0, span.start) + 1
        replaced = source[span.start : span.end]
        raise ServerFailed(
            f"{server} wants to replace {replaced[:60]!r} with {span.text[:60]!r} at {name}:{line}, "
            f"which is not a renaming of `{old_name}`. Nothing was changed."
        )


def _tokens(text: str) -> list[str]:
    return unicode_pattern(rf"{WORD_CHARACTER}+|\S").findall(composed(text))


def _besides(tokens: list[str], free: set[str]) -> list[str]:
    return [token for token in tokens if token not in free]


def _collisions(plan: EditPlan, new_name: str) -> Iterator[str]:
    pattern = word_pattern(new_name)
    taken = [each.before.name for each in plan.changes if each.before.text and pattern.search(each.before.text.text)]
    if taken:
        yield f"`{new_name}` was already in use in {listed(taken)}"


def _leftovers(call: Call, plan: EditPlan, suspects: list[str], old_name: str) -> Iterator[Leftover]:
    changed = {change.before.path: change for change in plan.changes}
    for path in suspects[:_MAX_LEFTOVER_FILES]:
        with suppress(Refusal):
            change = changed.get(path)
            document = change.document if change else call.load(path).text
            if document and (lines := lines_naming(document, old_name)):
                yield Leftover(change.path if change else path, document, lines)
