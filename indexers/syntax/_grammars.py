"""Which grammar reads which file. Each is loaded when it is first needed."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from ...hashline._document import Document


class Grammar(NamedTuple):
    name: str
    # "module:function" of the wheel that holds it.
    loader: str
    suffixes: str
    # Programs that a `#!` line may name, without their version.
    interpreters: str = ""
    # Between the parts of a qualified name.
    separator: str = "."
    has_macros: bool = False
    # Of the nodes that may define a symbol. 0 is any depth.
    max_definition_depth: int = 0

    def __reduce__(self) -> tuple[Callable[[str], "Grammar"], tuple[str]]:
        """Grammars are compared by identity, which must survive the trip to a worker."""
        return _grammar_called, (self.name,)


PYTHON = Grammar("python", "tree_sitter_python:language", ".py .pyi .pyw", "python pypy")
C = Grammar("c", "tree_sitter_c:language", ".c .h", has_macros=True)
CPP = Grammar(
    "cpp",
    "tree_sitter_cpp:language",
    ".cc .cpp .cxx .c++ .C .hh .hpp .hxx .h++ .H .ipp .tpp .tcc .inl .cppm .ixx",
    separator="::",
    has_macros=True,
)
BASH = Grammar("bash", "tree_sitter_bash:language", ".sh .bash .bashrc .bash_profile .profile", "sh bash dash")
# Three levels of keys.
JSON = Grammar("json", "tree_sitter_json:language", ".json .webmanifest", max_definition_depth=6)
JSONC = JSON._replace(name="jsonc", suffixes=".jsonc .code-workspace .code-snippets .eslintrc .babelrc")
# Headings need no parser.
MARKDOWN = Grammar("markdown", "", ".md .markdown .mdx", separator=" > ")

GRAMMARS = (
    PYTHON,
    Grammar("javascript", "tree_sitter_javascript:language", ".js .jsx .mjs .cjs", "node nodejs"),
    Grammar("typescript", "tree_sitter_typescript:language_typescript", ".ts .mts .cts"),
    Grammar("tsx", "tree_sitter_typescript:language_tsx", ".tsx"),
    Grammar("rust", "tree_sitter_rust:language", ".rs", separator="::"),
    Grammar("go", "tree_sitter_go:language", ".go"),
    C,
    CPP,
    Grammar("java", "tree_sitter_java:language", ".java"),
    Grammar("lua", "tree_sitter_lua:language", ".lua", "lua luajit"),
    Grammar("zig", "tree_sitter_zig:language", ".zig"),
    BASH,
    JSON,
    JSONC,
    MARKDOWN,
)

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
    name = os.path.basename(path)
    suffix = name[name.rfind(".") :] if "." in name else ""
    return _BY_SUFFIX.get(suffix) or _BY_SUFFIX.get(suffix.lower())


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
