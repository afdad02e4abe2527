"""Rewriting matches. Where the pattern and its replacement agree, the code keeps its own layout and comments."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from ...hashline.spans import TextSpan
from .brackets import PIECE_END, PIECE_START
from .pattern import CLOSERS, OPENERS, Token

Span = tuple[int, int]

_WORD_OR_SIGN = re.compile(r"\w+|\S")
# To ast-grep, `import a` matches `import a, b`.
_MORE_ITEMS = re.compile(r"\s*,\s*\S")
# What follows these two tokens goes on with a name, and takes no brackets.
_BEFORE_MEMBER = re.compile(r"[^.]+\.|::")
_INDENT = re.compile(r"[ \t]*")
# Stands for a line end within a string, after which nothing may be indented. No text holds one.
_FIXED_LINE_END = "\0"


class Capture(NamedTuple):
    """The code that a metavariable stands for."""

    start: int
    end: int
    needs_brackets: bool = False
    # Whether it may be an expression of several parts, which an operator beside it could pull apart.
    is_compound: bool = False


class Match(NamedTuple):
    """One match, with its captures by hole and the comments within it."""

    start: int
    end: int
    captures: Mapping[int, Capture]
    comments: Sequence[Span]


class _Gap(NamedTuple):
    """What the code has before one of the pattern's tokens, and which token comes before that."""

    text: str
    # Without comments and white space: what ast-grep passes over, such as a last comma or `async`.
    extra: str
    has_comment: bool
    previous: int | None


