"""Where `old` stands in a text, and what `new` makes of each place."""

import re
from collections.abc import Iterator

from ..base.errors import InvalidParams
from ..base.patterns.re2 import group_numbers, searcher
from ..base.patterns.unicode import Composed, is_tail
from ..hashline.document import Document, with_lf
from ..hashline.spans import TextSpan
from .query.query import check_patterns, compile_query, spelled_for_matching
from .query.regex_syntax import ascii_source
from .query.unicode_regex import Spans, UnicodeRegex

_PIECE = re.compile(
    r"\\g<(?P<named>\w+)>|\\(?P<numbered>\d{1,2})|\$(?P<dollar>\d{1,2}|\{\w+\}|<\w+>|&)|\\(?P<escape>[nt\\$])"
)
_ESCAPES = {"n": "\n", "t": "\t"}
# Longer than this, a literal is looked up in the index by its start alone.
_MAX_LOOKUP_CHARACTERS = 1000


class LiteralSubstitution:
    """Puts one text in place of another. `lookup_pattern` is the literal by which the index finds the files."""

    unexpanded = ()

    def __init__(self, old: str, new: str) -> None:
        (self._old,), self._as_stored = spelled_for_matching([with_lf(old)], regex=False)
        self._new = new
        cut = _MAX_LOOKUP_CHARACTERS
        while cut > 1 and is_tail(self._old[cut : cut + 1]):
            cut -= 1
        self.lookup_pattern = self._old[:cut]
        check_patterns([self.lookup_pattern], "old", within_lines=False)

    def spans(self, document: Document, *, overlapping: bool) -> Iterator[TextSpan]:
        text, start = Composed(document.normalised, as_stored=self._as_stored), 0
        while (start := text.text.find(self._old, start)) >= 0:
            end = start + len(self._old)
            is_whole = not text.units or not (text.splits(start) or text.splits(end))
            if is_whole:
                yield TextSpan(text.original(start), text.original(end), self._new)
            start = end if is_whole and not overlapping else start + 1


class RegexSubstitution:
    """Puts a template in place of a regex's matches. The index finds the files by `lookup_pattern`."""

    def __init__(self, old: str, new: str) -> None:
        old = with_lf(old)
        check_patterns([old], "old", within_lines=False)
        try:
            # For its errors alone, so that a regex is judged and explained as in grep.
            compile_query([old], "old", regex=True, case="sensitive", word=False, within_lines=False)
        except InvalidParams as error:
            raise InvalidParams(str(error).replace("use mode `literal`", "leave out `regex`")) from None
        self.lookup_pattern = old
        (source,), as_stored = spelled_for_matching([f"(?m){old}"], regex=True)
        self._groups = group_numbers(source)
        self._search_ascii = searcher(ascii_source(source), groups=True)
        self._unicode = UnicodeRegex(source, as_stored=as_stored, groups=True)
        # What looks like a reference to a group, and is written as it stands.
        self.unexpanded: list[str] = []
        self._template = list(self._pieces(new))

    def spans(self, document: Document, *, overlapping: bool) -> Iterator[TextSpan]:
        text = document.normalised
        # After the final newline there is no line for an empty match to lie in.
        previous_end, last_place = -1, len(text) - document.has_final_newline
        for spans in self._ascii_matches(document.utf8) if text.isascii() else self._unicode.matches(text):
            start, end = spans[0]
            if start == end and (start == previous_end or start > last_place):
                continue
            previous_end = end
            parts = (part if isinstance(part, str) else text[slice(*spans[part])] for part in self._template)
            yield TextSpan(start, end, "".join(parts))

    def _ascii_matches(self, data: bytes) -> Iterator[Spans]:
        position = 0
        while position <= len(data):
            spans = self._search_ascii(data, position, len(data))
            start, end = spans[0]
            if start < 0:
                return
            yield spans
            position = end + (start == end)

    def _pieces(self, new: str) -> Iterator[str | int]:
        """Text as it stands, and the numbers of groups."""
        groups = self._groups
        position = 0
        for found in _PIECE.finditer(new):
            yield new[position : found.start()]
            position = found.end()
            if found["escape"]:
                yield _ESCAPES.get(found["escape"], found["escape"])
            elif found["dollar"]:
                name = found["dollar"].strip("{}")
                if name not in groups:
                    self.unexpanded.append(found[0])
                yield groups.get(name, found[0])
            else:
                name = found["named"] or found["numbered"]
                if name not in groups:
                    raise InvalidParams(
                        f"`new` has {found[0]}, and `old` has no such group. Write \\\\ for a backslash"
                    )
                yield groups[name]
        yield new[position:]


Substitution = LiteralSubstitution | RegexSubstitution
