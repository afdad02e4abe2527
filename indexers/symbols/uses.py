"""From a tree to the names that it uses, and the modules that it imports.

A query captures a used name as `@reference.call`, `@reference.type` or `@reference.value`, and what it is taken from
as `@receiver`. It captures a module as `@import`, a name that is taken from it as `@imported`, and the name that either
goes by as `@alias`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..syntax.parsed import Parsed
from ..syntax.tree_sitter import use_matches
from .definitions import unquoted
from .symbol import Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_BYTES = 200


class Reference(NamedTuple):
    """One use of a name. `line` counts from 1, and `column` code points from 0."""

    name: str
    # "call", "type" or "value".
    kind: str
    line: int
    column: int
    # The `a.b` of `a.b.f()`. "…" stands for a long one.
    receiver: str = ""


class Import(NamedTuple):
    """A module as it is written, without quotes, and perhaps one name that is taken from it."""

    module: str
    line: int
    name: str = ""
    alias: str = ""


class Uses(NamedTuple):
    """What a file takes from elsewhere, in the order of the text."""

    references: Sequence[Reference]
    imports: Sequence[Import]


def uses_of(parsed: Parsed, symbols: Sequence[Symbol]) -> Uses:
    """Where two patterns capture one name the first wins, and the name of a definition is no use of it."""
    references: dict[tuple[int, int], Reference] = {}
    imports: dict[Import, None] = {}
    for _, captures in sorted(use_matches(parsed.grammar, parsed.root), key=lambda match: match[0]):
        if "import" in captures:
            module, name, alias = (_text(parsed, captures.get(part)) for part in ("import", "imported", "alias"))
            imports[Import(module.strip("<>"), captures["import"][0].start_point[0] + 1, name, alias)] = None
        elif reference := _reference(parsed, captures):
            references.setdefault((reference.line, reference.column), reference)
    for symbol in symbols:
        if symbol.kind not in ("impl", "extension"):
            references.pop((symbol.line, symbol.column), None)
    detailed = {(each.module, each.line) for each in imports if each.name or each.alias}
    kept = (each for each in imports if each.name or each.alias or (each.module, each.line) not in detailed)
    return Uses([references[place] for place in sorted(references)], sorted(kept, key=lambda each: each.line))


def _reference(parsed: Parsed, captures: dict[str, list[Node]]) -> Reference | None:
    capture = next((each for each in captures if each.startswith("reference.")), None)
    if capture is None:
        return None
    # A wheel's own query captures the whole expression, and `@name` within it.
    name = (captures.get("name") or captures[capture])[0]
    if name.is_missing:
        return None
    kind, receiver = capture.removeprefix("reference."), _text(parsed, captures.get("receiver"))
    return Reference(_text(parsed, [name]), kind, name.start_point[0] + 1, parsed.column(name), receiver)


def _text(parsed: Parsed, nodes: Sequence[Node] | None) -> str:
    """From the first to the last."""
    if not nodes:
        return ""
    start, end = min(node.start_byte for node in nodes), max(node.end_byte for node in nodes)
    return "…" if end - start > _MAX_BYTES else unquoted(parsed.written[start:end].decode(errors="replace"))
