"""Running the matcher over one file."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...base.kernel.blocks import Sieve
from ...base.kernel.stamps import SIZE_MASK, stamp_of
from ...base.system.files import read_at
from ...indexers.content.text import (
    OPEN_FLAGS,
    Candidate,
    LineRun,
    Skip,
    has_undecodable_bytes,
    line_runs,
    read_all,
    searchable,
    skip_for,
    why_not_text,
)
from ..query.matcher import Matcher

# A search can be cancelled between slices.
SLICE_BYTES = 2**17


class ScannedText(NamedTuple):
    """A file's text, ready for the matcher.

    `spans` take in every line that may match. `is_ascii` is set only if the index knew it.
    """

    data: bytes
    codec: str
    utf8: bytes
    spans: Sequence[LineRun]
    is_ascii: bool = False

    def may_hide(self, matcher: Matcher) -> bool:
        """Whether it has undecodable bytes that could make a difference."""
        return has_undecodable_bytes(self.data, self.codec, self.utf8) and matcher.may_miss_in(self.utf8)


def text_of(path: str, data: bytes, codec: str, sieve: Sieve) -> ScannedText | Skip:
    utf8 = searchable(data, codec)
    return why_not_text(path, data) if utf8 is None else ScannedText(data, codec, utf8, line_runs(sieve.spans_in(utf8)))


def load(root: str, candidate: Candidate, codec: str, sieve: Sieve) -> ScannedText | Skip | None:
    """None if the file is gone."""
    path, stamp, spans, is_ascii = candidate
    try:
        descriptor = os.open(f"{root}/{path}", OPEN_FLAGS)
        try:
            if spans:
                data = read_at(descriptor, stamp & SIZE_MASK, 0)
                # If it is still as it was indexed, it was so all the while.
                if stamp_of(os.fstat(descriptor)) == stamp and len(data) == stamp & SIZE_MASK:
                    return ScannedText(data, codec, data, spans, is_ascii)
            data = read_all(descriptor, os.fstat(descriptor))
        finally:
            os.close(descriptor)
    except OSError as error:
        return skip_for(error)
    return data if isinstance(data, str) else text_of(path, data, codec, sieve)


def numbered_lines(text: ScannedText, matcher: Matcher, after: int, check: Callable[[], None]) -> Iterator[LineRun]:
    """Each matching line whose number is above `after`."""
    utf8 = text.utf8
    for counted, span_end, number in text.spans:
        for position, end in slices(utf8, counted, span_end, check):
            if number <= after:
                number += utf8.count(b"\n", counted, position)
                counted = position
                if number + utf8.count(b"\n", position, end) <= after:
                    continue
            for start, stop in matcher.lines(utf8, position, end, text.is_ascii):
                number += utf8.count(b"\n", counted, start)
                counted = start
                if number > after:
                    yield start, stop, number


def count_lines(text: ScannedText, matcher: Matcher, max_count: int | None, check: Callable[[], None]) -> int:
    if not matcher.expression.within_lines:
        return matcher.occurs_in(text.utf8)
    count = 0
    for span_start, span_end, _ in text.spans:
        for start, end in slices(text.utf8, span_start, span_end, check):
            for _ in matcher.lines(text.utf8, start, end, text.is_ascii):
                count += 1
                if count == max_count:
                    return count
    return count


def slices(utf8: bytes, start: int, end: int, check: Callable[[], None]) -> Iterable[tuple[int, int]]:
    return ((start, end),) if end - start <= SLICE_BYTES else _long_slices(utf8, start, end, check)


def _long_slices(utf8: bytes, start: int, end: int, check: Callable[[], None]) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = utf8.find(b"\n", start + SLICE_BYTES, end) + 1 or end
        yield start, stop
        start = stop
        check()
