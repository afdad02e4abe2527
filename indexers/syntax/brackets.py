"""Counting brackets, which stays reliable where a tree is full of errors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .parsed import Parsed

if TYPE_CHECKING:
    from tree_sitter import Node

OPENERS = {")": "(", "]": "[", "}": "{"}


def unmatched(parsed: Parsed, *nodes: Node) -> list[Node]:
    """The brackets in these nodes that lack a partner, in order."""
    unclosed: dict[str, list[Node]] = {opener: [] for opener in OPENERS.values()}
    stray: list[Node] = []
    # Counting points at the outermost bracket. The first pair whose indentation differs is the likelier cause.
    suspects: dict[str, Node] = {}
    for bracket, token in _brackets(parsed, nodes):
        if bracket in unclosed:
            unclosed[bracket].append(token)
        elif stack := unclosed[OPENERS[bracket]]:
            opener = stack.pop()
            if OPENERS[bracket] in suspects or not parsed.starts_row(token):
                continue
            if parsed.width(token.start_point[0]) < _opening_width(parsed, opener):
                suspects[OPENERS[bracket]] = opener
        else:
            stray.append(token)
    for bracket, stack in unclosed.items():
        if stack and bracket in suspects and suspects[bracket].start_byte > stack[-1].start_byte:
            stack[-1] = suspects[bracket]
    return sorted([*stray, *(token for stack in unclosed.values() for token in stack)], key=lambda n: n.start_byte)


def _opening_width(parsed: Parsed, opener: Node) -> int:
    """The indentation of the statement that the bracket belongs to, whose head may take several rows."""
    row = opener.start_point[0]
    text = parsed.row(row)[:500]
    if text.count(b")") > text.count(b"(") and (body := opener.parent) and (owner := body.parent):
        row = owner.start_point[0]
    return parsed.width(row)


def _brackets(parsed: Parsed, nodes: Sequence[Node]) -> Iterator[tuple[str, Node]]:
    wanted = parsed.grammar.brackets
    waiting = list(reversed(nodes))
    while waiting:
        node = waiting.pop()
        if node.child_count:
            waiting += reversed(node.children)
        elif not node.is_named and not node.is_missing:
            # Tokens such as `${` and `[[` count too.
            yield from ((character, node) for character in node.type if character in wanted)
