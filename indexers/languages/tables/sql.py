"""SQL, in any dialect."""

from ..grammars import Grammar, SyntaxJudge

GRAMMARS = (
    Grammar(
        "sql",
        "SQL",
        ".sql .psql .pgsql .ddl",
        scanner="formats.sql:sections",
        defining_line=r"^[ \t]*(?:create|CREATE) [^(\n]*\bNAME\b",
        judge=SyntaxJudge("formats.sql:faults", finds_all=True),
        template_tag=r"\{%.*",
    ),
)
