"""The lines that still hold an old name or path after a rename or a move."""

import re
from collections.abc import Collection, Sequence

from ...base.wording import one_line
from ...indexers.languages.registry import built_in_grammars
from ...proxy.refactor.rename import Leftover
from ...search.structural.languages import language_for
from ...workspace.call import Call
from ...workspace.commit.transaction import Outcome

_COMMENT = re.compile(r"\s*(?://+ (?!<)|/?\*+ |# (?!include)|-- )")
_NOT_CODE = (".md", ".markdown", ".json", ".yaml", ".yml", ".toml", ".rst")
_ROW_WIDTH = 200
# For the heading and the line that counts the rest; for a header's tag; for a row's number.
_FRAME, _HEADER, _NUMBER = 180, 20, 8


def is_code(path: str) -> bool:
    grammars = built_in_grammars()
    is_known = grammars.for_path(path) or grammars.lacks_grammar(path) or language_for(path) or path.endswith(".ipynb")
    return bool(is_known) and not path.endswith(_NOT_CODE)


def lines_in_code(leftover: Leftover) -> list[int]:
    path, document, lines = leftover
    return [line for line in lines if not _COMMENT.match(document.lines[line - 1])] if is_code(path) else []


def leftover_rows(call: Call, leftovers: Sequence[Leftover], outcome: Outcome, room: int, limit: int) -> list[str]:
    """As many as fit, the likeliest to be broken first. After a commit they can be edited at once."""
    readable = [each for each in leftovers if not call.paths.access.hidden_by(each.path)]
    editable: dict[str, Leftover] = {}
    quoted: list[str] = []
    room, count = room - _FRAME, 0
    for (path, document, _), line in _by_urgency(readable, {change.path for change in outcome.changes})[:limit]:
        name, text = call.paths.name(path), document.lines[line - 1]
        is_editable = outcome.commit and len(text) <= _ROW_WIDTH
        room -= min(len(text), _ROW_WIDTH) + _NUMBER + (0 if is_editable and path in editable else len(name) + _HEADER)
        if room < 0:
            break
        count += 1
        if is_editable:
            editable.setdefault(path, Leftover(path, document, [])).lines.append(line)
        else:
            quoted.append(f"{name}:{line}: {one_line(text, _ROW_WIDTH)}")
    rows = [*quoted, *(row for each in editable.values() for row in call.rows.scattered(*each))]
    if more := sum(len(each.lines) for each in leftovers) - count:
        rows.append(f"[{more:,} more. `grep` lists them.]")
    return rows


def _by_urgency(leftovers: Sequence[Leftover], changed: Collection[str]) -> list[tuple[Leftover, int]]:
    """Code comes before comments and prose, and the files that were changed before the others.

    Files take turns, so that one with many lines hides no other.
    """
    places: list[tuple[tuple[bool, int, bool], Leftover, int]] = []
    for each in leftovers:
        in_code = set(lines_in_code(each))
        for turn, line in enumerate(sorted(each.lines, key=lambda line: line not in in_code)):
            places.append(((line not in in_code, turn, each.path not in changed), each, line))
    return [(each, line) for _, each, line in sorted(places, key=lambda place: place[0])]
