"""JavaScript and TypeScript, which share their servers."""

from ..grammars import Blocks, Grammar, Mask, Scopes
from ..patterns import NAME_WITH_DOLLARS
from ..servers import Interpreter, Language, Packages, ServerKind

# JSX text and attributes may hold a bare `&`, and `|` parses wherever else that can stand.
_AMPERSAND = Mask("&", template="|")
# `export type *`, a type from `import()`, and a type parameter's variance.
_TYPE_MASKS = (
    Mask(r"export type \*", template="export      *"),
    Mask(r"""import\((?:"[\w@#$~:./-]+"|'[\w@#$~:./-]+')\)""", fill="_"),
    Mask(r"(?:in out|in|out) (?:(?<=<in )|(?<=<out )|(?<=, in )|(?<=, out )|(?<=in out ))(?=[A-Z])"),
)
_COMMENT = r"//.*+|/\*(?:[^*]|\*(?!/)|(?!))*+\*/"
# Newer syntax: `using` in a loop, `accessor`, the attributes of an import, and its phases.
_GAPS = (
    Mask(r"for (?:await )?\(((?:await )?using) \w+ of\b", put="const"),
    Mask(r"\b(accessor) +#?[\w$]+\s*[=;:!?]"),
    Mask(r"""\bfrom ["'][^"'\n]*+["'] ((?:with|assert) \{[^{}]*+\})"""),
    Mask(r"\bimport (defer) \*|\bimport (source) \w+ from"),
)
_TYPE_GAPS = (
    *_GAPS,
    Mask(r"\babstract (override) "),
    # A parameter or a label that is named like a type.
    Mask(r"[\[(,]\s*+(?=(?:any|string|symbol|object|number|boolean|unknown|never)\??:)(\w)", put="_"),
    # The type arguments of a tagged template.
    Mask(r"\w(<(?:[^<>`]|<(?:[^<>`]|<[^<>`]*+>|(?!))*+>|(?!))++>)`"),
    # With no semicolon before it, a member that starts like an operator is taken to go on with the line above.
    Mask(r"\n[ \t]*+(i)n\w*+\??[:(]", put="_"),
    Mask(
        rf"{_COMMENT}|[\w>\])}}'\"](?<!=>)(?:\s*+(?:{_COMMENT})|(?!))*+\s*\n[ \t]*([ \t])"
        r"(?=<\s*+(?://.*+\s*+)?(?:const )?[A-Z]\w*+(?: extends |,| = |\s*>\())",
        put=";",
    ),
)

JAVASCRIPT = Grammar(
    "javascript",
    "JavaScript",
    ".js .jsx .mjs .cjs",
    interpreters="node nodejs",
    loader="tree_sitter_javascript:language",
    scopes=Scopes(
        family="javascript",
        is_closed=True,
        separator="/",
        folder_files="index",
        manifest=("package.json", r'"name"\s*:\s*"([^"]+)"'),
        default_export=r"(?m)^(?:export default|module\.exports =) (?:async |abstract )?"
        r"(?:function\*? |class |(?![\w$]+[.(<`\[]))([\w$]+)",
        export_holders="exports module.exports",
        selves="this",
        rebinds_self=r"\bfunction\b|[(=,:]\s*\{",
        property_sign=r"\b[gs]et $",
        constructor="constructor",
    ),
    query="ecmascript javascript jsx",
    definers="class function const let var",
    has_prototypes=True,
    qualifies_names=True,
    private_mark="#",
    blocks=Blocks(
        lists="switch_case switch_default labeled_statement jsx_element jsx_opening_element jsx_self_closing_element",
        bodies="statement_block",
        clauses="else_clause finally_clause catch_clause",
        decorators="decorator",
        wrappers="export_statement ambient_declaration",
        never="jsx_text jsx_opening_element jsx_closing_element",
        one_liners="abstract_class_declaration catch_clause class_declaration do_statement else_clause "
        "enum_declaration finally_clause for_in_statement for_statement function_declaration "
        "generator_function_declaration if_statement interface_declaration method_definition object pair "
        "switch_statement try_statement type_alias_declaration while_statement with_statement",
    ),
    masks=(_AMPERSAND,),
    gaps=_GAPS,
)
TYPESCRIPT = JAVASCRIPT._replace(
    name="typescript",
    title="TypeScript",
    suffixes=".ts .mts .cts",
    interpreters="",
    loader="tree_sitter_typescript:language_typescript",
    query="ecmascript typescript",
    definers="interface type module namespace",
    masks=_TYPE_MASKS,
    gaps=_TYPE_GAPS,
)
TSX = TYPESCRIPT._replace(
    name="tsx",
    suffixes=".tsx",
    loader="tree_sitter_typescript:language_tsx",
    query="ecmascript typescript jsx",
    masks=(*_TYPE_MASKS, _AMPERSAND),
)
GRAMMARS = JAVASCRIPT, TYPESCRIPT, TSX

