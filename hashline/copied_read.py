"""Recognising a read's output that was sent back as a file's content."""

import re
from typing import NamedTuple

from ..base.errors import Refusal
from .document import BOM, split_lines, with_lf
from .patch import HEADER

# What a read may print after a whole file. Any other notice means that rows are missing or cut.
EMPTY_FILE = "[File is empty. Use INS.HEAD or INS.TAIL to add content.]"
_WHOLE_READ_NOTICE = re.compile(r"\[Note: .*\]|" + re.escape(EMPTY_FILE))
CLIPPED = "[line clipped"


class CopiedRead(NamedTuple):
    """A read's output that came back as content: its header, and its lines without their numbers."""

    path: str
    tag: str
    lines: list[str]


def parse_copied_read(content: str) -> CopiedRead | None:
    """None for ordinary content. Content that starts with a header must be a whole read."""
    first = re.match(r"[^\r\n]*", content.removeprefix(BOM))
    found = first and HEADER.fullmatch(first[0].rstrip())
    if not found:
        return None
    rows = split_lines(with_lf(content))[1:]
    while rows and (not rows[-1] or _WHOLE_READ_NOTICE.fullmatch(rows[-1])):
        rows.pop()
    lines: list[str] = []
    for number, row in enumerate(rows, 1):
        prefix = f"{number}:"
        if not row.startswith(prefix) or row.rpartition("… ")[2].startswith(CLIPPED):
            raise Refusal(
                "malformed",
                f"The content starts with a [path#TAG] header, so it is a copied read, but {row[:60]!r} "
                f"is not the whole of row {number}. Nothing was changed. "
                "Send the content without the header and the row numbers, or use edit. `force` writes it as it is.",
            )
        lines.append(row[len(prefix) :])
    return CopiedRead(found[1], found[2].upper(), lines)
