"""Quotes, comments and brackets that are left open: mistakes in every dialect of a language."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate

_BRACKET = re.compile(r"[(){}\[\]]")
_OPENERS = {")": "(", "]": "[", "}": "{"}
_IN_A_LINE = re.compile(r"[^\n]+")


class Code:
    """A text with its comments blanked and its literals filled with `_`, each in its place.

    `tokens` matches a `comment`, a `literal`, or the `opener` of one that has no end.
    """

    def __init__(self, written: str, tokens: re.Pattern[str]) -> None:
        self.written = written
        self._starts = [0, *accumulate(len(line) + 1 for line in written.split("\n"))]
        self._unclosed: list[tuple[int, str]] = []
        self.literals: list[re.Match[str]] = []
        self.text = tokens.sub(self._hidden, written)

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def column_of(self, offset: int) -> int:
        return offset - self._starts[self.line_of(offset) - 1]

    def faults(self) -> list[tuple[int, str]]:
        """After an open quote the brackets mean nothing."""
        return self._unclosed or self._unmatched()

    def slips(self, patterns: Mapping[str, re.Pattern[str]]) -> list[tuple[int, str]]:
        """Each pattern's message, wherever it matches. Its group `at` gives the line."""
        found = ((each, message) for message, pattern in patterns.items() for each in pattern.finditer(self.text))
        return sorted((self.line_of(each.start("at")), message) for each, message in found)

    def _hidden(self, found: re.Match[str]) -> str:
        if found["opener"]:
            self._unclosed.append((self.line_of(found.start()), f"`{found[0]}` is never closed"))
        elif found["literal"]:
            self.literals.append(found)
        fill = " " if found["comment"] else "_"
        return _IN_A_LINE.sub(lambda part: fill * len(part[0]), found[0])

    def _unmatched(self) -> list[tuple[int, str]]:
        unclosed: dict[str, list[int]] = {opener: [] for opener in _OPENERS.values()}
        faults: list[tuple[int, str]] = []
        for found in _BRACKET.finditer(self.text):
            if found[0] in unclosed:
                unclosed[found[0]].append(found.start())
            elif stack := unclosed[_OPENERS[found[0]]]:
                stack.pop()
            else:
                faults.append((self.line_of(found.start()), f"`{found[0]}` closes nothing"))
        faults += ((self.line_of(at), f"`{each}` is never closed") for each, stack in unclosed.items() for at in stack)
        return sorted(faults)
