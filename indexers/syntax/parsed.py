"""One text with its tree. Rows count from 0 here, as they do in tree-sitter."""

from __future__ import annotations

import re
import zlib
from array import array
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, islice
from typing import TYPE_CHECKING, NamedTuple

from ..languages.grammars import Grammar
from ..languages.masks import masked, with_masks
from .tree_sitter import tree_of

if TYPE_CHECKING:
    from tree_sitter import Node, Tree

# Past this many changed places, a fresh parse is no slower.
_MAX_EDITS = 500
_BYTES_PER_NODE = 120

_INDENT = re.compile(rb"[ \t\f]*")


class Unparsed(Exception):
    """The file is beyond the limits. The message says which."""


class RowSplices(NamedTuple):
    """What makes one text of another. Each splice is a first row, a count of rows, and the rows that replace them."""

    splices: Sequence[tuple[int, int, bytes]]
    # The CRC-32 of the result.
    checksum: int


class Parsed:
    """A text with its tree, and the questions about rows and tokens that need both."""

    def __init__(self, grammar: Grammar, written: bytes, source: bytes, tree: Tree, is_incremental: bool) -> None:
        self.grammar = grammar
        self.written = written
        # What the parser saw: the written text, masked.
        self.source = source
        self.tree = tree
        self.is_incremental = is_incremental
        # Whether the masks for the grammar's gaps were needed too.
        self.hides_gaps = False
        self._is_ascii = written.isascii()
        self.root = tree.root_node
        self.size = (2 if source is written else 3) * len(source) + _BYTES_PER_NODE * self.root.descendant_count + 1024

    @cached_property
    def starts(self) -> Sequence[int]:
        """The byte at which each row starts, and then the text's length."""
        return _starts(self.source)

    @cached_property
    def balance(self) -> list[int]:
        """Openers less closers, for each kind of bracket. Those in strings and comments count too."""
        return [self.source.count(pair[:1]) - self.source.count(pair[1:]) for pair in (b"()", b"[]", b"{}")]

    @cached_property
    def errors(self) -> Sequence[Node]:
        errors: list[Node] = []
        waiting = [self.root] if self.root.has_error else []
        while waiting:
            node = waiting.pop()
            inner = [child for child in node.children if child.has_error]
            waiting += inner
            # A node with no faulty child lacks a token that the grammar hides.
            if node.is_error or not (inner or _fills_empty_container(node)):
                errors.append(node)
        return errors

    @property
    def row_count(self) -> int:
        return len(self.starts) - 1

    def text(self, node: Node) -> str:
        return self.written[node.start_byte : node.end_byte].decode(errors="replace")

    def row(self, row: int) -> bytes:
        return self.source[self.starts[row] : self.starts[row + 1] - 1]

    def indent(self, row: int) -> bytes:
        found = _INDENT.match(self.source, self.starts[row])
        assert found
        return found[0]

    def width(self, row: int) -> int:
        return len(self.indent(row).rpartition(b"\f")[2].expandtabs())

    def column(self, node: Node) -> int:
        """In code points."""
        start, byte = node.start_byte, node.start_point[1]
        return byte if self._is_ascii else len(self.written[start - byte : start].decode(errors="surrogateescape"))

    def starts_row(self, node: Node) -> bool:
        row, column = node.start_point
        return row < self.row_count and len(self.indent(row)) >= column

    def last_row(self, node: Node) -> int:
        """Some nodes take in the line ends after them."""
        row = min(node.end_point[0] - (node.end_point[1] == 0), self.row_count - 1)
        while row > node.start_point[0] and self.row(row)[: node.end_byte - self.starts[row]].strip() == b"":
            row -= 1
        return max(row, min(node.start_point[0], self.row_count - 1))

    def token_at(self, byte: int) -> Node:
        return self.root.descendant_for_byte_range(byte, byte + 1) or self.root

    def first_token(self, row: int) -> Node | None:
        """Comments aside. It may have started on an earlier row."""
        byte, end = self.starts[row], self.starts[row + 1] - 1
        while (found := _INDENT.match(self.source, byte)) and (byte := found.end()) < end:
            token = self.token_at(byte)
            if (comment := comment_around(token)) is None:
                return token
            byte = comment.end_byte
        return None

    def code_row(self, row: int, step: int) -> int | None:
        """The nearest row, from this one on in that direction, that holds more than comments."""
        while 0 <= row < self.row_count:
            if self.first_token(row):
                return row
            row += step
        return None


