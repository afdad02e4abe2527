"""The block that opens on a line: a member of a list, such as a statement, a method or an element."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ...base.errors import Refusal
from ...hashline.plan import Block
from ..languages.grammars import function_called, node_types
from ..languages.macros import macro_body, unmatched_conditionals
from ..languages.masks import masked
from .brackets import OPENERS, unmatched
from .parsed import Parsed, comment_around, is_comment
from .tree_sitter import definition_matches

if TYPE_CHECKING:
    from tree_sitter import Node

_LONE_MACRO = re.compile(rb"\s*[A-Z_][A-Z0-9_]+(?:\(.*\))?\s*(?:/[/*].*)?")
# Between an attribute and its item. Each step back costs as much as the run is long.
_MAX_COMMENTS = 1000


class Extent(NamedTuple):
    """The nodes that make up a block.

    `first` is its first decorator, if it has any. `last` differs from `node` where the grammar leaves
    the parts side by side, as with a macro and its body.
    """

    first: Node
    node: Node
    last: Node


def block_at(parsed: Parsed, line: int) -> Block | None:
    row = line - 1
    token = parsed.first_token(row)
    around: Block | None = None
    for extent in _extents_around(parsed, token or parsed.token_at(parsed.starts[row])):
        block = _lines_of(parsed, extent)
        if not block.first <= line <= block.last or not _is_block(parsed, extent.node, block):
            continue
        if line > block.head:
            if not _shared_line(parsed, extent, block):
                around = block if _is_certain(parsed, extent, block) else None
                break
        elif token and not _is_led_by_parent(parsed, extent.node):
            if line < block.head and _continues_brackets(extent, token, row):
                raise Refusal(
                    "bad_range",
                    f"line {line} only continues a decorator or the head of the block at lines "
                    f"{block.first}-{block.last}. Name the lines instead, or line {block.head} for the whole block",
                )
            return _checked(parsed, extent, block)
    _refuse_block_in_mid_line(parsed, row)
    return around


def extent_of(parsed: Parsed, node: Node) -> Extent:
    while (parent := node.parent) and parent.type in node_types(parsed.grammar.blocks.wrappers):
        node = parent
    parts = parsed.grammar.blocks.parts
    first, node, last = function_called(parts)(node) if parts else (node, node, macro_body(parsed, node) or node)
    earlier, comments = first, 0
    while comments < _MAX_COMMENTS and (earlier := earlier.prev_sibling):
        if earlier.type in node_types(parsed.grammar.blocks.decorators):
            first, comments = earlier, 0
        elif is_comment(earlier):
            comments += 1
        else:
            break
    return Extent(first, node, last)


def last_row_of(parsed: Parsed, extent: Extent) -> int:
    """A comment that is indented no deeper than the block belongs to what follows it."""
    first, row = extent.node.start_point[0], parsed.last_row(extent.last)
    while row > first and not parsed.first_token(row):
        if parsed.row(row).strip() and parsed.width(row) > parsed.width(first):
            break
        row -= 1
    return _past_heredocs(parsed, row)


def _past_heredocs(parsed: Parsed, row: int) -> int:
    heredoc = parsed.grammar.blocks.heredoc
    if heredoc and b"<<" in parsed.row(row):
        while (body := _heredoc_from(parsed, row, heredoc)) and parsed.last_row(body) > row:
            row = parsed.last_row(body)
    return row


def _heredoc_from(parsed: Parsed, row: int, heredoc: str) -> Node | None:
    """The one that starts with this row's line end."""
    node = parsed.token_at(parsed.starts[row + 1] - 1)
    while node and not (node.type == heredoc and node.start_point[0] == row):
        node = node.parent
    return node


