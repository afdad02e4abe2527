"""Running the matcher over one file. Worker processes import this."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ...base.system.files import read_at
from ...hashline.notebook import default_codec
from ...indexers.content.text import (
    OPEN_FLAGS,
    Candidate,
    LineRun,
    Skip,
    has_undecodable_bytes,
    read_all,
    searchable,
    skip_for,
    why_not_text,
)
from ...indexers.files.stamps import SIZE_MASK, stamp_of
from ..query.matcher import Expression, Matcher

# A search can be cancelled between slices.
_SLICE_BYTES = 2**17
_MAX_COUNTED_IN_BLOCK = 24


class ScannedText(NamedTuple):
    """A file's text, ready for the matcher.

    `spans` take in every line that may match. `tag` and `is_ascii` are set only if the index knew them.
    """

    data: bytes
    codec: str
    utf8: bytes
    spans: Sequence[LineRun]
    tag: int = 0
    is_ascii: bool = False

    def may_hide(self, matcher: Matcher) -> bool:
        """Whether it has undecodable bytes that could make a difference."""
        return has_undecodable_bytes(self.data, self.codec, self.utf8) and matcher.may_miss_in(self.utf8)


def text_of(path: str, data: bytes, codec: str) -> ScannedText | Skip:
    utf8 = searchable(data, codec)
    return why_not_text(path, data) if utf8 is None else ScannedText(data, codec, utf8, [(0, len(utf8), 1)])


def load(root: str, candidate: Candidate, codec: str, matcher: Matcher) -> ScannedText | Skip | None:
    """None if the file is gone, or if its nominated blocks showed that it has no match."""
    path, stamp, tag, spans, is_ascii = candidate
    try:
        descriptor = os.open(f"{root}/{path}", OPEN_FLAGS)
        try:
            if tag:
                size = stamp & SIZE_MASK
                if spans and 1.5 * len(spans) * (spans[0][1] - spans[0][0]) < size:
                    spans = _from_first_match(descriptor, spans, matcher)
                data = b"" if spans == [] else read_at(descriptor, size, 0)
                # If it is still as it was indexed, it was so all the while.
                if stamp_of(os.fstat(descriptor)) == stamp:
                    if spans == []:
                        return None
                    if len(data) == size:
                        return ScannedText(data, codec, data, spans or [(0, size, 1)], tag, is_ascii)
            data = read_all(descriptor, os.fstat(descriptor))
        finally:
            os.close(descriptor)
    except OSError as error:
        return skip_for(error)
    return data if isinstance(data, str) else text_of(path, data, codec)


def _from_first_match(descriptor: int, spans: list[LineRun], matcher: Matcher) -> list[LineRun]:
    for position, (start, end, _) in enumerate(spans):
        block = read_at(descriptor, end - start, start)
        if any(matcher.lines(block, 0, len(block))):
            return spans[position:]
    return []


def numbered_lines(text: ScannedText, matcher: Matcher, after: int, check: Callable[[], None]) -> Iterator[LineRun]:
    """Each matching line whose number is above `after`."""
    utf8 = text.utf8
    for counted, span_end, number in text.spans:
        for position, end in _slices(utf8, counted, span_end, check):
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
        for start, end in _slices(text.utf8, span_start, span_end, check):
            for _ in matcher.lines(text.utf8, start, end, text.is_ascii):
                count += 1
                if count == max_count:
                    return count
    return count


def estimate_in_block(root: str, candidate: Candidate, block: LineRun, matcher: Matcher) -> float | None:
    """About how many of its lines match. None if the file is no longer as it was indexed."""
    with suppress(OSError):
        descriptor = os.open(f"{root}/{candidate.path}", OPEN_FLAGS)
        try:
            data = read_at(descriptor, block[1] - block[0], block[0])
            if stamp_of(os.fstat(descriptor)) == candidate.stamp:
                found = list(islice(matcher.lines(data, 0, len(data), candidate.is_ascii), _MAX_COUNTED_IN_BLOCK))
                return len(found) * (len(data) / (found[-1][1] + 1) if len(found) == _MAX_COUNTED_IN_BLOCK else 1)
        finally:
            os.close(descriptor)
    return None


def _slices(utf8: bytes, start: int, end: int, check: Callable[[], None]) -> Iterable[tuple[int, int]]:
    return ((start, end),) if end - start <= _SLICE_BYTES else _long_slices(utf8, start, end, check)


def _long_slices(utf8: bytes, start: int, end: int, check: Callable[[], None]) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = utf8.find(b"\n", start + _SLICE_BYTES, end) + 1 or end
        yield start, stop
        start = stop
        check()


def count_in_files(
    root: str,
    expression: Expression,
    candidates: Sequence[tuple[str, int, int, list[LineRun] | None, bool]],
    codecs: dict[str, str],
    max_count: int | None,
) -> tuple[dict[str, int], dict[str, Skip]]:
    """A worker's job: the count of matching lines in each file that has any, and what was skipped."""
    matcher = _matcher(expression, threading.get_ident())
    found: dict[str, int] = {}
    skipped: dict[str, Skip] = {}
    for candidate in map(Candidate._make, candidates):
        text = load(root, candidate, codecs.get(candidate.path) or default_codec(candidate.path), matcher)
        if isinstance(text, str):
            skipped[candidate.path] = text
        elif text:
            if text.may_hide(matcher):
                skipped[candidate.path] = "undecodable"
            if count := count_lines(text, matcher, max_count, _never_cancel):
                found[candidate.path] = count
    return found, skipped


@lru_cache(maxsize=2)
def _matcher(expression: Expression, _thread: int) -> Matcher:
    """The server's threads stand in for workers that fail, and must not share a prefilter."""
    return Matcher(expression)


def _never_cancel() -> None:
    pass
