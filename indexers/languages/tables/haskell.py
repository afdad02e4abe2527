"""Haskell."""

from ..grammars import Blocks, Grammar, Mask

GRAMMARS = (
    Grammar(
        "haskell",
        "Haskell",
        ".hs",
        interpreters="runhaskell runghc",
        loader="tree_sitter_haskell:language",
        definers="data newtype type family class pattern",
        defining_line=r"^NAME'* |^[ \t]+NAME'* +::|[=|] +NAME\b",
        # The grammar skips every branch of an `#if` but the first, unless it loses the `#else` above a definition.
        masks=(Mask(r"\n(#el(?:se|if)\b.*+)(?=(?:\n(?:--.*+|\{-#.*+)?|(?!))++(?!module\b)[a-z(](?!.*(?:=|\bdo)\n))"),),
        # A string of several lines.
        gaps=(Mask(r'(?s)""".*?"""', put="0"),),
        blocks=Blocks(
            lists="declarations imports class_declarations instance_declarations local_binds do alternatives "
            "data_constructors gadt_constructors",
            bodies="declarations imports class_declarations instance_declarations local_binds alternatives",
            never="declarations imports",
            one_liners="signature function bind data_type newtype type_synonym type_family type_instance class "
            "instance alternative",
            continuers="where|then|else|in",
            parts="formats.siblings:haskell_function",
            has_directives=True,
        ),
    ),
)
