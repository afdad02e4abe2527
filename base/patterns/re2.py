"""RE2 over bytes.

This goes to the extension itself. The package's `re`-like wrapper doubles the cost of a match, and keeps
the last 128 expressions alive, each with megabytes of automaton.
"""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

_extension: Any = import_module("re2._re2")
_Anchor = _extension.RE2.Anchor
_MAX_MEMORY = 24 * 2**20

# Takes the text and where to start and stop. Gives the match's span, or (-1, -1), and then the named groups' spans.
# Anchors see the text on both sides of the range.
Searcher = Callable[[bytes, int, int], list[tuple[int, int]]]


class RegexError(Exception):
    """An expression that RE2 cannot compile."""


def searcher(source: str, *, within_lines: bool = False, groups: bool = False) -> Searcher:
    """With `groups`, those that have no name are captured too."""
    return partial(_compile(source, within_lines, groups).Match, _Anchor.UNANCHORED)


def group_numbers(source: str) -> dict[str, int]:
    """Each group's number, by that number and by its name."""
    compiled = _compile(source, groups=True)
    numbers = {str(number): number for number in range(compiled.NumberOfCapturingGroups() + 1)}
    return numbers | {name.decode(): number for name, number in compiled.NamedCapturingGroups()}


def greatest_match(source: str) -> bytes | None:
    """No match of the expression sorts after this. None if RE2 cannot tell."""
    known, _, greatest = _compile(source).PossibleMatchRange(8)
    return greatest if known else None


def whole_matcher(sources: Sequence[bytes]) -> Callable[[bytes], list[int]]:
    """Gives the positions of the expressions that match all of a text, in which each byte is a character."""
    options = _options()
    options.encoding = options.Encoding.LATIN1
    options.dot_nl = True
    expressions = _extension.Set(_Anchor.ANCHOR_BOTH, options)
    if any(expressions.Add(source) < 0 for source in sources) or not expressions.Compile():
        raise RegexError("pattern too large")
    return expressions.Match


def _compile(source: str, within_lines: bool = False, groups: bool = False) -> Any:
    options = _options()
    options.never_capture = not groups
    options.never_nl = within_lines
    compiled = _extension.RE2(source.encode(), options)
    if not compiled.ok():
        raise RegexError(compiled.error().decode(errors="replace"))
    return compiled


def _options() -> Any:
    options = _extension.RE2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = _MAX_MEMORY
    return options