_IN_PNPM_STORE = ".pnpm/*/node_modules/[!@]*", ".pnpm/*/node_modules/@*/*"

LANGUAGE = Language(
    "TypeScript and JavaScript",
    dict.fromkeys((".ts", ".mts", ".cts"), "typescript")
    | dict.fromkeys((".js", ".mjs", ".cjs"), "javascript")
    | {".tsx": "typescriptreact", ".jsx": "javascriptreact"},
    markers=("tsconfig.json", "jsconfig.json", "package.json"),
    groups=(("package.json", r'"workspaces"\s*:'), ("pnpm-workspace.yaml", ""), ("tsconfig.json", r'"references"\s*:')),
    configuration=(".json",),
    locks=("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"),
    embedded_in=(".vue", ".svelte", ".astro", ".html", ".mdx"),
    program_folders=("node_modules/.bin",),
    package_folders=("node_modules",),
    packages=Packages(
        installed=("[!@]*", "@*/*", *_IN_PNPM_STORE),
        name=r"(?:\.pnpm/[^/]+/node_modules/)?((?:@[^/]+/)?[^/@][^/]*)",
        importing=r"""["'](NAMES)["'/]""",
        unimported=r"@types/.*|@typescript/.*|typescript|\.prisma",
        marks=("@*", ".package-lock.json", ".modules.yaml"),
    ),
    identifier=f"#?{NAME_WITH_DOLLARS}",
    keywords="break case catch class const continue debugger default delete do else enum export extends false finally "
    "for function if import in instanceof new null return super switch this throw true try typeof var void while with",
    settings=r"[tj]sconfig\..+\.json",
    opaque=r"^[ \t]*export\s+(?:type\s+)?\*\s*from|^[ \t]*declare\s+(?:global|module)\b|^[ \t]*///\s*<reference",
    shared=r"(?m)^[ \t]*declare\s+(?:global|module)\b|\A(?![\s\S]*(?:^(?:import|export)\b|\brequire\(|\bexports\b))",
    imports_whole=True,
    manifest="package.json",
)

_TSSERVER = "node_modules/typescript/lib/tsserver.js"
# Where typescript-language-server looks by itself, if it is told of none.
_TSSERVERS = (
    _TSSERVER,
    *(f"{each}/typescript/lib/tsserver.js" for each in (".vscode/pnpify", ".yarn/sdks", ".pnpm/sdks")),
)
# TypeScript's numbers for the errors of its parser.
_SYNTAX_CODES = r"1\d\d\d|17\d\d\d|2657|2809"
# "File ... is not listed within the file list of project".
_NOT_LISTED = "6307"

SERVERS = (
    ServerKind(
        "tsc",
        LANGUAGE,
        ("tsc", "--lsp", "--stdio"),
        "npm install --global typescript@7",
        watches_above=True,
        only_if=("../package.json", r'"version"\s*:\s*"([7-9]|\d\d)'),
        # Types that arrive by themselves make errors come and go, and the project's own compiler never has them.
        options={"userPreferences": {"disableAutomaticTypeAcquisition": True}},
        settings={
            "typescript": {"disableAutomaticTypeAcquisition": True},
            "js/ts": {"tsserver": {"automaticTypeAcquisition": {"enabled": False}}},
        },
        infers_returns=True,
        syntax_codes=_SYNTAX_CODES,
        wandering_code=_NOT_LISTED,
    ),
    ServerKind(
        "typescript-language-server",
        LANGUAGE,
        ("typescript-language-server", "--stdio"),
        "npm install --global typescript-language-server typescript@6",
        interpreter=Interpreter(_TSSERVERS, above_server=_TSSERVER),
        watches_above=True,
        options={
            "disableAutomaticTypingAcquisition": True,
            # The syntax server answers while the project loads, and finds no references. Its own file watcher lags.
            "tsserver": {"useSyntaxServer": "never", "useClientFileWatcher": True, "path": "{interpreter}"},
        },
        diagnostics="tsserver",
        misses_open_creations=True,
        infers_returns=True,
        syntax_codes=_SYNTAX_CODES,
        wandering_code=_NOT_LISTED,
        false_line_ends="\u2028\u2029",
    ),
)