class Rewriter:
    """Turns one text's matches into replacements. Those within a capture are rewritten as a part of it."""

    def __init__(
        self, text: str, old: Sequence[Token], new: Sequence[Token], matches: Sequence[Match], strings: Sequence[Span]
    ) -> None:
        for start, end in strings:
            text = text[:start] + text[start:end].replace("\n", _FIXED_LINE_END) + text[end:]
        self._text, self._old, self._new = text, old, new
        self._matches = sorted(matches, key=lambda match: (match.start, -match.end))
        self._starts = [match.start for match in self._matches]
        keys = ([each.text if each.hole is None else "" for each in side] for side in (old, new))
        blocks = SequenceMatcher(None, *keys, autojunk=False).get_matching_blocks()
        # For each token of the replacement that the pattern has too: its place there.
        self._kept = {at + step: old_at + step for old_at, at, size in blocks for step in range(size)}
        self._old_depths, self._new_depths = _depths(old), _depths(new)
        outermost = [token for token, depth in zip(new, self._new_depths, strict=False) if not depth]
        self._is_one_piece = not any(each.is_list or each.text in (",", ";") or "\n" in each.gap for each in outermost)
        self.rewritten: set[Span] = set()
        self.left: set[int] = set()

    def replacements(self) -> list[TextSpan]:
        """With marks around the pieces that may need brackets."""
        spans = self._within(0, len(self._text), None)
        return [span._replace(text=span.text.replace(_FIXED_LINE_END, "\n")) for span in spans]

    def _within(self, start: int, end: int, outer: Match | None) -> Iterator[TextSpan]:
        index = bisect_left(self._starts, start)
        while index < len(self._matches) and (match := self._matches[index]).start < end:
            index += 1
            if match.start < start or match.end > end or (outer and match[:2] == outer[:2]):
                continue
            if (text := self._rewrite(match)) is None:
                self.left.add(match.start)
            else:
                self.rewritten.add((match.start, match.end))
                yield TextSpan(match.start, match.end, text)
                start = match.end

    def _rewrite(self, match: Match) -> str | None:
        """None if a comment or a keyword would be lost, or if the code goes on with items that the pattern lacks."""
        gaps, ending = self._gaps(match)
        if (first := min(gaps, default=None)) is None or _MORE_ITEMS.match(ending):
            return None
        if not self._new:
            return "" if ending.strip() in ("", ";") else None
        tokens, indent = self._without_empty_lists(match), self._indent_at(match.start)
        chosen: list[str] = []
        for position, (at, token) in enumerate(tokens):
            own = self._own_gap(gaps, at, tokens[position - 1][0]) if position and self._kept.get(at) != first else None
            chosen.append(token.gap.replace("\n", f"\n{indent}") if own is None else own)
        lead = gaps.pop(first).text
        if any(gap.has_comment or gap.extra.strip(",;") for gap in gaps.values()):
            return None
        pieces = [lead]
        for position, ((at, token), gap) in enumerate(zip(tokens, chosen, strict=True)):
            new_indent = gap.rpartition("\n")[2] if "\n" in gap else None if position else indent
            pieces += gap if position else "", token.text if token.hole is None else self._filled(match, at, new_indent)
        text = "".join(pieces)
        if self._is_one_piece and not (lead or ending):
            return _as_piece(text)
        return text + (ending.removeprefix(";") if text.endswith(";") else ending)

    def _gaps(self, match: Match) -> tuple[dict[int, _Gap], str]:
        """By each of the pattern's tokens that the code has; and what follows the last."""
        bare = self._text[match.start : match.end]
        for start, end in match.comments:
            bare = bare[: start - match.start] + " " * (end - start) + bare[end - match.start :]
        gaps: dict[int, _Gap] = {}
        position, previous = 0, None
        for at, token in enumerate(self._old):
            limit = min((each.start for hole, each in match.captures.items() if hole >= at), default=match.end)
            if token.hole is None:
                found = _WORD_OR_SIGN.finditer(bare, position, limit - match.start)
                place = next((each.span() for each in found if each[0] == token.text), None)
            else:
                capture = match.captures.get(at)
                place = capture and (capture.start - match.start, capture.end - match.start)
            if place:
                text, blanked = self._text[match.start + position : match.start + place[0]], bare[position : place[0]]
                gaps[at] = _Gap(text, "".join(blanked.split()), text != blanked, previous)
                position, previous = place[1], at
        return gaps, self._text[match.start + position : match.end]

    def _own_gap(self, gaps: dict[int, _Gap], at: int, before: int) -> str | None:
        """The code's own text before this token of the replacement, if that is right there. It is then used up."""
        old_at = self._kept.get(at, -1)
        if (gap := gaps.get(old_at)) is None or (self._old_depths[old_at] and not self._new_depths[at]):
            return None
        token = self._new[at]
        is_same = self._kept.get(before) == gap.previous and token.gap == self._old[old_at].gap
        if gap.extra == ",":
            # A last comma would make a tuple of `(a)`.
            is_call = token.text in CLOSERS and _follows_a_name(self._new, at) == _follows_a_name(self._old, old_at)
            if not is_call or self._new[before].text in (",", *OPENERS):
                return None
        if is_same or (gap.has_comment and self._new_depths[at] and gap.extra in ("", ",")):
            return gaps.pop(old_at).text
        return None

    def _without_empty_lists(self, match: Match) -> list[tuple[int, Token]]:
        """Each takes one of the commas beside it along."""
        tokens = list(enumerate(self._new))
        for position in reversed(range(len(tokens))):
            token = tokens[position][1] if position < len(tokens) else None
            if token is None or token.hole is None or token.hole in match.captures:
                continue
            del tokens[position]
            if [each.text for _, each in tokens[position : position + 1]] == [","]:
                del tokens[position]
                tokens[position : position + 1] = [
                    (at, each._replace(gap=token.gap)) for at, each in tokens[position : position + 1]
                ]
            elif position and tokens[position - 1][1].text == ",":
                del tokens[position - 1]
        return tokens

    def _filled(self, match: Match, at: int, new_indent: str | None) -> str:
        start, end, needs_brackets, is_compound = match.captures[self._new[at].hole or 0]
        pieces, position = list[str](), start
        for span in self._within(start, end, match):
            pieces += self._text[position : span.start], span.text
            position = span.end
        text = "".join([*pieces, self._text[position:end]])
        if new_indent is not None and not new_indent.strip():
            text = re.sub(rf"\n{self._indent_at(start)}(?=[^\n])", f"\n{new_indent}", text)
        around = [each.text for each in self._new[max(at - 1, 0) : at + 2 : 2]]
        if needs_brackets and around != ["(", ")"]:
            return f"({text})"
        is_member = _BEFORE_MEMBER.fullmatch("".join(each.text for each in self._new[max(at - 2, 0) : at]))
        return _as_piece(text) if is_compound and not is_member else text

    def _indent_at(self, offset: int) -> str:
        return next(_INDENT.finditer(self._text, self._text.rfind("\n", 0, offset) + 1))[0]


def _as_piece(code: str) -> str:
    return code if not code or code.endswith(";") else f"{PIECE_START}{code}{PIECE_END}"


def _depths(tokens: Sequence[Token]) -> list[int]:
    """How many brackets are open before each."""
    return [0, *accumulate((each.text in OPENERS) - (each.text in CLOSERS) for each in tokens)]


def _follows_a_name(tokens: Sequence[Token], closer: int) -> bool:
    """Whether the bracket that this one closes is that of a call or an index."""
    depths = _depths(tokens)
    opener = next((at for at in reversed(range(closer)) if depths[at] < depths[closer]), 0)
    return opener > 0 and not tokens[opener].gap and bool(re.search(r"[\w)\]>!$]\Z", tokens[opener - 1].text))
