"""What a scanner finds in place of a tree."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class ScannedSection(NamedTuple):
    """A heading and the lines under it, or a statement.

    Lines count from 1. A title may take several, from `first` to `head`. `line` and `column` place the name.
    """

    title: str
    level: int
    first: int
    head: int
    last: int
    line: int = 0
    column: int = 0
    # None if it defines nothing.
    kind: str | None = "heading"
    qualifier: str = ""
    # It shares no line with another.
    is_block: bool = True


def under_headings(headings: Iterable[ScannedSection], lines: Sequence[str]) -> list[ScannedSection]:
    """A section runs to the next heading of its level or above, less the blank lines before that."""
    found: list[ScannedSection] = []
    unclosed: list[int] = []
    for heading in (*headings, ScannedSection("", 0, len(lines) + 1, 0, 0)):
        last = heading.first - 1
        while last and not lines[last - 1].strip():
            last -= 1
        while unclosed and found[unclosed[-1]].level >= heading.level:
            index = unclosed.pop()
            found[index] = _with_name_placed(found[index]._replace(last=last), lines)
        unclosed.append(len(found))
        found.append(heading)
    return found[:-1]


def _with_name_placed(section: ScannedSection, lines: Sequence[str]) -> ScannedSection:
    line = section.line or section.first
    return section._replace(line=line, column=max(lines[line - 1].find(section.title[:1]), 0))
