"""The matcher, which decides. Worker processes import this."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from ...base.patterns.re2 import Searcher, searcher
from ...base.patterns.unicode import clusters_source, has_clusters
from .regex_syntax import ascii_source
from .unicode_regex import UnicodeRegex, has_shorthands, loose_source

_MAX_RANGES = 20
# RE2 cannot be interrupted, and at its slowest takes a second or two for this much.
_LONG_BYTES = 2**19
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]|(?<!\\)\\(?:[pP23]|x[89a-fA-F]|x\{0*(?:[89a-fA-F]\w|[1-9a-fA-F]\w\w))")

# Where each line starts and ends.
LineBounds = Iterator[tuple[int, int]]


class Expression(NamedTuple):
    """What a `Matcher` looks for, in a form that can be sent to a worker."""

    source: str
    # A match must not touch a letter, a digit or an underscore on either side.
    word: bool = False
    # Lines that match this are left out.
    unless: str | None = None
    # A cheaper regex that every matching line matches too.
    coarse_source: str | None = None
    within_lines: bool = True
    # If the source is one ASCII literal: that, and whether case is ignored, in which case it is in lower case.
    literal: tuple[bytes, bool] | None = None
    # The text is matched as it is stored. Otherwise it is matched as composed, which the source is already.
    as_stored: bool = False


class Matcher:
    """Finds an expression in texts that are valid UTF-8 with LF line ends. Nothing is compiled until it is needed.

    RE2 alone decides about ASCII. In other text a looser regex finds the lines that are worth a closer look.
    """

    def __init__(self, expression: Expression) -> None:
        self.expression = expression
        self._confirms = bool(expression.word or expression.unless or expression.coarse_source)
        # Makes a call in a process that can be ended, for a text so long that it may have to be.
        self.call_elsewhere: Callable[..., Any] | None = None

    def compile(self) -> None:
        """Raises `RegexError` now, rather than in the middle of a search."""
        _ = self._search, self._first_search, self.expression.word and self._ascii_word

    def lines(self, text: bytes, position: int, end: int, is_ascii: bool = False) -> LineBounds:
        """Where each matching line starts and ends, without its line end. The range holds whole lines.

        `is_ascii` saves a look at a text that is known to be.
        """
        if end - position > _LONG_BYTES and self.call_elsewhere:
            spans: list[tuple[int, int]] = self.call_elsewhere(_all_lines, self.expression, text[position:end])
            return ((position + start, position + stop) for start, stop in spans)
        return self._lines(text, position, end, is_ascii)

    def _lines(self, text: bytes, position: int, end: int, is_ascii: bool) -> LineBounds:
        if position >= end:
            return
        last = end - 1 if text[end - 1] == 10 else end
        loose = None if is_ascii else self._loose_for(text[position:end])
        search, confirms = loose or self._first_search, loose or self._confirms
        while position <= last:
            found = search(text, position, last)[0][0]
            if found < 0:
                return
            start = text.rfind(b"\n", position, found) + 1 or position
            stop = text.find(b"\n", found, last)
            position = (last if stop < 0 else stop) + 1
            if not confirms or self._confirm(text[start : position - 1]):
                yield start, position - 1

    def occurs_in(self, text: bytes) -> bool:
        """For a match that may span lines."""
        if len(text) > _LONG_BYTES and self.call_elsewhere:
            return self.call_elsewhere(Matcher.occurs_in, Matcher(self.expression), text)
        start, end = self._search(text, 0, len(text))[0]
        if start >= 0 and self.expression.word:
            start, end = self._word_span(text, 0)
        if start >= 0 and text[max(0, start - 1) : end + 1].isascii():
            return True
        loose = self._loose_for(text)
        if text.isascii() or (loose or self._search)(text, 0, len(text))[0][0] < 0:
            return False
        return any(self._unicode.matches(text.decode())) if self._needs_unicode(text) else start >= 0

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Every match in a whole text, in characters."""
        if len(text) > _LONG_BYTES and self.call_elsewhere:
            return self.call_elsewhere(Matcher.spans, Matcher(self.expression), text)
        if not text.isascii():
            return [spans[0] for spans in self._unicode.matches(text)]
        data, position, found = text.encode(), 0, list[tuple[int, int]]()
        while position <= len(data):
            span = (
                self._word_span(data, position) if self.expression.word else self._search(data, position, len(data))[0]
            )
            if span[0] < 0:
                break
            found.append(span)
            position = span[1] + (span[0] == span[1])
        return found

    @cached_property
    def looks_beyond_ascii(self) -> bool:
        """Whether it names a character that is not ASCII."""
        return bool(_BEYOND_ASCII.search(self.expression.source))

    def may_miss_in(self, text: bytes) -> bool:
        """Whether the answer may depend on the bytes that this text shows as U+FFFD."""
        if self.looks_beyond_ascii or not self._has_shorthands:
            return self.looks_beyond_ascii
        lines = b"\n".join(line for line in text.split(b"\n") if "\ufffd".encode() in line)
        return self._loose_search(lines, 0, len(lines))[0][0] >= 0

    def ranges(self, line: bytes) -> list[tuple[int, int]]:
        """The first few matches in a matching line, in characters."""
        if len(line) > _LONG_BYTES and self.call_elsewhere:
            return self.call_elsewhere(Matcher.ranges, Matcher(self.expression), line)
        is_ascii, word = line.isascii(), self.expression.word
        ranges: list[tuple[int, int]] = []
        if is_ascii and self.expression.literal and not word:
            literal, ignore_case = self.expression.literal
            line, end = line.lower() if ignore_case else line, 0
            while (start := line.find(literal, end)) >= 0 and len(ranges) < _MAX_RANGES:
                end = start + len(literal)
                ranges.append((start, end))
            return ranges
        if not is_ascii and self._needs_unicode(line):
            found = [spans[0] for spans in islice(self._unicode.matches(line.decode()), _MAX_RANGES)]
            return found[:1] + [(start, end) for start, end in found[1:] if start < end]
        position, length = 0, len(line)
        while position <= length and len(ranges) < _MAX_RANGES:
            start, end = self._word_span(line, position) if word else self._search(line, position, length)[0]
            if start < 0 or (start == end and ranges):
                break
            ranges.append((start, end))
            position = end + (start == end)
        return ranges if is_ascii else [(_characters(line[:start]), _characters(line[:end])) for start, end in ranges]

    def _confirm(self, line: bytes) -> bool:
        if not line.isascii() and self._needs_unicode(line):
            matches = any(self._unicode.matches(line.decode()))
        elif self.expression.word:
            matches = self._word_span(line, 0)[0] >= 0
        else:
            matches = self._search(line, 0, len(line))[0][0] >= 0
        return matches and not (self._unless and any(self._unless.lines(line, 0, len(line))))

    def _loose_for(self, text: bytes) -> Searcher | None:
        """None where the expression's own source finds every line that may match."""
        if text.isascii():
            return None
        if has_clusters(text):
            return self._loose_or_cluster_search
        return self._loose_search if self._has_shorthands else None

    def _needs_unicode(self, text: bytes) -> bool:
        """For text that is not ASCII."""
        return self._has_shorthands or self.expression.word or has_clusters(text)

    def _word_span(self, text: bytes, position: int) -> tuple[int, int]:
        # The last character of the match before may be this one's border.
        if position and not text[position - 1 : position].isalnum():
            return self._later_word(text, position - 1, len(text))[1]
        return self._ascii_word(text, position, len(text))[1]

    @cached_property
    def _has_shorthands(self) -> bool:
        return has_shorthands(self.expression.source)

    @cached_property
    def _unicode(self) -> UnicodeRegex:
        return UnicodeRegex(self.expression.source, as_stored=self.expression.as_stored, word=self.expression.word)

    @cached_property
    def _loose_search(self) -> Searcher:
        return self._compiled(loose_source(self.expression.coarse_source or self.expression.source))

    @cached_property
    def _loose_or_cluster_search(self) -> Searcher:
        return self._compiled(
            f"(?:{loose_source(self.expression.coarse_source or self.expression.source)})|{clusters_source()}"
        )

    @cached_property
    def _search(self) -> Searcher:
        return self._compiled(self.expression.source)

    @cached_property
    def _first_search(self) -> Searcher:
        return self._compiled(self.expression.coarse_source) if self.expression.coarse_source else self._search

    @cached_property
    def _unless(self) -> "Matcher | None":
        own = self.expression
        return Matcher(Expression(own.unless, own.word, as_stored=own.as_stored)) if own.unless else None

    @cached_property
    def _ascii_word(self) -> Searcher:
        return self._compiled(rf"(?:^|\W)(?P<word>{self.expression.source})(?:\W|$)")

    @cached_property
    def _later_word(self) -> Searcher:
        return self._compiled(rf"\W(?P<word>{self.expression.source})(?:\W|$)")

    def _compiled(self, source: str) -> Searcher:
        return searcher(ascii_source(source), within_lines=self.expression.within_lines)


def _all_lines(expression: Expression, text: bytes) -> list[tuple[int, int]]:
    return list(Matcher(expression).lines(text, 0, len(text)))


def _characters(text: bytes) -> int:
    return len(text.decode(errors="surrogateescape"))
