"""Which of ast-grep's languages reads which file, and what a pattern needs around it there."""

import os
from typing import NamedTuple


class AstLanguage(NamedTuple):
    """One of ast-grep's languages."""

    name: str
    suffixes: str
    # Code around a pattern, which stands for the `@`. Much is valid only in a function or a class.
    contexts: tuple[str, ...] = ()
    # Kinds of node whose code is not parsed, or not rightly.
    opaque: tuple[str, ...] = ()
    # Nearly any text parses, so that a pattern does says little.
    is_lenient: bool = False
    # Kinds of parent and child, where the grammar takes the child anywhere and the language only at the end.
    only_last: tuple[str, ...] = ()


_C = ("@;", "void _(){@;}", "void _(){@\n}", "int _=@;", "struct _{@\n};")
_JAVA = ("class _W{@\n}", "class _W{void _w(){@;}}", "class _W{void _w(){@\n}}", "class _W{int _w=@;}")
_SCRIPT = ("(@)", "({@})", "class _W{@\n}")
# The grammar reads `2 * f(a)` as a call of `2 * f`.
_SWIFT_CALLS = tuple(f"call_expression > {kind}_expression" for kind in ("additive", "multiplicative", "prefix"))
_PYTHON_BRANCHES = "conditional_expression > conditional_expression", "conditional_expression > lambda"
_LANGUAGES = (
    AstLanguage("bash", ".sh .bash"),
    AstLanguage("c", ".c .h", _C, ("preproc_arg",)),
    AstLanguage("cpp", ".cc .cpp .cxx .c++ .hh .hpp .hxx .ipp .cu", _C, ("preproc_arg",)),
    AstLanguage("csharp", ".cs", _JAVA),
    AstLanguage("css", ".css", ("_w{@;}", "_w{@}", "_w{_v:@;}")),
    AstLanguage("dart", ".dart", ("void _(){@;}", "void _(){@\n}", "class _W{@\n}")),
    AstLanguage("elixir", ".ex .exs"),
    AstLanguage("go", ".go", ("@\n", "func _(){\n@\n}\n", "var _=@\n")),
    AstLanguage("haskell", ".hs", ("_w = @",)),
    AstLanguage("hcl", ".hcl .tf .tfvars", ("_w = @\n",)),
    AstLanguage("html", ".html .htm", opaque=("raw_text",), is_lenient=True),
    AstLanguage("java", ".java", _JAVA),
    AstLanguage("javascript", ".js .mjs .cjs .jsx", _SCRIPT),
    AstLanguage("json", ".json", ("{@}",)),
    AstLanguage("kotlin", ".kt .kts", ("@\n", "fun _w(){\n@\n}\n")),
    AstLanguage("lua", ".lua", ("_w = @",)),
    AstLanguage("nix", ".nix", ("{@}",)),
    AstLanguage("php", ".php", ("<?php @", "<?php @;", "<?php class _W{@\n}")),
    AstLanguage("python", ".py .pyi .pyw", ("{@}", "_w(@)"), only_last=_PYTHON_BRANCHES),
    AstLanguage("ruby", ".rb .rake .gemspec"),
    AstLanguage("rust", ".rs", ("@;", "fn _w(){@\n}", "type _W=@;"), ("token_tree",)),
    AstLanguage("scala", ".scala .sc .sbt", ("def _w = {\n@\n}\n",)),
    AstLanguage("solidity", ".sol", ("contract _W{@\n}", "function _w(){@;}", "function _w(){@\n}")),
    AstLanguage("swift", ".swift", ("@\n",), _SWIFT_CALLS),
    AstLanguage("tsx", ".tsx", (*_SCRIPT, "type _W=@")),
    AstLanguage("typescript", ".ts .mts .cts", (*_SCRIPT, "type _W=@")),
    AstLanguage("yaml", ".yaml .yml", is_lenient=True),
)
BY_SUFFIX = {suffix: language for language in _LANGUAGES for suffix in language.suffixes.split()}


def language_for(path: str) -> AstLanguage | None:
    return BY_SUFFIX.get(os.path.splitext(path)[1])
