"""Rust."""

from ..grammars import Blocks, Grammar, Mask, Scopes
from ..servers import Compiler, Language, ServerKind

GRAMMARS = (
    Grammar(
        "rust",
        "Rust",
        ".rs",
        loader="tree_sitter_rust:language",
        scopes=Scopes(
            separator="::", folder_files="mod lib main", own_roots="crate self super", selves="self Self", supers=""
        ),
        definers="fn trait type mod const macro_rules!",
        separator="::",
        blocks=Blocks(
            lists="block",
            bodies="block",
            clauses="else_clause",
            decorators="attribute_item",
            never="string_content",
            one_liners="else_clause enum_item for_expression foreign_mod_item function_item if_expression impl_item "
            "loop_expression macro_definition match_arm match_expression mod_item struct_item trait_item "
            "try_expression type_item union_item while_expression",
            continuers="else|where",
        ),
        # `safe` in an `extern` block.
        masks=(Mask(r"safe(?<!\wsafe)(?= fn | static )"),),
        gaps=(
            # An attribute on a field of a pattern.
            Mask(r"(#\[[^\]\n]*+\])\s*+(?:ref |mut |(?!))*+[a-z_]\w*+\s*+[,}]"),
            # A macro may be named like a type, and may take any token.
            Mask(r"\b(str|bool|char|[uif]\d+|[ui]size)![(\[{]", fill="_"),
            Mask(r"(\$)\w", put="_"),
            Mask(r"'~'|(~)"),
        ),
    ),
)

LANGUAGE = Language(
    "Rust",
    {".rs": "rust"},
    markers=("Cargo.toml", "rust-project.json"),
    groups=(("Cargo.toml", r"(?m)^[ \t]*\[workspace[\].]"),),
    configuration=("Cargo.lock", "rust-analyzer.toml"),
    identifier=r"(r#|')?[^\W\d]\w*",
    keywords="_ Self abstract as async await become box break const continue crate do dyn else enum extern false "
    "final fn for if impl in let loop macro match mod move mut override priv pub ref return self static struct super "
    "trait true try type typeof unsafe unsized use virtual where while yield",
)

SERVERS = (
    ServerKind(
        "rust-analyzer",
        LANGUAGE,
        ("rust-analyzer",),
        "rustup component add rust-analyzer rust-src",
        runs="this repository's build scripts, macros and Cargo settings",
        environment={"CARGO_TARGET_DIR": "{cache}"},
        # A save would cancel the check that is running, and that of a program or a test checks nothing else.
        options={"checkOnSave": False},
        compiler=Compiler("rust-analyzer/runFlycheck", "rust-analyzer/flycheck"),
        holds_back_warnings=True,
        ignores_lone_cr=True,
        syntax_codes="syntax-error",
        skipped_code="unlinked-file",
        inactive_code="inactive-code",
        # Offline, it cannot fetch what the standard library depends on, and does without.
        harmless_complaint=r"(?s)Failed to read Cargo metadata with dependencies for sysroot"
        r".*?(?=\n\n(?!Caused)[A-Z]|\Z)",
        ready_on="quiescent",
        knows_project=True,
    ),
)
