"""Cutting a reply down to what an agent's client passes on whole. No I/O."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile

from ..base.limits import SHORT_REPLY_BYTES, SHORT_REPLY_LINES

_ROW = re.compile(r"(\d+):")
# A reply ends with its diagnostics, its notes and how to go on, so the cut is made in the middle.
_END_BYTES, _END_LINES = 5000, 100
_NOTICE_BYTES = 200
_MAX_LINE_CHARACTERS = 1000


def fits_short_reply(text: str) -> bool:
    return _size(text) <= SHORT_REPLY_BYTES and text.count("\n") < SHORT_REPLY_LINES


def shortened(text: str) -> tuple[str, range]:
    """The text that fits, and the indexes of the lines that it lacks or has only in part."""
    lines = text.split("\n")
    end = len(lines) - _fitting(lines[:0:-1], _END_BYTES, _END_LINES)
    # Without its header, a row would seem to be of the file before the cut.
    while end < len(lines) and _ROW.match(lines[end]):
        end += 1
    start = _fitting(lines[:end], SHORT_REPLY_BYTES - _END_BYTES - _NOTICE_BYTES, SHORT_REPLY_LINES - _END_LINES - 1)
    head = lines[:start] or [f"{lines[0][:_MAX_LINE_CHARACTERS]}…"]
    notice = f"[Left out here, as no longer reply reaches you whole: {end - start:,} lines. Ask for less at a time.]"
    return "\n".join([*head, notice, *lines[end:]]), range(start, end)


def rows_among(text: str, indexes: range, headers: Sequence[str]) -> Iterator[tuple[str, int]]:
    """The header and number of each row that is on those lines."""
    header, known = None, set(headers)
    for index, line in enumerate(text.split("\n")[: indexes.stop]):
        if line in known:
            header = line
        elif header and index in indexes and (row := _ROW.match(line)):
            yield header, int(row[1])


def _fitting(lines: Sequence[str], max_bytes: int, max_lines: int) -> int:
    sizes = accumulate(_size(line) + 1 for line in lines[:max_lines])
    return sum(1 for _ in takewhile(max_bytes.__ge__, sizes))


def _size(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))
