"""The comment that stands directly above a definition, judged from the lines alone."""

import re
from collections.abc import Sequence

# `#include` and `#[derive]` are code.
_LINE_COMMENT = re.compile(r"\s*(?://|--|#+(?:[ \t:']|$))")
_PROSE = (".md", ".markdown", ".mdx", ".ipynb")
_MAX_LINES = 200


def comment_above(path: str, lines: Sequence[str], line: int) -> int:
    """The number of the comment's first line, or `line` itself if there is none."""
    if path.endswith(_PROSE):
        return line
    above = lines[max(0, line - 1 - _MAX_LINES) : line - 1][::-1]
    if above and above[0].rstrip().endswith("*/"):
        opening = next((index for index, text in enumerate(above) if "/*" in text), None)
        return line - opening - 1 if opening is not None and above[opening].lstrip().startswith("/*") else line
    return line - next((index for index, text in enumerate(above) if not _LINE_COMMENT.match(text)), len(above))
