"""Markdown's headings, the sections that they open, and its fences."""

import re
from collections.abc import Iterator, Sequence

from .sections import ScannedSection, under_headings

_ATX = re.compile(r" {0,3}(#{1,6})(?:[ \t]+(.*))?$")
_UNDERLINE = re.compile(r" {0,3}(=+|-+)[ \t]*$")
_RULE = re.compile(r" {0,3}([-*_])(?:[ \t]*\1){2,}[ \t]*$")
_FENCE = re.compile(r"([ \t]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?)(`{3,}+(?!.*`)|~{3,})")
_QUOTING = re.compile(r"^[ \t>]*> ?")
_LIST_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])(?:[ \t]|$)")
_RAW_HTML = re.compile(r" {0,3}<(?:!--|(pre|script|style|textarea)\b)", re.IGNORECASE)
_FRONT_MATTER_ENDS = {"---": ("---", "..."), "+++": ("+++",)}


def sections(lines: Sequence[str]) -> list[ScannedSection]:
    return under_headings(_headings(lines), lines)


def unfenced(lines: Sequence[str]) -> set[int]:
    """The numbers of the lines that are no part of a fence."""
    found = set[int]()
    numbered = enumerate((_QUOTING.sub("", line) for line in lines), 1)
    for number, line in numbered:
        if opener := _FENCE.match(line):
            _skip_verbatim(opener, True, numbered)
        else:
            found.add(number)
    return found


def _headings(lines: Sequence[str]) -> Iterator[ScannedSection]:
    start = _front_matter_length(lines)
    # Where the open paragraph starts: None if there is none, and 0 if it cannot become a heading.
    paragraph: int | None = None
    in_list = False
    numbered = enumerate(lines[start:], start + 1)
    for number, line in numbered:
        text = line.strip()
        if not text or (not in_list and line.startswith(("    ", "\t"))):
            # A blank line ends a paragraph. Indented code neither ends nor starts one.
            paragraph = paragraph if text else None
            continue
        before, paragraph = paragraph, None
        if heading := _ATX.match(line):
            in_list = False
            yield ScannedSection(_without_closing_hashes(heading[2] or ""), len(heading[1]), number, number, number)
        elif before and _UNDERLINE.match(line):
            title = " ".join(each.strip() for each in lines[before - 1 : number - 1])
            yield ScannedSection(title, 1 if text[0] == "=" else 2, before, number - 1, number)
        elif opener := _FENCE.match(line) or _RAW_HTML.match(line):
            _skip_verbatim(opener, in_list, numbered)
        elif _RULE.match(line):
            in_list = False
        elif _LIST_ITEM.match(line):
            in_list, paragraph = True, 0
        elif before is None:
            in_list = in_list and line[0] in " \t"
            paragraph = 0 if in_list or text[0] in "<>|" else number
        else:
            paragraph = 0 if text[0] == ">" else before


def _skip_verbatim(opener: re.Match[str], in_list: bool, numbered: Iterator[tuple[int, str]]) -> None:
    """Use up the lines of a fence or of raw HTML, with the one that closes it."""
    if opener.re is _FENCE:
        max_indent = 3 + (len(opener[1]) if in_list or opener[1].strip() else 0)
        closer = re.compile(rf"^[ \t]{{0,{max_indent}}}{opener[2]}{opener[2][0]}*[ \t]*$")
    else:
        closer = re.compile(f"</{opener[1]}>" if opener[1] else "-->", re.IGNORECASE)
        if closer.search(opener.string):
            return
    for _, line in numbered:
        if closer.search(line):
            return


def _without_closing_hashes(text: str) -> str:
    text = text.strip()
    bare = text.rstrip("#")
    return bare.rstrip() if bare[-1:] in ("", " ", "\t") else text


def _front_matter_length(lines: Sequence[str]) -> int:
    ends = _FRONT_MATTER_ENDS.get(lines[0].rstrip()) if lines else None
    return next((count for count, line in enumerate(lines[1:], 2) if line.rstrip() in ends), 0) if ends else 0
