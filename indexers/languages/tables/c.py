"""C and C++, which share their server. `macros.py` allows for the preprocessor."""

from ..grammars import Blocks, Grammar, Mask, Scopes
from ..patterns import bracketed
from ..servers import Language, Packages, ServerKind

# `Q_OBJECT`, `__BEGIN_DECLS` or `FMT_END_NAMESPACE`, alone on its line.
_LONE_MACRO = Mask(
    r"\n[ \t]*+(?=[A-Z_]++[ \t]*\n)"
    r"(?:Q_OBJECT|Q_GADGET|\w*(?:(?:BEGIN|END)_(?:NAMESPACE|DECLS)|NAMESPACE_(?:BEGIN|END))\w*)"
)
_MACRO = r"[A-Z][A-Z0-9]*+_[A-Z0-9_]++"
_ARGUMENTS, _BRACES = bracketed("()", 3), bracketed("{}", 3)
# The lines up to the next `#if`, `#else` or `#endif`.
_BRANCH = r"(?:(?![ \t]*+# *+(?:if|el|end)).*+\n|(?!)){1,12}+"
_CPP_GAPS = (
    # Branches of an `#if` that each open or close the same bracket. Only the first is kept.
    Mask(
        rf"(?m)^( *+# *+if.*+)(?<!\\)\n(?!(?:[^(){{}}#]|#(?! *+el)|{_ARGUMENTS}|{_BRACES}|(?!))*+# *+el){_BRANCH}"
        rf"((?: *+# *+el.*+\n{_BRANCH}|(?!))++ *+# *+endif)"
    ),
    # An `else` whose statement follows the `#endif`, and a dependent type that makes a value.
    Mask(r"\n[ \t}]*+(else)\n *+# *+endif|\breturn (typename) "),
    # An assignment before the comma operator.
    Mask(r"(?:\(|[?:] )\([\w.]++ (=) ", put="+"),
    # A macro that stands for `try` or `catch`,
    Mask(rf"\b([A-Z]++_TRY)\s*+\{{|\}}\s*+([A-Z]++_CATCH\w*+(?: ?{_ARGUMENTS})?)\s*+\{{"),
    # one on a line of its own that is no part of an expression,
    Mask(
        rf"(?<![,(=&|?+*<\\-])\n[ \t]*+({_MACRO}(?:{_ARGUMENTS}|(?!\s*+\}})))(?=[ \t]*+(?://.*)?\n\s*+"
        rf"(?:[\w}}#/~\[]|\Z))"
    ),
    # one before a constructor or a declaration's specifiers,
    Mask(
        rf"(?:[\n>][ \t]*+|\b(?:explicit|inline|static|constexpr|friend|virtual) )"
        rf"((?:{_MACRO}(?:{_ARGUMENTS})? |(?!))++)"
        rf"(?=(?:explicit|inline|static|constexpr|friend|virtual|auto|void|struct|class|template|operator)\b|~"
        rf"|[\w:~]++{_ARGUMENTS}\s*+(?:noexcept\s*+)?[:{{=])"
    ),
    # and one that stands for a template's last parameter, or ends a function's head.
    Mask(
        rf",\s*+[A-Z]++_ENABLE_IF{_ARGUMENTS}(?=>)|(?:(?<=\) )|(?<=\) const ))[A-Z]++_(?:NOEXCEPT|OVERRIDE"
        rf"|NOTHROW|FINAL)\b"
    ),
    # A macro with arguments after a function's head.
    Mask(
        rf"\)(?: const)?\s++({_MACRO}{_ARGUMENTS})\s*+[{{;]",
        within=r"(?m)^[ \t]*+(?!(?:if|else|for|while|#)\b)[\w:~].*(?:\n.*)?",
    ),
    # The brace of `extern "C"`, which the grammar wants in one `#if` with its partner.
    Mask(r"""#if.*__cplusplus.*\n(extern "C" \{|\}).*\n#endif"""),
    # A cast to `unsigned`, and the call of an operator by its name.
    Mask(r"\b(unsigned)\(|(?:\.|->)(operator(?:\[\]|\(\)|[-+*<>=!]++))\(", fill="_"),
    # Modules.
    Mask(r"(?m)^(?:export )?(?:module|import)\b[^;\n(=]*+;|^[ \t]*+export\b"),
    # A default argument in braces, a designator before braces, and the width of a bit field that has a value.
    Mask(r"(?<![.\w])\w++ ?(= ?\{[^{};\n]*+\})\s*+[,)]|[>&*] ?(= ?\{\})[,)]|[{,]\s*+(\.\w++)\{|\w ?(: ?\d++) ?[={]"),
    # A deleted function, and the explicit instantiation of a class.
    Mask(r"""= delete(?:\("[^"\n]*+"\))?(?=;)"""),
    Mask(r"\b((?:extern )?template) (?:struct|class) "),
    # A comment within a macro of several lines.
    Mask(r"/\*.*?\*/(?=.*\\\n)"),
    # Pointers to members, and a pack in `using`.
    Mask(r"(?:->|\.)\*(?!/)", put="+"),
    Mask(r"\b(\w++::)\*|\busing [^;\n]*?(\.\.\.);"),
    # A new array of pointers, and a static lambda.
    Mask(r"\bnew [\w:<>, ]++(\*++)\[|\) (static) \{"),
    # `if consteval` has no condition.
    Mask(r"\bif (!? ?consteval) \{", put="(0)"),
    # An attribute that ends a declaration on a line of its own, or within an `#if`.
    Mask(rf"(?m)^[ \t]++(__attribute__{_ARGUMENTS})"),
    Mask(r"\)\n(#if.*\n\s*+#endif.*)\n\s*+;"),
)

