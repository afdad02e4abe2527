"""The small pieces that messages and rows are made of: counts, lists, times and texts cut to size."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_NAMED = 5
_BLANK_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def printable(text: str) -> str:
    """Undecodable bytes as U+FFFD."""
    return text if text.isascii() else SURROGATE.sub("\ufffd", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def one_line(text: str, width: int | None = None) -> str:
    """So that no text can pass for another row of a list, or steer a terminal."""
    line = _BLANK_OR_CONTROL.sub(" ", printable(text)).strip()
    return line if width is None or len(line) <= width else f"{line[: width - 1]}…"


def listed(paths: Iterable[str]) -> str:
    """The first few, for a message."""
    names = [ascii(path)[1:-1] if not path.isprintable() else path for path in paths]
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def within(budget: int, title: str, rows: Sequence[str], tool: str) -> str:
    """The title and the first rows that fit in `budget` characters. Nothing if there are no rows."""
    kept = [title]
    for position, row in enumerate(rows):
        budget -= len(row) + 1
        if budget < 0:
            kept.append(f"[{len(rows) - position:,} more; `{tool}` lists them.]")
            break
        kept.append(row)
    return "\n".join(kept) if rows else ""


def first_rows(rows: Sequence[str], budget: int, noun: str) -> list[str]:
    """As many as fit in `budget` characters, and a count of the rest. A row that is too long alone is cut."""
    kept: list[str] = []
    for row in rows:
        kept.append(row if len(row) < budget or kept else f"{row[: budget - 2]}…")
        if (budget := budget - len(kept[-1]) - 1) < 0:
            return [*kept[:-1], f"[{counted(len(rows) - len(kept) + 1, f'more {noun}')}.]"]
    return kept


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
