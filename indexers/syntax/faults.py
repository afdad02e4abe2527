"""The syntax errors that a change brought in. Many valid files have error nodes, so only new ones count."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ...hashline.ranges import Ranges
from ...hashline.splice import LineMap
from ...workspace.syntax import SyntaxFault
from ..languages.macros import is_astray, is_macro_use, unmatched_conditionals
from ..languages.python import layout_faults
from .brackets import OPENERS, unmatched
from .parsed import Parsed

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_REPORTED = 20
_EXCERPT_CHARACTERS = 40
# In a minified file, one row has room for many definitions.
_LONG_ERROR_BYTES = 300


class _Error(NamedTuple):
    """A syntax error, new or old, by rows from 0. It has a message, or else the node to describe."""

    row: int
    last_row: int
    message: str
    node: Node | None = None


def is_clean(parsed: Parsed, line_map: LineMap) -> bool:
    """The quick answer, which needs no old tree."""
    return not parsed.root.has_error and not _beyond_grammar(parsed, line_map)


def all_faults(new: Parsed, line_map: LineMap) -> list[SyntaxFault]:
    """For a text that replaces none."""
    return new_faults(None, new, line_map)


def new_faults(old: Parsed | None, new: Parsed, line_map: LineMap) -> list[SyntaxFault]:
    if new.grammar.counts_brackets and (brackets := _new_unmatched(old, new, line_map)):
        return brackets
    faults = _faults(new, line_map)
    if old and (old_faults := _faults(old, line_map.inverse())):
        faults = _without_old(faults, old_faults, new, line_map)
    if new.grammar.has_macros:
        faults = (fault for fault in faults if not (fault.node and is_macro_use(new, fault.node)))
    if new.grammar.strays:
        near = _near_changes(new, line_map)
        faults = (
            each
            for each in faults
            if not each.node or (near.covers(each.row, each.row) and not is_astray(new, each.node))
        )
    by_row: dict[int, SyntaxFault] = {}
    for fault in islice(faults, _MAX_REPORTED):
        row = _likeliest_row(fault, line_map)
        by_row.setdefault(row, SyntaxFault(row + 1, fault.message or _describe(new, fault)))
    return list(by_row.values())


def structural_errors(parsed: Parsed) -> Ranges:
    """The lines, from 1, of the errors that may have swallowed a definition, or moved its end."""
    return Ranges(
        (min(node.start_point[0] + 1, parsed.row_count), parsed.last_row(node) + 1)
        for node in parsed.errors
        if _is_structural(parsed, node)
    )


def _is_structural(parsed: Parsed, error: Node) -> bool:
    # The everyday uses of macros make errors of a row or two, at any level and with stray parentheses.
    has_macros = parsed.grammar.has_macros
    if error.type == "}" or parsed.last_row(error) - error.start_point[0] > (1 if has_macros else 0):
        return True
    if not error.is_error:
        return False
    if error.end_byte - error.start_byte > _LONG_ERROR_BYTES:
        return True
    unclosed = {token.type[-1] for token in unmatched(parsed, error)}.difference(OPENERS)
    if has_macros:
        return "{" in unclosed
    return bool(unclosed) or parsed.root in (error, error.parent)


def _faults(parsed: Parsed, line_map: LineMap) -> list[_Error]:
    last = parsed.row_count - 1
    errors = [_Error(min(node.start_point[0], last), parsed.last_row(node), "", node) for node in parsed.errors]
    return sorted([*errors, *_beyond_grammar(parsed, line_map)], key=lambda fault: fault.row)


def _beyond_grammar(parsed: Parsed, line_map: LineMap) -> list[_Error]:
    if parsed.grammar.has_layout:
        windows = [(parsed.starts[first], parsed.starts[last + 1]) for first, last in _near_changes(parsed, line_map)]
        return [_Error(row, row, message) for row, message in layout_faults(parsed, windows)]
    if parsed.grammar.has_macros:
        return [_Error(row, row, message) for row, message in unmatched_conditionals(parsed, 0, parsed.row_count)]
    return []


def _near_changes(parsed: Parsed, line_map: LineMap) -> Ranges:
    """The changed rows, and on each side the nearest row of code."""
    spans: list[tuple[int, int]] = []
    last = parsed.row_count - 1
    for _, _, start, end in line_map.regions:
        if not spans or end > spans[-1][1]:
            first = start if spans and start <= spans[-1][1] else parsed.code_row(min(start - 1, last), -1) or 0
            following = parsed.code_row(end, 1)
            spans.append((first, last if following is None else following))
    return Ranges(spans)


def _new_unmatched(old: Parsed | None, new: Parsed, line_map: LineMap) -> list[SyntaxFault]:
    if not new.root.has_error or new.balance == (old.balance if old else [0, 0, 0]):
        return []
    now = unmatched(new, new.root)
    before = unmatched(old, old.root) if old and now else []
    added = Counter(token.type for token in now) - Counter(token.type for token in before)
    old_rows = {_new_row(line_map, token.start_point[0]) for token in before}
    now.sort(key=lambda token: token.start_point[0] in old_rows)
    for token in now:
        if added[token.type]:
            row, problem = token.start_point[0], "closes nothing" if token.type[0] in OPENERS else "is never closed"
            return [SyntaxFault(row + 1, f"`{token.type}` {problem}")]
    return []


def _new_row(line_map: LineMap, row: int) -> int:
    """Where an old row now stands. A changed one is taken to its region's start."""
    index = bisect_right(line_map.regions, row, key=lambda region: region.old_start) - 1
    if index < 0:
        return row
    region = line_map.regions[index]
    return region.new_start if row < region.old_end else row + region.new_end - region.old_end


