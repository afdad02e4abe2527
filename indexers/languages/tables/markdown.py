"""Markdown. Any text is valid, so there is no syntax to check."""

from ..grammars import Grammar

GRAMMARS = (
    Grammar(
        "markdown",
        "Markdown",
        ".md .markdown .mdx",
        is_code=False,
        scanner="formats.markdown:sections",
        defining_line="^#{1,6} .*NAME",
        separator=" > ",
    ),
)
