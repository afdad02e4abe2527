"""C and C++ are parsed without their preprocessor, so the everyday uses of macros look like errors."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..syntax.parsed import Parsed, is_comment

if TYPE_CHECKING:
    from tree_sitter import Node

# Such as `__init`, `API_EXPORT` or `_Nullable`.
_MACRO_NAME = re.compile(rb"\b(?:_\w+|[A-Z][A-Z0-9_]{2,}|(?:PRI|SCN)[diouxX]\w+|asmlinkage|noinline\w*|notrace)\b")
# A macro may take a type as an argument.
_TYPE_ARGUMENT = re.compile(
    rb"[(,]\s*+(?:(?:struct|union|enum|unsigned|const) [\w ]++\**|void|char|int|long|[\w ]++\*+)\s*[,)]"
)
_CONDITIONAL = re.compile(rb"#[ \t]*(if|el(?:se|if)|endif)")
_IS_TEXT = re.compile("comment|raw_string_content|verbatim_string|str_text|quasiquote")
_MAX_ROWS = 4
_MAX_STATEMENT_ROWS = 30
_ENDS_STATEMENT = re.compile(rb"^(?![ \t]*+(?://|/?\*))[^\n]*[;{}][ \t]*+(?://.*)?$")
# Not a constant, which stands beside an operator.
_MACRO_OR_DIRECTIVE = re.compile(rb"(?m)^[ \t]*+#[ \t]*+(?:if|el|end)|\b[A-Z][A-Z0-9]*+_[A-Z0-9_]++(?:\(|\s++[\w{~])")


def macro_body(parsed: Parsed, node: Node) -> Node | None:
    """The statement that a call such as `list_for_each(item, list)` governs."""
    if not (parsed.grammar.has_macros and _is_call_without_semicolon(node)):
        return None
    body = node.next_named_sibling
    while body and is_comment(body):
        body = body.next_named_sibling
    if body is None or body.type == "compound_statement":
        return body
    return body if parsed.width(body.start_point[0]) > parsed.width(node.start_point[0]) else None


def is_macro_use(parsed: Parsed, error: Node) -> bool:
    """Whether a macro is a likelier cause of this error node than a mistake is."""
    parent = error.parent or error
    first, last = error.start_point[0], parsed.last_row(error)
    if first >= parsed.row_count or last - first >= _MAX_ROWS:
        return False
    text = parsed.source[parsed.starts[first] : parsed.starts[last + 1]]
    if error.type == "#endif" or _CONDITIONAL.search(text):
        return True  # The grammar takes `#if` only around whole statements, so these are counted instead.
    if any(node.type.startswith("preproc_") and node.start_point[0] == first for node in (error, parent)):
        return True
    if error.is_missing and error.type in (")", "]", "}"):
        return True  # Unmatched brackets are found by counting.
    if error.type == ";" and _is_call_without_semicolon(parent):
        is_statement = (parent.parent or parent).type.endswith("_statement")
        return macro_body(parsed, parent) is not None or not is_statement
    if not parsed.source[error.end_byte : parsed.starts[last + 1]].strip() and (b"=" in text or b"return" in text):
        return False
    if error.type == ";" and not parsed.source[error.end_byte : parsed.starts[last + 1]].strip():
        # At a line's end only a macro that stands alone, or ends a function's head, excuses it.
        return any(_MACRO_NAME.match(word) for word in text.split()[-1:])
    with_neighbours = parsed.source[parsed.starts[max(first - 1, 0)] : parsed.starts[min(last + 2, parsed.row_count)]]
    return bool(_MACRO_NAME.search(text) or _TYPE_ARGUMENT.search(with_neighbours))


def is_astray(parsed: Parsed, error: Node) -> bool:
    """Whether this error node may only be the wake of a macro or a directive further up."""
    first, last = min(error.start_point[0], parsed.row_count - 1), parsed.last_row(error)
    if last - first >= _MAX_ROWS or (error.is_error and not parsed.text(error).strip(")]}; \t\n")):
        return True  # Unmatched brackets are found by counting.
    node = error
    while node := node.parent:
        if node.is_error and parsed.last_row(node) - node.start_point[0] >= _MAX_ROWS:
            return True
    while first and not _ENDS_STATEMENT.search(parsed.row(first - 1)) and last - first < _MAX_STATEMENT_ROWS:
        first -= 1
    # An annotation such as `GUARDED_BY(lock)` may end the statement on a row of its own.
    if last + 1 < parsed.row_count and parsed.width(last + 1) > parsed.width(first):
        last += not _ENDS_STATEMENT.search(parsed.row(last))
    return bool(_MACRO_OR_DIRECTIVE.search(parsed.source, parsed.starts[first], parsed.starts[last + 1]))


def unmatched_conditionals(parsed: Parsed, first: int, end: int) -> Iterator[tuple[int, str]]:
    """Rows and messages, among the rows from `first` up to `end`."""
    unclosed: list[int] = []
    for found in _CONDITIONAL.finditer(parsed.written, parsed.starts[first], parsed.starts[end]):
        row = bisect_right(parsed.starts, found.start()) - 1
        is_directive = not parsed.written[parsed.starts[row] : found.start()].strip()
        if not is_directive or _IS_TEXT.search(parsed.token_at(found.start()).type):
            continue
        if found[1] == b"if":
            unclosed.append(row)
        elif not unclosed:
            yield row, f"`#{found[1].decode()}` has no `#if`"
        elif found[1] == b"endif":
            unclosed.pop()
    yield from ((row, "`#if` has no `#endif`") for row in unclosed)


def _is_call_without_semicolon(node: Node) -> bool:
    if node.type != "expression_statement" or node.child_count != 2:
        return False
    return node.child(0).type == "call_expression" and node.child(1).is_missing
