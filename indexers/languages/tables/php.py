"""PHP."""

from ..grammars import Blocks, Grammar, Mask, Scopes
from ..servers import ImportOrder, Language, Namespaces, ServerKind

GRAMMARS = (
    Grammar(
        "php",
        "PHP",
        ".php .phtml",
        interpreters="php",
        loader="tree_sitter_php:language_php",
        scopes=Scopes(selves="$this self static", supers="parent", constructor="__construct"),
        definers="function class interface trait const namespace case",
        separator="::",
        private_mark="$",
        gaps=(
            # `clone` with properties, the cast to `void`, and the data that may end a file.
            Mask(r"\b(c)lone ?\(", put="_"),
            Mask(r"(\(void\))|\b__halt_compiler\(\);((?s:.*))"),
        ),
        blocks=Blocks(
            lists="case_statement default_statement colon_block",
            bodies="compound_statement colon_block declaration_list",
            clauses="else_if_clause else_clause catch_clause finally_clause",
            decorators="attribute_list",
            never="text text_interpolation string_content heredoc_body nowdoc_body",
            one_liners="function_definition method_declaration class_declaration interface_declaration "
            "trait_declaration enum_declaration if_statement for_statement foreach_statement while_statement "
            "try_statement case_statement",
            continuers=r"else|elseif|catch|finally|case|default|end\w+",
        ),
    ),
)

LANGUAGE = Language(
    "PHP",
    {".php": "php"},
    markers=("composer.json",),
    configuration=("composer.lock",),
    embedded_in=(".phtml", ".twig"),
    program_folders=("vendor/bin",),
    package_folders=("vendor",),
    opaque=r"^namespace ",
    namespaces=Namespaces(
        ".php",
        "\\",
        "namespace",
        "use",
        definitions={"use": "class|interface|trait|enum", "use function": "function", "use const": "const"},
        # The text around the PHP tags comes first, and a heredoc last.
        not_code=r"(?:\A|\?>).*?(?:<\?(?:php)?|\Z)|(?://|#(?!\[))(?:(?!\?>)[^\n])*|/\*.*?\*/"
        r"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|<<< *["']?(\w+)["']?\n.*?(?<=\n)[ \t]*\1\b""",
        types_in_docs=r"@(?:[\w-]+ +|(?=[A-Z]))((?:[,:] |\S)+)",
        before_member=r"(?:->|::|\bfunction\s|\bconst\s(?=\w+\s*=)|\bcase\s(?=\w+\s*[;=]))\s*",
        has_aliases=True,
        has_relative_names=True,
        manifest="composer.json",
    ),
    import_order=ImportOrder(r"^(?P<kind>use (?:function |const )?)(?P<name>[\w\\]+)(?: as \w+)?;$", ignores_case=True),
)
SERVERS = (
    ServerKind(
        "intelephense",
        LANGUAGE,
        ("intelephense", "--stdio"),
        "npm install --global intelephense",
        options={"storagePath": "{cache}"},
        settings={"intelephense": {"telemetry": {"enabled": False}}},
        diagnostics="push",
        goes_by_open_texts=True,
        pushes_false_clean=True,
        ready_on="log",
        ready_log="Indexing finished",
        knows_project=True,
    ),
    ServerKind(
        "phpactor", LANGUAGE, ("phpactor", "language-server"), is_tested=False, runs="this repository's autoloader"
    ),
)