def _fills_empty_container(node: Node) -> bool:
    """Zig's grammar makes up a field for `struct {}`."""
    field = node.parent
    if not field or field.type != "container_field" or field.start_byte < field.end_byte:
        return False
    return (field.next_sibling or field).type != ","


def is_comment(node: Node) -> bool:
    return "omment" in node.type or node.type in ("line_continuation", "haddock")


def comment_around(token: Node) -> Node | None:
    """Rust and Lua give their comments parts."""
    if token.is_extra and is_comment(token):
        return token
    if token.type in ("//", "/*", "*/", "--", "[[", "]]", "/", "!") or is_comment(token):
        while (parent := token.parent) and is_comment(parent):
            token = parent
    return token if is_comment(token) else None


def parse(grammar: Grammar, written: bytes) -> Parsed:
    """The text is UTF-8, and each of its rows ends in LF."""
    source = masked(grammar, written)
    return _past_gaps(Parsed(grammar, written, source, tree_of(grammar, source), is_incremental=False))


def _past_gaps(parsed: Parsed) -> Parsed:
    """Another try, if the text has errors and the grammar has gaps that it may have fallen into."""
    grammar = parsed.grammar
    if not parsed.root.has_error or (source := with_masks(grammar.gaps, parsed.source)) == parsed.source:
        return parsed
    parsed = Parsed(grammar, parsed.written, source, tree_of(grammar, source), is_incremental=False)
    parsed.hides_gaps = True
    return parsed


def reparse(old: Parsed, edits: RowSplices) -> Parsed | None:
    """Reuses the parts of the old tree that the edits leave alone. None if they do not give the promised text."""
    written, starts, tree = bytearray(), array("I", [0]), old.tree.copy()
    # The unchanged runs: where each began, where it now begins, and its length.
    kept: list[tuple[int, int, int]] = []
    row = 0
    for first, removed, body in (*edits.splices, (old.row_count, 0, b"")):
        if not row <= first <= old.row_count - removed:
            return None
        was, shift = old.starts[row], len(written) - old.starts[row]
        kept.append((was, was + shift, old.starts[first] - was))
        written += old.written[was : old.starts[first]]
        unchanged = old.starts[row + 1 : first + 1]
        starts.extend([start + shift for start in unchanged] if shift else unchanged)
        byte, new_row, row = len(written), len(starts) - 1, first + removed
        written += body
        starts.extend(byte + start for start in islice(_starts(body), 1, None))
        if (removed or body) and len(edits.splices) <= _MAX_EDITS:
            old_end = byte + old.starts[row] - old.starts[first]
            tree.edit(byte, old_end, len(written), (new_row, 0), (new_row + removed, 0), (len(starts) - 1, 0))
    text = bytes(written)
    if zlib.crc32(text) != edits.checksum:
        return None
    source = with_masks(old.grammar.gaps if old.hides_gaps else (), masked(old.grammar, text))
    # A mask may reach beyond the changed rows, and a change that tree-sitter is not told of would corrupt the tree.
    is_incremental = len(edits.splices) <= _MAX_EDITS and all(
        source.startswith(old.source[was : was + length], now) for was, now, length in kept
    )
    if not is_incremental:
        return parse(old.grammar, text)
    parsed = Parsed(old.grammar, text, source, tree_of(old.grammar, source, tree), is_incremental)
    parsed.starts, parsed.hides_gaps = starts, old.hides_gaps
    return parsed if old.hides_gaps else _past_gaps(parsed)


def _starts(source: bytes) -> Sequence[int]:
    return array("I", accumulate(map(len, source.splitlines(keepends=True)), initial=0))