def _without_old(faults: Sequence[_Error], old: Sequence[_Error], new: Parsed, line_map: LineMap) -> Iterator[_Error]:
    """An old error excuses one new error in its place. Away from the change it excuses any that it covered."""
    inverse = line_map.inverse()
    places = Counter(_new_row(line_map, fault.row) for fault in old)
    covered = Ranges((_new_row(line_map, fault.row), _new_row(line_map, fault.last_row)) for fault in old)
    long_ends = {_new_row(line_map, fault.last_row) for fault in old if fault.last_row > fault.row}
    near = _near_changes(new, line_map)
    for fault in faults:
        if fault.last_row > fault.row and fault.last_row in long_ends:
            continue  # The same long error, which may now begin elsewhere.
        is_changed = inverse.follow((fault.row + 1, fault.row + 1)) is None
        place = _region_start(line_map, fault.row) if is_changed else fault.row
        if places[place] > 0:
            places[place] -= 1
        elif near.covers(fault.row, fault.row) or not covered.covers(fault.row, fault.row):
            yield fault


def _region_start(line_map: LineMap, row: int) -> int:
    index = bisect_right(line_map.regions, row, key=lambda region: region.new_start) - 1
    return line_map.regions[index].new_start


def _likeliest_row(fault: _Error, line_map: LineMap) -> int:
    """An error node may begin far above its cause, which is then the first change within it."""
    index = bisect_right(line_map.regions, fault.row, key=lambda region: region.new_end)
    changed = [region.new_start for region in line_map.regions[index : index + 1]]
    return changed[0] if changed and fault.row < changed[0] <= fault.last_row else fault.row


def _describe(parsed: Parsed, fault: _Error) -> str:
    node = fault.node
    assert node
    if node.is_missing:
        return f"missing {node.type.replace('_', ' ')}" if node.is_named else f"missing `{node.type}`"
    if fault.last_row > fault.row:
        return f"lines {fault.row + 1}-{fault.last_row + 1} do not parse"
    text = parsed.text(node).strip()
    excerpt = f"{text[:_EXCERPT_CHARACTERS]}…" if len(text) > _EXCERPT_CHARACTERS else text
    return f"unexpected `{excerpt}`" if node.is_error else f"`{excerpt}` is incomplete"