def _extents_around(parsed: Parsed, token: Node) -> Iterator[Extent]:
    """Innermost first."""
    chain = [parsed.root]
    while chain[-1] != token and (child := chain[-1].child_with_descendant(token)):
        chain.append(child)
    for index in range(len(chain) - 1, 0, -1):
        node, parent = chain[index], chain[index - 1]
        if not node.is_named or not (index == 1 or _is_member(parsed, node, parent)):
            continue
        if node.type in node_types(parsed.grammar.blocks.decorators):
            node = _past_decorators(parsed, node)
        if node and (earlier := node.prev_sibling) and macro_body(parsed, earlier) == node:
            if node.type not in node_types(parsed.grammar.blocks.bodies):
                yield extent_of(parsed, node)
            node = earlier
        if node and not (node.is_error or node.type in node_types(parsed.grammar.blocks.never) or is_comment(node)):
            yield extent_of(parsed, node)


def _past_decorators(parsed: Parsed, node: Node | None) -> Node | None:
    while node and (node.type in node_types(parsed.grammar.blocks.decorators) or is_comment(node)):
        node = node.next_named_sibling
    return node


def _continues_brackets(extent: Extent, token: Node, row: int) -> bool:
    """Whether the row is between brackets that the block opened earlier, as a decorator's argument is."""
    node = token.parent
    while node and node.start_byte >= extent.first.start_byte and node.end_byte < extent.last.end_byte:
        if node.start_point[0] < row and node.child(node.child_count - 1).type in (*OPENERS, ">"):
            return True
        node = node.parent
    return False


def _is_member(parsed: Parsed, node: Node, parent: Node) -> bool:
    kind = node.type
    if kind in node_types(parsed.grammar.blocks.clauses) or (
        kind.endswith("_statement") and kind not in node_types(parsed.grammar.blocks.bodies)
    ):
        return parent.type != "else_clause" or parsed.starts_row(node)
    if parent.type in node_types(parsed.grammar.blocks.lists):
        is_head = node.start_point[0] == parent.start_point[0] and parent.type not in node_types(
            parsed.grammar.blocks.bodies
        )
        return not is_head and node != parent.child_by_field_name("condition")
    count = parent.child_count
    opener = OPENERS.get(parent.child(count - 1).type)
    before = (parent.child(index) for index in range(min(count, 8)))
    return any(child.type == opener and child.end_byte <= node.start_byte for child in before)


def _is_block(parsed: Parsed, node: Node, block: Block) -> bool:
    if node.type == "labeled_statement" and (inner := node.named_child(node.named_child_count - 1)):
        return inner.start_point[0] == node.start_point[0] and block.last > block.first
    if block.last > block.first:
        return True
    blocks = parsed.grammar.blocks
    if not blocks.one_liners:
        matches = definition_matches(parsed.grammar, node)
        return any("name" in captures and [node] in captures.values() for _, captures in matches)
    if node.type in node_types(blocks.one_liners):
        return True
    is_wrapped = node.type in node_types(f"{blocks.wrappers} expression_statement") and node.named_child_count > 0
    return is_wrapped and node.named_child(node.named_child_count - 1).type in node_types(blocks.one_liners)


def _is_led_by_parent(parsed: Parsed, node: Node) -> bool:
    """Whether an outer node opens on the same line, which is then the one that is meant."""
    parent = node.parent
    while parent and parent.type in node_types(parsed.grammar.blocks.bodies) and parent.start_byte == node.start_byte:
        parent = parent.parent
    return bool(parent and parent.parent and parent.start_point[0] == node.start_point[0])


def _lines_of(parsed: Parsed, extent: Extent) -> Block:
    first = extent.first.start_point[0]
    return Block(
        first + 1, max(first, _head_row(parsed, extent.node)) + 1, last_row_of(parsed, _own_branch(parsed, extent)) + 1
    )


def _own_branch(parsed: Parsed, extent: Extent) -> Extent:
    """`else if` and `#elif` stand for their own branch, as `elif` does, and not for the rest of the chain."""
    node = extent.node
    if node.type in node_types(parsed.grammar.blocks.chained) and (rest := node.child_by_field_name("alternative")):
        return extent._replace(last=rest.prev_sibling or node)
    if node.type == "else_clause" and node.named_child_count:
        inner = node.named_child(node.named_child_count - 1)
        if inner.start_point[0] == node.start_point[0] and (branch := inner.child_by_field_name("consequence")):
            return extent._replace(last=branch)
    return extent


