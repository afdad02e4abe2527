"""Brackets for rewritten code that would fall apart in its new place, as `a + b` does before `* 2`.

No table of operators is needed: the new text is parsed, and each piece must still be one node.
"""

import re
from collections.abc import Callable, Sequence

from attrs import define

from ...hashline.spans import TextSpan

# They enclose a piece within a replacement. No text that is parsed holds a surrogate.
PIECE_START, PIECE_END = "\ud800", "\ud801"
_MARKS = re.compile(f"([{PIECE_START}{PIECE_END}])")
# An expression in brackets. Elixir's grammar calls it a block.
_BRACKETED_KINDS = re.compile("paren|tuple|^block$")

# For each place in a text: the kind of the node that is exactly there, or "" if there is no sound one.
KindsAt = Callable[[str, Sequence[tuple[int, int]]], Sequence[str]]


@define(eq=False)
class _Piece:
    """Code that is meant as one node, and its place in the text that was last put together."""

    parent: "_Piece | None"
    has_brackets: bool = False
    start: int = 0
    end: int = 0


def with_brackets(text: str, replacements: Sequence[TextSpan], kinds_at: KindsAt) -> list[TextSpan]:
    """The replacements without their marks."""
    parts = [_parts_of(span.text) for span in replacements]
    pieces = {part for each in parts for part in each if isinstance(part, _Piece)}

    def kinds_of(asked: set[_Piece]) -> dict[_Piece, str]:
        whole = _assembled(text, replacements, parts)[0]
        return dict(zip(asked, kinds_at(whole, [(each.start, each.end) for each in asked]), strict=True))

    # Brackets may be judged useless only because of a syntax error beside them, which others then mend.
    while _add_brackets({piece for piece in pieces if not piece.has_brackets}, kinds_of):
        pass
    return _assembled(text, replacements, parts)[1]


def _add_brackets(untried: set[_Piece], kinds_of: Callable[[set[_Piece]], dict[_Piece, str]]) -> bool:
    """Inner pieces go first, since their brackets may mend the outer ones. Says whether another pass may add more."""
    helped: set[bool] = set()
    while untried and (broken := {piece for piece, kind in kinds_of(untried).items() if not kind}):
        innermost = broken - {piece.parent for piece in broken}
        untried -= innermost
        for piece in innermost:
            piece.has_brackets = True
        # Within a string or a name, and around a statement, brackets would mean something else.
        for piece, kind in kinds_of(innermost).items():
            piece.has_brackets = _BRACKETED_KINDS.search(kind) is not None
            helped.add(piece.has_brackets)
    return helped == {True, False}


def _parts_of(marked: str) -> list[str | _Piece]:
    """A piece comes twice: where it starts, and where it ends."""
    parts: list[str | _Piece] = []
    piece: _Piece | None = None
    for part in _MARKS.split(marked):
        if part == PIECE_START:
            parts.append(piece := _Piece(piece))
        elif part == PIECE_END and piece:
            parts.append(piece)
            piece = piece.parent
        else:
            parts.append(part)
    return parts


def _assembled(
    text: str, replacements: Sequence[TextSpan], parts: Sequence[Sequence[str | _Piece]]
) -> tuple[str, list[TextSpan]]:
    """The whole new text, and the replacements that make it. Each piece is told its place."""
    whole: list[str] = []
    spans: list[TextSpan] = []
    started: set[_Piece] = set()
    position = length = 0
    for span, own in zip(replacements, parts, strict=True):
        length += span.start - position
        new: list[str] = []
        for part in own:
            if isinstance(part, str):
                new.append(part)
            elif part in started:
                new.append(")" if part.has_brackets else "")
                part.end = length + len(new[-1])
            else:
                started.add(part)
                new.append("(" if part.has_brackets else "")
                part.start = length
            length += len(new[-1])
        spans.append(span._replace(text="".join(new)))
        whole += text[position : span.start], spans[-1].text
        position = span.end
    return "".join([*whole, text[position:]]), spans