C = Grammar(
    "c",
    "C",
    ".c .h",
    loader="tree_sitter_c:language",
    scopes=Scopes(family="c", selves="this", has_implicit_self=True, has_overloads=True),
    definers="define",
    has_macros=True,
    blocks=Blocks(
        lists="case_statement labeled_statement preproc_if preproc_ifdef preproc_else preproc_elif preproc_elifdef",
        bodies="compound_statement",
        clauses="else_clause catch_clause",
        decorators="attribute_declaration",
        wrappers="template_declaration",
        chained="preproc_elif preproc_elifdef",
        never="string_content",
        one_liners="case_statement catch_clause class_specifier do_statement else_clause enum_specifier "
        "explicit_function_specifier for_statement function_definition if_statement macro_type_specifier "
        "namespace_definition nested_namespace_specifier placeholder_type_specifier preproc_def "
        "preproc_function_def sized_type_specifier storage_class_specifier struct_specifier "
        "switch_statement template_declaration try_statement type_definition union_specifier "
        "while_statement",
        continuers=r"else|catch|case|default|[\w ]+(?=:)",
        has_directives=True,
    ),
    masks=(_LONE_MACRO,),
    shares=".h",
    twin="cpp",
)
CPP = C._replace(
    name="cpp",
    title="C++",
    suffixes=".cc .cpp .cxx .c++ .C .hh .hpp .hxx .h++ .H .ipp .tpp .tcc .inl .cppm .ixx",
    loader="tree_sitter_cpp:language",
    query="c cpp",
    definers="class namespace concept using",
    separator="::",
    has_operators=True,
    qualifies_names=True,
    masks=(
        _LONE_MACRO,
        # The grammar would take the class below such lines for a function.
        Mask(
            rf"(?m)(?:^[ \t]*+[A-Z][A-Z0-9_]++(?:{_ARGUMENTS})?[ \t]*+\n){{1,4}}(?=\s*+(?:class|struct|union"
            rf"|enum|namespace) [^;()]*?\{{)"
        ),
        Mask(rf"struct ({_MACRO} )(?=(?!final\b)\w++\s*+(?:final\b|[:{{]))"),
        # An `#if` among a constructor's initialisers would have its class run on to the end of the file.
        Mask(r"[:,]\n(#if.*+)\n(?:[ \t]++\w++[({].*,\n|(?!)){1,6}+(#endif.*+)"),
        # Qt's sections of a class.
        Mask(r"(public|private|protected) slots:", template=r"\1:      "),
        Mask(r"\nsignals:", template="\npublic: "),
    ),
    gaps=_CPP_GAPS,
    strays=True,
    twin="c",
    text_sign=r"\n[ \t]*+(?:template ?<|namespace(?: [\w:]+)?\s*\{|class \w[\w ]*+\s*[:{;]|using [\w: ]+[=;]"
    r"|(?:public|private|protected):|#include <[a-z_]+>)",
)
GRAMMARS = C, CPP

LANGUAGE = Language(
    "C and C++",
    {".c": "c", ".h": "c", **dict.fromkeys((".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"), "cpp")},
    markers=("compile_commands.json", "build/compile_commands.json"),
    configuration=("compile_flags.txt", ".clangd", ".inc", ".def", ".inl", ".ipp", ".tcc", ".tpp"),
    settings=r"compile_flags\.txt|\.clangd",
    package_folders=("/usr/include", "/usr/local/include"),
    packages=Packages(
        # Debian has some headers in a folder for each architecture.
        installed=("*", "*-linux-*/*"),
        name=r"(?:\w+-linux-\w+/)?([^/]+)",
        importing=r"""#[ \t]*include[ \t]*[<"](NAMES)[>"/]""",
        has_manifests=False,
    ),
    # C++'s further keywords are names in C, and clangd refuses them where they are not.
    keywords="auto break case char const continue default do double else enum extern float for goto if inline int "
    "long register return short signed sizeof static struct switch typedef union unsigned void volatile while",
    opaque=r"^[ \t]*#\s*(?:include|if|el|endif|undef)",
    shared=None,
    imports_file_names=True,
    include=r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">]',
)

SERVERS = (
    ServerKind(
        "clangd",
        LANGUAGE,
        ("clangd", "--rename-file-limit=0", "--limit-references=0", "--use-dirty-headers", "--log=error"),
        "apt install clangd",
        # For files that no `compile_commands.json` covers. Without its headers, little of a file is understood.
        options={"fallbackFlags": ["-I{root}", "-I{root}/include", "-I{root}/src"]},
        diagnostics="versioned",
        ready_on="indexed",
        knows_project=True,
        needs_marker=True,
        compiles_on_open=True,
        stalls_on_early_change=True,
        ignores_lone_cr=True,
        cut_short_code="fatal_too_many_errors",
        inactive_token="comment",
        marker_argument="--compile-commands-dir={cache}",
    ),
)
