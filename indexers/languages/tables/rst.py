"""reStructuredText."""

from ..grammars import Grammar, SyntaxJudge

GRAMMARS = (
    Grammar(
        "rst",
        "reStructuredText",
        ".rst .rest",
        is_code=False,
        scanner="formats.rst:sections",
        separator=" > ",
        judge=SyntaxJudge("formats.rst:faults", finds_all=True, by_section=True),
        template_tag=r"\{%.*|\{\{.*",
    ),
)
