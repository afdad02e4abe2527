"""Running the matcher over the lines of one file that have passed the sieve."""

import os
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ...base.kernel.blocks import Sieve
from ...base.kernel.stamps import SIZE_MASK, stamp_of
from ...base.system.files import read_at
from ...indexers.content.text import (
    OPEN_FLAGS,
    LineRun,
    Skip,
    has_undecodable_bytes,
    read_all,
    searchable,
    skip_for,
    why_not_text,
)
from ..query.matcher import LineBounds, Matcher

# A search can be cancelled between slices.
SLICE_BYTES = 2**17


class Passed(NamedTuple):
    """Lines of one file, side by side in a part of `text`. They take in every line that matches."""

    text: bytes
    start: int
    end: int
    # Three numbers for each run of them: where it starts and ends in the file, and its first line's number.
    spans: Sequence[int]
    is_ascii: bool = False
    # Where the first matching lines start and end, as far as the matcher has looked, and where it is to go on.
    known: Sequence[tuple[int, int]] = ()
    searched_to: int = 0


class SiftedFile(NamedTuple):
    """A file that may match."""

    path: str
    stamp: int = 0
    # They hold while it has that stamp. None if the kernel left it unread.
    passed: Passed | None = None
    # Its bytes, if the kernel has just read them all.
    data: bytes = b""
    # Where its tag may be kept, if it has a stamp.
    tags: dict[str, str] | None = None
    # How many lines match, up to as many as were asked for. 0 if it must be read to tell.
    matches: int = 0


class ScannedText(NamedTuple):
    """A file's text, ready for the matcher. `tags` is set only if it is as it was indexed."""

    data: bytes
    codec: str
    utf8: bytes
    passed: Passed
    tags: dict[str, str] | None = None

    def may_hide(self, matcher: Matcher) -> bool:
        """Whether it has undecodable bytes that could make a difference."""
        return has_undecodable_bytes(self.data, self.codec, self.utf8) and matcher.may_miss_in(self.utf8)


def text_of(path: str, data: bytes, codec: str, sieve: Sieve) -> ScannedText | Skip:
    utf8 = searchable(data, codec)
    if utf8 is None:
        return why_not_text(path, data)
    text, spans = sieve.lines_in(utf8) if sieve.count else (utf8, (0, len(utf8), 1))
    return ScannedText(data, codec, utf8, Passed(text, 0, len(text), spans))


def load(root: str, found: SiftedFile, codec: str, sieve: Sieve) -> ScannedText | Skip | None:
    """None if the file is gone."""
    path, stamp, passed, data, tags, _ = found
    if passed and data:
        return ScannedText(data, codec, data, passed, tags if stamp else None)
    try:
        descriptor = os.open(f"{root}/{path}", OPEN_FLAGS)
        try:
            if passed and stamp:
                data = read_at(descriptor, stamp & SIZE_MASK, 0)
                # If it is still as it was indexed, it was so all the while.
                if stamp_of(os.fstat(descriptor)) == stamp and len(data) == stamp & SIZE_MASK:
                    return ScannedText(data, codec, data, passed, tags)
            data = read_all(descriptor, os.fstat(descriptor))
        finally:
            os.close(descriptor)
    except OSError as error:
        return skip_for(error)
    return data if isinstance(data, str) else text_of(path, data, codec, sieve)


def numbered_lines(passed: Passed, matcher: Matcher, after: int, check: Callable[[], None]) -> Iterator[LineRun]:
    """Each matching line whose number is above `after`, as it stands in the file."""
    text, counted, end, spans, is_ascii, lines, position = passed
    if (position := max(position, _before(passed, after) if after else counted)) < end:
        lines = chain(lines, matching_lines(matcher, text, position, end, is_ascii, check))
    # The run that `counted` is in, where that ends in the text, and how much further on it lies in the file.
    run, run_end, shift, number = -3, counted, 0, 0
    for start, stop in lines:
        while start >= run_end:
            run += 3
            counted, shift, number = run_end, spans[run] - run_end, spans[run + 2]
            run_end = spans[run + 1] - shift
        if start > counted:
            number += text.count(b"\n", counted, start)
            counted = start
        if number > after:
            yield start + shift, stop + shift, number


def _before(passed: Passed, line: int) -> int:
    """A place in the text, not long before that line."""
    text, start, end, spans = passed[:4]
    run = 3 * (bisect_right(spans[2::3], line) - 1)
    if run < 0:
        return start
    start += sum(spans[1:run:3]) - sum(spans[:run:3])
    number = spans[run + 2]
    for first, last in _slices(text, start, min(end, start + spans[run + 1] - spans[run])):
        start, number = first, number + text.count(b"\n", first, last)
        if number > line:
            break
    return start


def count_lines(text: ScannedText, matcher: Matcher, max_count: int | None, check: Callable[[], None]) -> int:
    if not matcher.expression.within_lines:
        return bool(text.passed.spans) and matcher.occurs_in(text.utf8)
    lines, start, end, _, is_ascii = text.passed[:5]
    return sum(1 for _ in islice(matching_lines(matcher, lines, start, end, is_ascii, check), max_count))


def matching_lines(
    matcher: Matcher, text: bytes, start: int, end: int, is_ascii: bool, check: Callable[[], None]
) -> LineBounds:
    if end - start <= SLICE_BYTES:
        return matcher.lines(text, start, end, is_ascii)

    def in_slices() -> LineBounds:
        for first, last in _slices(text, start, end):
            yield from matcher.lines(text, first, last, is_ascii)
            check()

    return in_slices()


def _slices(text: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = text.find(b"\n", start + SLICE_BYTES, end) + 1 or end
        yield start, stop
        start = stop
