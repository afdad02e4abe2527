"""Go."""

from ..grammars import Blocks, Grammar, Mask, Scopes
from ..servers import Downloads, ImportOrder, Language, ServerKind

GRAMMARS = (
    Grammar(
        "go",
        "Go",
        ".go",
        loader="tree_sitter_go:language",
        scopes=Scopes(
            is_closed=True,
            shares_folder=True,
            separator="/",
            manifest=("go.mod", r"(?m)^module\s+(\S+)"),
            selves="",
            is_structural=True,
        ),
        definers="func type const var",
        blocks=Blocks(
            lists="block statement_list labeled_statement",
            bodies="block statement_list",
            never="statement_list",
            one_liners="for_clause for_statement function_declaration if_statement method_declaration type_declaration",
            continuers=r"case|default|\w+(?=:)",
        ),
        # `new` of a value.
        gaps=(Mask(r"""\b(new)\((?:[\d"'`-]|(?!func\b)[\w.]++[({])""", fill="_"),),
    ),
)

LANGUAGE = Language(
    "Go",
    {".go": "go"},
    markers=("go.mod", "go.work"),
    groups=(("go.work", ""),),
    configuration=("go.sum",),
    keywords="break case chan const continue default defer else fallthrough for func go goto if import interface map "
    "package range return select struct switch type var",
    opaque=r"^//go:build |^package ",
    imports_folders=True,
    repeating_group=r"const \(",
    embed_directive="//go:embed ",
    import_order=ImportOrder(r'^(?P<kind>\t)(?:[\w.]+ )?"(?P<name>[^"\n]+)"$'),
)

SERVERS = (
    ServerKind(
        "gopls",
        LANGUAGE,
        ("gopls",),
        "go install golang.org/x/tools/gopls@latest",
        downloads=Downloads(
            "the modules and the Go toolchain that this repository names",
            # Private modules and checksums are fetched past the proxy.
            environment={"GOTOOLCHAIN": "local", "GOPROXY": "off", "GONOPROXY": "none", "GOSUMDB": "off"},
        ),
        options={"pullDiagnostics": True},
        misses_new_packages=True,
        syntax_codes="syntax",
        holds_back_warnings=True,
        ignores_lone_cr=True,
        skipped_error=("no package metadata", "`[lsp.servers.gopls] options.buildFlags` can name its tags"),
        # A build constraint, or a name that ends in a platform.
        conditional=r"(?m)^//go:build |\A.*_(?:darwin|windows|linux|\w+bsd|js|wasm|amd64|arm|arm64|386)(?:_test)?\.go$",
        knows_project=True,
        needs_marker=True,
    ),
)