def _head_row(parsed: Parsed, node: Node) -> int:
    """The row of the name, or of whatever follows the decorators."""
    while node.type in node_types(parsed.grammar.blocks.wrappers) and node.named_child_count:
        inner = node.named_child(node.named_child_count - 1)
        if inner.type not in node_types(parsed.grammar.blocks.one_liners) and not inner.type.endswith("declaration"):
            break
        node = inner
    # The name in `typedef struct {...} name;` comes after the body.
    if (specifier := node.child_by_field_name("type")) and specifier.child_by_field_name("body"):
        return specifier.start_point[0]
    named = node
    while inner := named.child_by_field_name("declarator"):
        named = inner
    if named.type.endswith(("_definition", "_declaration", "_item", "_declarator")):
        named = named.child_by_field_name("name") or named
    if named == node and node.child_count and node.child(0).type in node_types(parsed.grammar.blocks.decorators):
        named = _past_decorators(parsed, node.child(0)) or node
    return named.start_point[0]


def _checked(parsed: Parsed, extent: Extent, block: Block) -> Block:
    if not _is_certain(parsed, extent, block):
        raise Refusal(
            "bad_range",
            f"a syntax error makes it uncertain where the block on line {block.head} ends. Name the lines instead",
        )
    if macro := _hidden_macro_above(parsed, block) or (_may_start_with_a_macro(parsed, extent, block) and block.first):
        raise Refusal(
            "bad_range",
            f"line {macro} may be a macro that is no part of the block on line {block.head}. Name the lines instead",
        )
    if shared := _shared_line(parsed, extent, block):
        raise _shared_line_refusal(block, shared)
    if directive := _split_conditional(parsed, extent, block):
        raise Refusal(
            "bad_range",
            f"the block at lines {block.first}-{block.last} holds only a part of an `#if`, at line {directive}. "
            "Name the lines instead",
        )
    return block


def _split_conditional(parsed: Parsed, extent: Extent, block: Block) -> int | None:
    """The line of a directive whose partner lies outside the block."""
    if not parsed.grammar.blocks.has_directives or extent.node.type.startswith("preproc_"):
        return None
    return next((row + 1 for row, _ in unmatched_conditionals(parsed, block.first - 1, block.last)), None)


def _hidden_macro_above(parsed: Parsed, block: Block) -> int | None:
    """The line of an unknown macro that a mask has hidden, which may or may not belong to the block."""
    row = block.first - 2
    if not parsed.grammar.has_macros or row < 0 or parsed.row(row).strip():
        return None
    written = parsed.written[parsed.starts[row] : parsed.starts[row + 1] - 1]
    # One that is known is hidden whatever follows it.
    return row + 1 if _LONE_MACRO.fullmatch(written) and masked(parsed.grammar, b"\n%b\n" % written).strip() else None


def _may_start_with_a_macro(parsed: Parsed, extent: Extent, block: Block) -> bool:
    """The grammar takes a macro that stands alone for the type of the definition below it."""
    if not (
        parsed.grammar.has_macros and block.first < block.head and _LONE_MACRO.fullmatch(parsed.row(block.first - 1))
    ):
        return False
    rows = range(block.first - 1, block.head)
    if any(not parsed.row(row).strip() for row in rows):
        return True
    return extent.node.has_error and any(error.start_point[0] in rows for error in parsed.errors)


def _shared_line_refusal(block: Block, line: int) -> Refusal:
    return Refusal(
        "bad_range",
        f"the block at lines {block.first}-{block.last} shares line {line} with other code, "
        "and hunks take whole lines. Name the lines instead",
    )


def _refuse_block_in_mid_line(parsed: Parsed, row: int) -> None:
    """As in `} else {`, where saying that no block opens would puzzle."""
    text = parsed.row(row).rstrip()
    if not text.endswith((b"{", b"(", b"[")):
        return
    bracket = parsed.token_at(parsed.starts[row] + len(text) - 1)
    if extent := next(_extents_around(parsed, bracket), None):
        block = _lines_of(parsed, extent)
        if block.first == row + 1 < block.last and not parsed.starts_row(extent.first):
            raise _shared_line_refusal(block, row + 1)
    if parsed.root.has_error and (token := parsed.first_token(row)) and (token.parent or token).is_error:
        raise Refusal("bad_range", f"line {row + 1} is part of a syntax error. Name the lines instead")


