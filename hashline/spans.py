"""Edits within lines, expressed as whole-line splices so that they take the same road as hunks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .document import Document, split_lines, with_lf
from .splice import LineMap, Splice, splices_between

_FEW_LINES = 2


class TextSpan(NamedTuple):
    """A replacement within a text. The offsets count code points of `Document.normalised`."""

    start: int
    end: int
    text: str


def replace_spans(document: Document, spans: Sequence[TextSpan]) -> tuple[Document, list[Splice]]:
    """`spans` are sorted and do not overlap."""
    source = document.normalised
    splices: list[Splice] = []
    final_newline = None
    line = counted = index = 0
    while index < len(spans):
        start = position = source.rfind("\n", 0, spans[index].start) + 1
        end = -1
        pieces: list[str] = []
        # Spans that share a line become one splice.
        while index < len(spans) and (end < 0 or spans[index].start <= end):
            span = spans[index]
            pieces += source[position : span.start], with_lf(span.text)
            position = span.end
            if position > end:
                newline = source.find("\n", position)
                end = newline if newline >= 0 else len(source)
            index += 1
        replacement = "".join(pieces) + source[position : end + 1]
        if end == len(source):
            final_newline = not replacement or replacement.endswith("\n")
        line += source.count("\n", counted, start)
        counted = start
        splice = _trimmed(line, split_lines(source[start : end + 1]), split_lines(replacement))
        if splice.removed or splice.lines:
            splices += _without_kept_lines(document.lines, splice) if splice.removed > _FEW_LINES else [splice]
    return document.spliced(splices, final_newline), splices


def _trimmed(start: int, old: list[str], new: list[str]) -> Splice:
    shorter = min(len(old), len(new))
    tail = next((i for i in range(shorter) if old[-1 - i] != new[-1 - i]), shorter)
    head = next((i for i in range(shorter - tail) if old[i] != new[i]), shorter - tail)
    return Splice(start + head, len(old) - head - tail, new[head : len(new) - tail])


def _without_kept_lines(lines: Sequence[str], splice: Splice) -> Iterator[Splice]:
    """A long match often puts most of its lines back. A run counts as kept only if a line of it has no look-alike."""
    old, new = lines[splice.start : splice.start + splice.removed], splice.lines
    in_old, in_new = Counter(old), Counter(new)
    old_at = new_at = 0
    for old_start, new_start, length in LineMap.of(splices_between(old, new)).kept(len(old)):
        if any(line.strip() and in_old[line] == in_new[line] == 1 for line in old[old_start : old_start + length]):
            yield Splice(splice.start + old_at, old_start - old_at, new[new_at:new_start])
            old_at, new_at = old_start + length, new_start + length
    yield Splice(splice.start + old_at, len(old) - old_at, new[new_at:])
