"""Markdown's headings, and the sections that they open."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_ATX = re.compile(r" {0,3}(#{1,6})(?:[ \t]+(.*))?$")
_UNDERLINE = re.compile(r" {0,3}(=+|-+)[ \t]*$")
_RULE = re.compile(r" {0,3}([-*_])(?:[ \t]*\1){2,}[ \t]*$")
_FENCE = re.compile(r"([ \t]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?)(`{3,}+(?!.*`)|~{3,})")
_LIST_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])(?:[ \t]|$)")
_RAW_HTML = re.compile(r" {0,3}<(?:!--|(pre|script|style|textarea)\b)", re.IGNORECASE)
_FRONT_MATTER_ENDS = {"---": ("---", "..."), "+++": ("+++",)}


class MarkdownSection(NamedTuple):
    """Lines count from 1. An underlined title may take several, from `first` to `head`."""

    title: str
    level: int
    first: int
    head: int
    last: int


def sections(lines: Sequence[str]) -> list[MarkdownSection]:
    """A section runs to the next heading of its level or above, less the blank lines before that."""
    found: list[MarkdownSection] = []
    unclosed: list[int] = []
    for heading in (*_headings(lines), MarkdownSection("", 0, len(lines) + 1, 0, 0)):
        last = heading.first - 1
        while last and not lines[last - 1].strip():
            last -= 1
        while unclosed and found[unclosed[-1]].level >= heading.level:
            index = unclosed.pop()
            found[index] = found[index]._replace(last=last)
        unclosed.append(len(found))
        found.append(heading)
    return found[:-1]


def _headings(lines: Sequence[str]) -> Iterator[MarkdownSection]:
    start = _front_matter_length(lines)
    # What ends the fence or the raw HTML that is open.
    closer: re.Pattern[str] | None = None
    # Where the open paragraph starts: None if there is none, and 0 if it cannot become a heading.
    paragraph: int | None = None
    in_list = False
    for number, line in enumerate(lines[start:], start + 1):
        if closer:
            closer = None if closer.search(line) else closer
            continue
        text, before, paragraph = line.strip(), paragraph, None
        if not text:
            continue
        is_code = not in_list and line.startswith(("    ", "\t"))
        if heading := _ATX.match(line):
            in_list = False
            yield MarkdownSection(_without_closing_hashes(heading[2] or ""), len(heading[1]), number, number, number)
        elif before and _UNDERLINE.match(line):
            title = " ".join(each.strip() for each in lines[before - 1 : number - 1])
            yield MarkdownSection(title, 1 if text[0] == "=" else 2, before, number - 1, number)
        elif not is_code and (fence := _FENCE.match(line)):
            deepest = 3 + (len(fence[1]) if in_list or fence[1].strip() else 0)
            closer = re.compile(rf"^[ \t]{{0,{deepest}}}{fence[2]}{fence[2][0]}*[ \t]*$")
        elif html := _RAW_HTML.match(line):
            end = re.compile(f"</{html[1]}>" if html[1] else "-->", re.IGNORECASE)
            closer = None if end.search(line) else end
        elif _RULE.match(line):
            in_list = False
        elif is_code:
            paragraph = before
        elif _LIST_ITEM.match(line):
            in_list, paragraph = True, 0
        elif before is None:
            in_list = in_list and line[0] in " \t"
            paragraph = 0 if in_list or text[0] in "<>|" else number
        else:
            paragraph = 0 if text[0] == ">" else before


def _without_closing_hashes(text: str) -> str:
    text = text.strip()
    bare = text.rstrip("#")
    return bare.rstrip() if bare[-1:] in ("", " ", "\t") else text


def _front_matter_length(lines: Sequence[str]) -> int:
    ends = _FRONT_MATTER_ENDS.get(lines[0].rstrip()) if lines else None
    return next((count for count, line in enumerate(lines[1:], 2) if line.rstrip() in ends), 0) if ends else 0
