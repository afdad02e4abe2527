"""reStructuredText: its sections, and what docutils finds wrong."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from .sections import ScannedSection, under_headings

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1*[ \t]*$")
# A shorter one counts only if it is as long as its title.
_MIN_ADORNMENT = 4
_WARNING = 2
# Not the directives, roles and targets that it does not know, since Sphinx or another file may supply them.
_OF_SYNTAX = re.compile(
    r"Title |Inconsistent title|Missing matching underline|Incomplete section title|Unexpected (?:indent|section)"
    r"|Malformed table|Blank line required|Literal block expected|.* without (?:end-string|a blank line)"
)


def sections(lines: Sequence[str]) -> list[ScannedSection]:
    return under_headings(_headings(lines), lines)


def _headings(lines: Sequence[str]) -> Iterator[ScannedSection]:
    """A style's level is its place in the order of first use."""
    levels: dict[tuple[str, bool], int] = {}
    # The line below the last heading, where another may start with no blank line between.
    free = 0
    for index in range(1, len(lines)):
        title, under = lines[index - 1], lines[index].rstrip()
        if not (_ADORNMENT.match(under) and title.strip()) or _ADORNMENT.match(title):
            continue
        is_overlined = index - 2 >= free and lines[index - 2].rstrip() == under
        first = index - 1 - is_overlined
        starts_paragraph = first == free or not lines[first - 1].strip() or lines[first - 1][0] in " \t."
        is_long_enough = len(under) >= min(len(title.strip()), _MIN_ADORNMENT)
        if starts_paragraph and is_long_enough and (is_overlined or not title[0].isspace()):
            level = levels.setdefault((under[0], is_overlined), len(levels) + 1)
            yield ScannedSection(title.strip(), level, first + 1, index, index + 1, line=index)
            free = index + 1


def faults(text: bytes) -> list[tuple[int, str]]:
    from docutils.frontend import get_default_settings
    from docutils.parsers.rst import Parser
    from docutils.utils import new_document

    settings = get_default_settings(Parser)
    # It must read no other file and no address, print nothing, and go on after any error.
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5
    settings.syntax_highlight, settings.line_length_limit = "none", len(text)
    document = new_document("edited", settings)
    messages: list[Any] = []
    document.reporter.attach_observer(messages.append)
    Parser().parse(text.decode(errors="replace"), document)
    found = ((each.get("line") or 1, each[0].astext()) for each in messages if each["level"] >= _WARNING)
    return [(line, message.split("\n")[0].rstrip(".")) for line, message in found if _OF_SYNTAX.match(message)]
