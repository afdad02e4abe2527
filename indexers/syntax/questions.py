"""What runs in a worker: it holds trees by key, and answers questions about them in plain values."""

import re
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...base.errors import Refusal
from ...base.system.workers.worker_call import free_after_reply, restart_clock
from ..languages.formats.sections import ScannedSection
from ..languages.grammars import Grammar, function_called
from ..languages.masks import masked
from ..symbols.definitions import symbols_and_macro_lines
from ..symbols.symbol import Outline
from .faults import structural_errors
from .parsed import Parsed, RowSplices, Unparsed, comment_around, parse, reparse
from .tree_sitter import BadGrammar

_FUNCTION = re.compile("function|method")


class TreeKey(NamedTuple):
    """Names a tree: the tag of its text, and its grammar."""

    tag: str
    grammar: Grammar


class TreeFacts(NamedTuple):
    """What the server knows of a tree that a worker holds."""

    size: int
    # Recovery from an error depends on which subtrees were reused, so a fresh parse might give another tree.
    depends_on_history: bool


class WorkerAnswer(NamedTuple):
    """A worker's reply to a question.

    `made` describes the new tree, if one was made and kept. `seconds` are processor time.
    """

    made: TreeFacts | None
    result: Any
    refusal: Refusal | Unparsed | None
    seconds: float


_trees: dict[TreeKey, Parsed] = {}


def answer(
    question: Callable[..., object],
    keys: Sequence[TreeKey],
    arguments: Sequence[object],
    source: bytes | tuple[TreeKey, RowSplices] | None,
    keep: bool,
    surplus: Sequence[TreeKey],
) -> WorkerAnswer | None:
    """Calls `question` with the trees, and then the arguments.

    The last tree is first made from `source`, which is its text or the edits to another. None if that does not fit.
    """
    started = time.thread_time()
    free_after_reply([_trees.pop(key) for key in surplus])
    made = result = refusal = None
    try:
        last = _tree_from(keys[-1], source)
        if last is None:
            return None
        if source is not None:
            restart_clock()
            free_after_reply(last)
            if keep:
                _trees[keys[-1]] = last
                made = TreeFacts(last.size, last.is_incremental and last.root.has_error)
        result = question(*(_trees[key] for key in keys[:-1]), last, *arguments)
    except (Refusal, Unparsed) as error:
        refusal = error.with_traceback(None)
    except BadGrammar as error:
        refusal = Unparsed(str(error))
    return WorkerAnswer(made, result, refusal, time.thread_time() - started)


def _tree_from(key: TreeKey, source: bytes | tuple[TreeKey, RowSplices] | None) -> Parsed | None:
    if source is None:
        return _trees[key]
    return parse(key.grammar, source) if isinstance(source, bytes) else reparse(_trees[source[0]], source[1])


def outline(parsed: Parsed) -> Outline:
    symbols, macro_lines = symbols_and_macro_lines(parsed)
    return Outline(symbols, structural_errors(parsed), macro_lines)


def has_error(parsed: Parsed) -> bool:
    return parsed.root.has_error


def judged(grammar: Grammar, text: bytes) -> list[tuple[int, str]] | None:
    assert grammar.judge
    return function_called(grammar.judge.function)(masked(grammar, text))


def scanned(grammar: Grammar, text: bytes) -> list[ScannedSection]:
    return function_called(grammar.scanner)(text.decode(errors="replace").split("\n"))


def is_lenient(grammar: Grammar, text: bytes) -> bool:
    return function_called(grammar.is_lenient)(text)


def are_in_comments(parsed: Parsed, places: Sequence[tuple[int, int]]) -> list[bool]:
    """Each place is a line, and a byte within it."""
    return [comment_around(parsed.token_at(parsed.starts[line - 1] + byte)) is not None for line, byte in places]


def is_in_function_body(parsed: Parsed, first: int, last: int) -> bool:
    node = parsed.first_token(first - 1)
    if node is None:
        return False
    while parent := node.parent:
        is_body = _FUNCTION.search(parent.type) and parent.child_by_field_name("body") == node
        if is_body and parsed.last_row(node) >= last - 1:
            # On the row that opens the body stands the end of the signature.
            opening = node.prev_sibling
            return opening is not None and opening.end_point[0] < first - 1
        node = parent
    return False
