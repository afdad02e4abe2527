"""Asking the server which of the names that a rename leaves are known to mean something else."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from ...base.errors import Refusal
from ...hashline.document import Document
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ..client.server import Server
from ..navigation.target import Spot
from ..proxy import timeout_for
from ..replies.navigation import parse_locations
from ..words import lines_naming, word_pattern
from ..workspace_index import WorkspaceIndex

# A path and a line.
Place = tuple[str, int]

_MAX_ASKED = 400
_COMMENT_OPENING = re.compile(r"(?:^|\s)(?://+|/\*+|#|--)\s|^\s*\*\s")


def lines_in_comments(
    index: WorkspaceIndex, path: str, document: Document, lines: Sequence[int], name: str
) -> set[int]:
    """Those of the `lines` that have `name` only in a comment. The parser tells one from `a // b` in Python."""
    places: list[tuple[int, int]] = []
    for number in lines:
        line = document.lines[number - 1]
        starts = [each.start() for each in word_pattern(name).finditer(line)]
        if all(_seems_commented(line, start) for start in starts):
            places += ((number, len(line[:start].encode(errors="surrogateescape"))) for start in starts)
    verdicts = (places and index.are_in_comments(path, document, places)) or [True] * len(places)
    in_code = {number for (number, _), is_comment in zip(places, verdicts, strict=True) if not is_comment}
    return {number for number, _ in places} - in_code


def _seems_commented(line: str, index: int) -> bool:
    return _COMMENT_OPENING.search(line, 0, index) is not None


def changed_lines(changes: Sequence[Change]) -> set[Place]:
    """As they are numbered before the changes."""
    regions = ((change.before.path, region) for change in changes for region in change.line_map.regions)
    return {(path, line + 1) for path, region in regions for line in range(region.old_start, region.old_end)}


def other_meanings(
    server: Server, call: Call, name: str, changes: Sequence[Change], paths: Sequence[str]
) -> dict[Place, set[Place]]:
    """The lines on which `name` leads only to definitions that the `changes` leave alone, each with those.

    It asks about the `paths`, before the changes are made. A server that fails leaves every line in doubt.
    """
    changed = changed_lines(changes)
    found: dict[Place, set[Place]] = {}
    in_doubt = set[Place]()
    with suppress(Refusal), server.turn(timeout_for(call)):
        spots = list(islice(_spots(server, name, changed, paths), _MAX_ASKED + 1))
        # The line at the limit may have more names than were asked about.
        in_doubt.update((spot.path, spot.line) for spot in spots[_MAX_ASKED:])
        asked, parse = [spot.params(server) for spot in spots], partial(parse_locations, server.path_of)
        answers = server.ask_each("textDocument/definition", asked, parse, timeout_for(call))
        for spot, answer in zip(spots, answers, strict=True):
            definitions = {(each.path, each.line) for each in answer}
            found.setdefault((spot.path, spot.line), set()).update(definitions)
            if not definitions or definitions & changed:
                in_doubt.add((spot.path, spot.line))
    traced = {place: definitions for place, definitions in found.items() if place not in in_doubt}
    # A definition in a file that is not open was not asked about, but others have led there.
    return {each: {each} for definitions in traced.values() for each in definitions - in_doubt} | traced


def _spots(server: Server, name: str, changed: set[Place], paths: Sequence[str]) -> Iterator[Spot]:
    for path, opened in server.documents.show(paths).items():
        for number in lines_naming(opened.document, name):
            line = opened.document.lines[number - 1]
            starts = [each.start() for each in word_pattern(name).finditer(line)]
            if (path, number) not in changed and not any(_seems_commented(line, start) for start in starts):
                yield from (Spot(path, opened.document, number, start, name) for start in starts)
