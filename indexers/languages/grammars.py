"""Which grammar reads which file. Each is loaded when it is first needed."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from ...hashline.document import Document


class Grammar(NamedTuple):
    """A language. Shared code applies a rule of one language only where a field here asks for it."""

    name: str
    # "module:function" of the wheel that holds it.
    loader: str
    suffixes: str
    # Programs that a `#!` line may name, without their version.
    interpreters: str = ""
    # Between the parts of a qualified name.
    separator: str = "."
    has_macros: bool = False
    # `operator+` and `Box<T>::get` are names.
    has_operators: bool = False
    # `A.prototype.f` is the method `A.f`.
    has_prototypes: bool = False
    # A definition may be written under a qualified name, such as `M.f`.
    qualifies_names: bool = False
    # Starts a private name, which also answers without it.
    private_mark: str = ""
    # Patterns for the start of a row that goes on with a block at the block's own indentation, or closes it.
    continuers: str = "else|catch|finally|case|default"
    closers: str = ""
    # A type of node whose data are members even within a function.
    local_type: str = ""
    # A type of node that defines names beside those of the node around it, and not within them.
    chained_type: str = ""
    # Of the nodes that may define a symbol. 0 is any depth.
    max_definition_depth: int = 0

    def __reduce__(self) -> tuple[Callable[[str], "Grammar"], tuple[str]]:
        """Grammars are compared by identity, which must survive the trip to a worker."""
        return _grammar_called, (self.name,)


PYTHON = Grammar(
    "python",
    "tree_sitter_python:language",
    ".py .pyi .pyw",
    "python pypy",
    continuers="else|elif|except|finally",
    chained_type="assignment",
)
_ELSE_OR_LABEL = r"else|catch|case|default|[\w ]+(?=:)"
C = Grammar("c", "tree_sitter_c:language", ".c .h", has_macros=True, continuers=_ELSE_OR_LABEL)
CPP = Grammar(
    "cpp",
    "tree_sitter_cpp:language",
    ".cc .cpp .cxx .c++ .C .hh .hpp .hxx .h++ .H .ipp .tpp .tcc .inl .cppm .ixx",
    separator="::",
    has_macros=True,
    has_operators=True,
    qualifies_names=True,
    continuers=_ELSE_OR_LABEL,
)
BASH = Grammar(
    "bash",
    "tree_sitter_bash:language",
    ".sh .bash .bashrc .bash_profile .profile",
    "sh bash dash",
    continuers="else|elif|then|do|done|fi|esac",
    closers="done|fi|esac",
)
_JAVASCRIPT = Grammar(
    "javascript",
    "tree_sitter_javascript:language",
    ".js .jsx .mjs .cjs",
    "node nodejs",
    has_prototypes=True,
    qualifies_names=True,
    private_mark="#",
)
_TYPESCRIPT = _JAVASCRIPT._replace(
    name="typescript", loader="tree_sitter_typescript:language_typescript", suffixes=".ts .mts .cts", interpreters=""
)
# Three levels of keys.
JSON = Grammar("json", "tree_sitter_json:language", ".json .webmanifest", max_definition_depth=6)
JSONC = JSON._replace(name="jsonc", suffixes=".jsonc .code-workspace .code-snippets .eslintrc .babelrc")
# Headings need no parser.
MARKDOWN = Grammar("markdown", "", ".md .markdown .mdx", separator=" > ")

GRAMMARS = (
    PYTHON,
    _JAVASCRIPT,
    _TYPESCRIPT,
    _TYPESCRIPT._replace(name="tsx", loader="tree_sitter_typescript:language_tsx", suffixes=".tsx"),
    Grammar("rust", "tree_sitter_rust:language", ".rs", separator="::", continuers="else|where"),
    Grammar("go", "tree_sitter_go:language", ".go", continuers=r"case|default|\w+(?=:)"),
    C,
    CPP,
    Grammar("java", "tree_sitter_java:language", ".java"),
    Grammar(
        "lua",
        "tree_sitter_lua:language",
        ".lua",
        "lua luajit",
        qualifies_names=True,
        continuers="else|elseif|then|do|end|until",
        closers="end",
    ),
    # The struct that a function returns is a generic type.
    Grammar("zig", "tree_sitter_zig:language", ".zig", continuers="else|catch", local_type="struct_declaration"),
    BASH,
    JSON,
    JSONC,
    MARKDOWN,
)

# Source code that no grammar here reads.
_OTHER_CODE = (
    ".rb .php .cs .fs .vb .kt .kts .scala .groovy .swift .m .mm .dart .ex .exs .erl .hs .ml .mli .clj .el .lisp "
    ".pl .pm .r .jl .nim .cr .pyx .cu .f90 .sol .sql .proto .tf .vue .svelte .astro .zsh .fish .ps1 .vim"
)

_OTHER_SUFFIXES = frozenset(_OTHER_CODE.split())
_BY_NAME = {grammar.name: grammar for grammar in GRAMMARS}
_BY_SUFFIX = {suffix: grammar for grammar in GRAMMARS for suffix in grammar.suffixes.split()}
_BY_INTERPRETER = {program: grammar for grammar in GRAMMARS for program in grammar.interpreters.split()}
_SHEBANG = re.compile(r"#! *\S*/(?:env +(?:-\S+ +)*)?([a-z]+)[\d.]*(?:\s|$)")
# The programs that read these allow trailing commas.
_LENIENT_JSON = re.compile(r"(?:^|/)(?:(?:[tj]sconfig|\.?devcontainer|\.eslintrc)[^/]*|\.(?:vscode|zed)/[^/]*)$")
_ONLY_IN_CPP = re.compile(
    r"\n[ \t]*+(?:template ?<|namespace(?: [\w:]+)?\s*\{|class \w[\w ]*+\s*[:{;]|using [\w: ]+[=;]"
    r"|(?:public|private|protected):|#include <[a-z_]+>)"
)


def grammar_by_name(path: str) -> Grammar | None:
    """The grammar that the file's name suggests."""
    suffix = _suffix(path)
    return _BY_SUFFIX.get(suffix) or _BY_SUFFIX.get(suffix.lower())


def is_code_without_grammar(path: str) -> bool:
    return _suffix(path).lower() in _OTHER_SUFFIXES


def grammar_for(path: str, document: Document) -> Grammar | None:
    grammar = grammar_by_name(path)
    if grammar is None:
        shebang = _SHEBANG.match(document.text, 0, 200)
        return _BY_INTERPRETER.get(shebang[1]) if shebang else None
    if grammar is JSON and _LENIENT_JSON.search(path):
        return JSONC
    if path.endswith(".h") and _ONLY_IN_CPP.search("\n" + document.normalised[:100_000]):
        return CPP
    return grammar


def _grammar_called(name: str) -> Grammar:
    return _BY_NAME[name]


def _suffix(path: str) -> str:
    name = os.path.basename(path)
    return name[name.rfind(".") :] if "." in name else ""
