"""Swift."""

from ..grammars import Blocks, Grammar, Mask, Scopes
from ..servers import Language, ServerKind

GRAMMARS = (
    Grammar(
        "swift",
        "Swift",
        ".swift",
        loader="tree_sitter_swift:language",
        scopes=Scopes(selves="self Self", has_implicit_self=True, has_overloads=True, constructor="init"),
        definers="func class protocol actor extension typealias let var case",
        qualifies_names=True,
        gaps=(
            # The grammar takes `#if` only between whole statements.
            Mask(r"(?m)^[ \t]*+#(?:if|elseif|else|endif|warning|error)\b.*"),
            Mask(r"\bin (try) |\b(?:if|guard|while|switch) (?:try )?(await) "),
            # The empty tuple as a value.
            Mask(r"(?:(?<=[=,:?] )|(?<=\()|(?<=return ))\(\)(?!\s*+(?:->|throws|async))", fill="_"),
            # A product that goes on at the start of a line, and the accessors that yield.
            Mask(r"(?m)^[ \t]*+(\*) ", put="+"),
            Mask(r"\b(_modify|_read) \{", put="get"),
        ),
        blocks=Blocks(
            lists="statements",
            bodies="statements function_body",
            clauses="catch_block switch_entry",
            decorators="modifiers",
            never="statements else",
            one_liners="function_declaration class_declaration protocol_declaration protocol_function_declaration "
            "init_declaration deinit_declaration subscript_declaration typealias_declaration if_statement "
            "guard_statement for_statement while_statement switch_entry",
            has_directives=True,
        ),
    ),
)

LANGUAGE = Language(
    "Swift",
    {".swift": "swift"},
    markers=("Package.swift", "buildServer.json"),
    configuration=("Package.resolved",),
    keywords="as break case catch class continue default defer deinit do else enum extension fallthrough false for "
    "func guard if import in init inout is let nil operator protocol repeat return self static struct subscript super "
    "switch throw throws true try typealias var where while",
)
SERVERS = (
    ServerKind(
        "sourcekit-lsp",
        LANGUAGE,
        ("sourcekit-lsp",),
        "xcode-select --install",
        is_tested=False,
        runs="this repository's Package.swift, plugins and macros",
    ),
)
