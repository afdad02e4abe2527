"""Zig."""

from ..grammars import Blocks, Grammar, Mask
from ..servers import Language, ServerKind

GRAMMARS = (
    Grammar(
        "zig",
        "Zig",
        ".zig",
        loader="tree_sitter_zig:language",
        definers="fn const var",
        # The struct that a function returns is a generic type.
        local_type="struct_declaration",
        blocks=Blocks(
            lists="block switch_case labeled_statement",
            bodies="block",
            clauses="else_clause",
            never="string_content asm_output asm_input asm_clobbers",
            one_liners="catch_expression else_clause enum_declaration for_expression for_statement "
            "function_declaration if_expression if_statement struct_declaration switch_expression test_declaration "
            "try_expression union_declaration using_namespace_declaration while_expression while_statement",
            continuers="else|catch",
        ),
        # The clobbers of `asm`, which used to be strings.
        masks=(Mask(r": (\.\{[\s\w.=,]*+\})(?=\s*\))", put='""'),),
    ),
)

LANGUAGE = Language(
    "Zig",
    {".zig": "zig", ".zon": "zig"},
    markers=("build.zig",),
    keywords="addrspace align allowzero and anyframe anytype asm break callconv catch comptime const continue defer "
    "else enum errdefer error export extern fn for if inline linksection noalias noinline nosuspend opaque or orelse "
    "packed pub resume return struct suspend switch test threadlocal try union unreachable var volatile while",
)

SERVERS = (
    ServerKind("zls", LANGUAGE, ("zls",), "brew install zls", is_tested=False, runs="this repository's build.zig"),
)
