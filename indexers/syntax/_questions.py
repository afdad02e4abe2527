"""What runs in a worker: it holds trees by key, and answers questions about them in plain values."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from ...hashline._splice import LineMap
from ._definitions import symbols_of
from ._faults import grave_errors
from ._grammars import JSON, JSONC, Grammar
from ._masks import masked
from ._parsed import Parsed, parse, reparse
from ._symbol import Outline

T = TypeVar("T")

_FUNCTION = re.compile("function|method")


class Key(NamedTuple):
    tag: str
    grammar: Grammar


class TreeFacts(NamedTuple):
    size: int
    # Recovery from an error depends on which subtrees were reused, so a fresh parse might give another tree.
    depends_on_history: bool


_trees: dict[Key, Parsed] = {}


def make_tree(key: Key, text: bytes, change: tuple[Key, LineMap] | None, surplus: Sequence[Key]) -> TreeFacts:
    """`change` leads to the text from one whose tree is here."""
    for each in surplus:
        del _trees[each]
    parsed = _trees[key] = reparse(_trees[change[0]], text, change[1]) if change else parse(key.grammar, text)
    return TreeFacts(parsed.size, parsed.is_incremental and parsed.root.has_error)


def answer(question: Callable[..., T], keys: Sequence[Key], arguments: Sequence[object], drop: Sequence[Key]) -> T:
    """Calls `question` with the trees, and then the arguments."""
    trees = [_trees[key] for key in keys]
    for key in drop:
        del _trees[key]
    return question(*trees, *arguments)


def outline(parsed: Parsed) -> Outline:
    return Outline(symbols_of(parsed), grave_errors(parsed))


def has_error(parsed: Parsed) -> bool:
    return parsed.root.has_error


def is_lenient_json(text: bytes) -> bool:
    """Whether it has comments or trailing commas."""
    has_comments = any(row.lstrip().startswith((b"//", b"/*")) for row in text.splitlines())
    return has_comments or masked(JSONC, text) != masked(JSON, text)


def is_in_function_body(parsed: Parsed, first: int, last: int) -> bool:
    if (node := parsed.first_token(first - 1)) is None:
        return False
    while parent := node.parent:
        is_body = _FUNCTION.search(parent.type) and parent.child_by_field_name("body") == node
        if is_body and parsed.last_row(node) >= last - 1:
            # On the row that opens the body stands the end of the signature.
            opening = node.prev_sibling
            return opening is not None and opening.end_point[0] < first - 1
        node = parent
    return False
