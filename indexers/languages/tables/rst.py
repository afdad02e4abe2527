"""reStructuredText."""

from ..grammars import Grammar, Judge

GRAMMARS = (
    Grammar(
        "rst",
        "reStructuredText",
        ".rst .rest",
        is_code=False,
        scanner="formats.rst:sections",
        separator=" > ",
        judge=Judge("formats.rst:faults", finds_all=True, by_section=True),
        template_tag=r"\{%.*|\{\{.*",
    ),
)
