"""Scala."""

from ..grammars import Blocks, Grammar, Scopes

GRAMMARS = (
    Grammar(
        "scala",
        "Scala",
        ".scala .sc .sbt .mill",
        loader="tree_sitter_scala:language",
        scopes=Scopes(family="java", selves="this", has_implicit_self=True, has_overloads=True),
        definers="def class trait object val var type given",
        blocks=Blocks(
            lists="template_body indented_block indented_cases enum_body with_template_body case_clause "
            "extension_definition",
            bodies="block indented_block indented_cases",
            clauses="catch_clause finally_clause case_clause",
            decorators="annotation",
            one_liners="function_definition function_declaration class_definition object_definition trait_definition "
            "enum_definition given_definition type_definition if_expression for_expression while_expression "
            "case_clause",
            continuers="else|catch|finally|case|yield|do|end",
        ),
    ),
)
