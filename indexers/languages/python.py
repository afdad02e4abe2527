"""Python's rules of layout, which its tree-sitter grammar does not enforce.

That grammar accepts any indentation, an empty block, and a line break in the middle of a statement.
Python's own parser is exact, but too slow for every edit and blind to syntax newer than itself, so it
only gets the last word on what is found here.
"""

from __future__ import annotations

import symtable
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..syntax.brackets import OPENERS
from ..syntax.parsed import Parsed, is_comment

if TYPE_CHECKING:
    from tree_sitter import Node

_ALIGNED_WITH_PARENT = frozenset(
    (
        "elif_clause",
        "else_clause",
        "except_clause",
        "finally_clause",
        "decorator",
        "function_definition",
        "class_definition",
    )
)
_FILE_NAME = "<edited>"

warnings.filterwarnings("ignore", module=_FILE_NAME)


def layout_faults(parsed: Parsed, windows: Sequence[tuple[int, int]]) -> Iterator[tuple[int, str]]:
    """Rows and messages for the statements in and just after the windows, which are sorted runs of bytes."""
    waiting = [parsed.root]
    while waiting:
        node = waiting.pop()
        if node.type in ("module", "block"):
            statements = _near(node, windows)
            yield from _misaligned(parsed, node, statements)
            waiting += statements
        elif node.start_point[0] != node.end_point[0] or node.type.endswith(("_statement", "_definition", "_clause")):
            yield from _broken_apart(parsed, node, waiting)


def parse_with_python(text: bytes) -> list[tuple[int, str]] | None:
    """The first error's line and message, if there is one. None if Python cannot tell."""
    try:
        symtable.symtable(text.decode(), _FILE_NAME, "exec")
    except SyntaxError as error:
        return [(error.lineno or 1, error.msg)]
    except (ValueError, RecursionError, MemoryError):
        return None
    return []


def _near(block: Node, windows: Sequence[tuple[int, int]]) -> list[Node]:
    """The statements that touch a window, and the next one, where a block that ends early leaves its rest."""
    first = bisect_left(windows, block.start_byte, key=lambda window: window[1])
    last = bisect_right(windows, block.end_byte, key=lambda window: window[0])
    near: list[Node] = []
    # A cursor, because a list of a long file's statements would cost more than the rest of the check.
    cursor, reached = block.walk(), -1
    for start, end in windows[first:last]:
        cursor.reset(block)
        has_child = cursor.goto_first_child_for_byte(max(start - 1, reached, 0)) is not None
        while has_child and (child := cursor.node):
            if child.is_named and not is_comment(child) and not child.is_error and child.start_byte >= reached:
                near.append(child)
                reached = child.end_byte
                if child.start_byte >= end:
                    break
            has_child = cursor.goto_next_sibling()
    return near


def _first_statement(block: Node) -> Node | None:
    children = (block.named_child(index) for index in range(block.named_child_count))
    return next((child for child in children if not is_comment(child)), None)


def _misaligned(parsed: Parsed, block: Node, statements: Sequence[Node]) -> Iterator[tuple[int, str]]:
    expected = b""
    if block.type == "block" and (owner := block.parent):
        first = _first_statement(block)
        if first is None:
            yield owner.start_point[0], "expected an indented block after this line"
            return
        expected = _indent(parsed, first)
        if not expected.startswith(_indent(parsed, owner)):
            yield first.start_point[0], "inconsistent use of tabs and spaces in indentation"
    previous = expected
    for statement in statements:
        if parsed.starts_row(statement):
            indent = _indent(parsed, statement)
            if indent not in (expected, previous) and not _continues_line(parsed, statement):
                yield statement.start_point[0], "the indentation matches no enclosing block"
            previous = indent


def _broken_apart(parsed: Parsed, node: Node, waiting: list[Node]) -> Iterator[tuple[int, str]]:
    """Checks the node's own parts, and adds those outside brackets to `waiting`."""
    if not node.child_count or node.type == "string" or node.is_error or node.child(0).type in OPENERS.values():
        return
    children = [child for child in node.children if not is_comment(child)]
    if node.type == "try_statement" and not any(
        child.type in ("except_clause", "finally_clause") for child in children
    ):
        yield node.start_point[0], "this `try` has no `except` or `finally`"
    depth, previous = 0, None
    for child in children:
        if child.type in _ALIGNED_WITH_PARENT:
            if _indent(parsed, child) != _indent(parsed, node):
                yield child.start_point[0], f"this line is not indented like line {node.start_point[0] + 1}"
        elif previous and not depth and child.type != "block":
            gap = parsed.source[previous.end_byte : child.start_byte]
            if gap.count(b"\n") > gap.count(b"\\\n"):
                yield previous.end_point[0], "the line ends in the middle of a statement"
        depth += (child.type in OPENERS.values()) - (child.type in OPENERS)
        if not depth and child.is_named:
            waiting.append(child)
        previous = child


def _continues_line(parsed: Parsed, node: Node) -> bool:
    return parsed.source.endswith(b"\\\n", 0, parsed.starts[node.start_point[0]])


def _indent(parsed: Parsed, node: Node) -> bytes:
    return parsed.indent(min(node.start_point[0], parsed.row_count - 1)).rpartition(b"\f")[2]