def _shared_line(parsed: Parsed, extent: Extent, block: Block) -> int | None:
    if not _is_filler(parsed, parsed.starts[block.first - 1], extent.first.start_byte, block):
        return block.first
    last = _own_branch(parsed, extent).last
    # A heredoc may follow the line that ends the code.
    line = min(block.last, parsed.last_row(last) + 1)
    return None if _is_filler(parsed, last.end_byte, parsed.starts[line], block) else line


def _is_filler(parsed: Parsed, start: int, end: int, block: Block) -> bool:
    """Whether there are only separators, and comments that lie within the block's lines."""
    while start < end and (rest := parsed.source[start:end].lstrip(b" \t\f\n,;")):
        comment = comment_around(parsed.token_at(end - len(rest)))
        if not comment or comment.start_point[0] + 1 < block.first or parsed.last_row(comment) + 1 > block.last:
            return False
        start = comment.end_byte
    return True


def _is_certain(parsed: Parsed, extent: Extent, block: Block) -> bool:
    """Where the parser may have guessed, brackets and indentation must bear it out."""
    if not parsed.root.has_error and not parsed.grammar.has_layout:
        return True
    node, last_row = extent.node, block.last - 1
    if node.type.startswith("preproc_"):
        return not _ends_in_a_guess(node)
    width = parsed.width(block.first - 1)
    following = parsed.code_row(last_row + 1, 1)
    if following is not None and parsed.width(following) > width and _starts_statement(parsed, extent, following):
        return False
    if not parsed.root.has_error:
        return True
    return _is_certain_despite_errors(parsed, extent, block, width)


def _is_certain_despite_errors(parsed: Parsed, extent: Extent, block: Block, width: int) -> bool:
    """For a tree with errors somewhere. `width` is the block's indentation."""
    node, last_row = extent.node, block.last - 1
    if _starts_with(parsed, last_row, r"[)\]}]", parsed.grammar.blocks.closers) and parsed.width(last_row) != width:
        inner = next(_extents_around(parsed, parsed.first_token(last_row) or node), extent)
        if parsed.width(last_row) < width or parsed.width(last_row) != parsed.width(inner.first.start_point[0]):
            return False
    if not (node.has_error or extent.last.has_error or (node.parent or node).is_error):
        return True
    if unmatched(parsed, *dict.fromkeys((node, extent.last))) or _ends_in_a_guess(extent.last):
        return False
    if node.type in ("namespace_definition", "linkage_specification"):
        return True  # Their members are seldom indented.
    return not any(_leaves_block(parsed, row, width) for row in range(block.head, block.last))


def _starts_statement(parsed: Parsed, extent: Extent, row: int) -> bool:
    """Between Python's brackets indentation means nothing, and a label or a directive may stand anywhere."""
    if parsed.grammar.has_layout:
        return extent.node.type.endswith(("_statement", "_definition", "_clause"))
    return not (parsed.grammar.has_macros and parsed.row(row).lstrip().startswith(b"#"))


def _ends_in_a_guess(node: Node) -> bool:
    while node.child_count and not node.is_error:
        node = node.child(node.child_count - 1)
    return node.is_missing or node.is_error


def _leaves_block(parsed: Parsed, row: int, width: int) -> bool:
    if parsed.width(row) > width:
        return False
    token = parsed.first_token(row)
    if not token or token.start_point[0] != row:
        return False
    return not _starts_with(parsed, row, r"[^\w@]", parsed.grammar.blocks.continuers)


def _starts_with(parsed: Parsed, row: int, sign: str, words: str) -> bool:
    pattern = rf"{sign}|(?:{words})\b" if words else sign
    return re.match(pattern, parsed.row(row).lstrip().decode(errors="replace")) is not None
