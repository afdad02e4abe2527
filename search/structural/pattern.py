"""A pattern and its replacement as tokens, some of which are metavariables."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...base.errors import InvalidParams
from ...hashline.document import with_lf

_VARIABLE = r"\$\$\$(?:[A-Z_][A-Z0-9_]*)?|\$\$?[A-Z_][A-Z0-9_]*"
_PATTERN_TOKEN = re.compile(rf"(\s*)(?:({_VARIABLE})(?!\w)|(\w+|\S))")
_TEMPLATE_TOKEN = re.compile(rf"(\s*)(?:({_VARIABLE})|(\\\$|\w+|\S))")
OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")


class Token(NamedTuple):
    """A word, a sign or a metavariable, with the white space before it. A metavariable's `hole` is its place."""

    gap: str
    text: str
    hole: int | None = None

    @property
    def is_list(self) -> bool:
        return self.hole is not None and self.text.startswith("$$$")

    @property
    def name(self) -> str:
        """Empty for a metavariable that captures nothing."""
        name = self.text.lstrip("$")
        return "" if name.startswith("_") else name


class Pattern:
    """A pattern's tokens. ast-grep is given each metavariable under a name of its own, so that all have a place."""

    def __init__(self, text: str, field: str) -> None:
        self.text = with_lf(text).strip()
        found = _PATTERN_TOKEN.findall(self.text)
        self.tokens = [Token(gap, hole or word, at if hole else None) for at, (gap, hole, word) in enumerate(found)]
        plain = [token.text for token in self.tokens if token.hole is None]
        if not plain:
            raise InvalidParams(f"`{field}` needs some code beside its metavariables, as in `print($$$ARGS)`")
        # Any file with a match holds all of these. The longest comes first.
        self.words = sorted({word for word in plain if re.match(r"\w", word)} or {plain[0]}, key=lambda w: (-len(w), w))
        # For each list, the metavariables that follow it to the closing bracket.
        self.tails = {at: self._tail_of(at, field) for at, token in enumerate(self.tokens) if token.is_list}

    def spellings(self) -> Iterator[list[Token]]:
        """What ast-grep is asked for. It never backtracks, so a list takes in its tail, which is split off later."""
        taken = {index for at, tail in self.tails.items() for index in range(at + 1, at + 1 + 2 * len(tail))}
        tokens = [token for at, token in enumerate(self.tokens) if at not in taken]
        yield tokens
        # To ast-grep, `f(a, $$$)` needs the comma.
        for at, (comma, token, closer) in enumerate(zip(tokens, tokens[1:], tokens[2:], strict=False)):
            if comma.text == "," and token.is_list and closer.text in CLOSERS and not self.tails[token.hole or 0]:
                yield tokens[:at] + tokens[at + 2 :]

    def template(self, new: str) -> list[Token]:
        """The tokens of a replacement, whose metavariables point into this pattern."""
        holes = [token for token in self.tokens if token.hole is not None]
        holes_by_name: dict[str, list[Token]] = {}
        for hole in holes:
            holes_by_name.setdefault(hole.text.lstrip("$"), []).append(hole)
        tokens: list[Token] = []
        for gap, variable, word in _TEMPLATE_TOKEN.findall(with_lf(new).strip()):
            meant = holes_by_name.get(variable.lstrip("$"), [])
            if variable and (not meant or (len(meant) > 1 and not meant[0].name)):
                known = ", ".join(dict.fromkeys(each.text for each in holes)) or "none"
                problem = "several of those. Give each a name" if meant else f"no such metavariable (it has {known})"
                raise InvalidParams(f"`new` has {variable}, and `old` has {problem}. Write \\$ for a dollar sign")
            tokens.append(Token(gap, variable, meant[0].hole) if variable else Token(gap, word.replace("\\$", "$")))
        return tokens

    def _tail_of(self, at: int, field: str) -> list[int]:
        tokens, tail = self.tokens, list[int]()
        while [each.text for each in tokens[at + 1 : at + 2]] == [","] and self._is_single(at + 2):
            tail.append(at := at + 2)
        following = "".join(each.text for each in tokens[at + 1 : at + 2])
        if tail and following not in (*CLOSERS, ","):
            return []
        if (tail and following == ",") or self._is_single(at + 1):
            raise InvalidParams(
                f"in `{field}` a metavariable follows a `$$$` list, which would then end at its first item. "
                "That works only for the last items in brackets, as in `f($$$REST, $LAST)`"
            )
        return tail

    def _is_single(self, at: int) -> bool:
        """Whether a metavariable stands there as a whole item."""
        if at >= len(self.tokens) or self.tokens[at].hole is None or self.tokens[at].is_list:
            return False
        return "".join(each.text for each in self.tokens[at + 1 : at + 2]) in (*CLOSERS, ",", "")
