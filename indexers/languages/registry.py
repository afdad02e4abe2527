"""The tables, gathered, and which grammar reads which file."""

import importlib
import os
import pkgutil
import re
from collections.abc import Sequence
from functools import cache
from types import ModuleType

from ...hashline.document import Document
from . import tables
from .grammars import Grammar
from .servers import Language, ServerKind

# Source code that no table covers.
_OTHER_CODE = frozenset(
    re.findall(
        r"\S+",
        ".fs .fsx .vb .groovy .gradle .m .mm .erl .hrl .ml .mli .clj .cljs .el .lisp .scm .rkt .pl .pm .r .jl .nim .cr "
        ".pyx .pxd .cu .cuh .f .f90 .sol .proto .graphql .astro .zsh .fish .ps1 .psm1 .bat .vim .cmake .nix .elm .lhs "
        ".purs .gleam .hx .tcl .pas .adb .ads .cob .v .sv .vhd .asm .s .gd .glsl .wgsl .sass .less .styl .coffee "
        ".erb .haml .eex .heex .cshtml .razor .jsp .twig .bzl .bazel .star .ino .odin .mojo .vala .res .jsonnet "
        ".cue .prisma .thrift .pp .awk .hlsl .metal .sml .f95 .svh .vhdl .liquid .hbs .ejs .pug .slim .just",
    )
)
_OTHER_CODE_FILES = frozenset(
    re.findall(r"\S+", "CMakeLists.txt Jenkinsfile justfile Justfile BUILD WORKSPACE BUCK Tiltfile meson.build .zshrc")
)
_SHEBANG = re.compile(r"#! *\S*/(?:env +(?:-\S+ +)*)?([a-z]+)[\d.]*(?:\s|$)")
_MAX_SIGN_CHARACTERS = 100_000


class Grammars:
    """A set of grammars. Where two claim a file, the later has it."""

    def __init__(self, grammars: Sequence[Grammar], problems: Sequence[str] = ()) -> None:
        # What is wrong with the settings that add to them.
        self.problems = problems
        self.by_name = {each.name: each for each in grammars}
        self._by_suffix = {suffix: each for each in grammars for suffix in each.suffixes.split()}
        self._by_file_name = {name: each for each in grammars for name in each.file_names.split()}
        self._by_interpreter = {program: each for each in grammars for program in each.interpreters.split()}

    def for_path(self, path: str) -> Grammar | None:
        """The grammar that the file's name suggests."""
        name, suffix = os.path.basename(path), suffix_of(path)
        return (
            self._by_file_name.get(name)
            or self._by_suffix.get(suffix)
            or self._by_suffix.get(suffix.lower())
            or (None if suffix.lower() in _OTHER_CODE else self._by_file_name.get(f"{name.partition('.')[0]}.*"))
        )

    def for_document(self, path: str, document: Document) -> Grammar | None:
        grammar = self.for_path(path)
        if grammar is None:
            shebang = _SHEBANG.match(document.text, 0, 200)
            return self._by_interpreter.get(shebang[1]) if shebang else None
        if twin := self.twin_of(grammar, path):
            if twin.path_sign and re.search(twin.path_sign, path):
                return twin
            if twin.text_sign and re.search(twin.text_sign, "\n" + document.normalised[:_MAX_SIGN_CHARACTERS]):
                return twin
        return grammar

    def twin_of(self, grammar: Grammar, path: str) -> Grammar | None:
        """The other grammar that a file of this name may be in."""
        return self.by_name[grammar.twin] if grammar.twin and path.endswith(grammar.shares) else None

    def lacks_grammar(self, path: str) -> bool:
        """Whether it is named like source code in a language that no grammar reads."""
        is_code = suffix_of(path).lower() in _OTHER_CODE or os.path.basename(path) in _OTHER_CODE_FILES
        return is_code and not self.for_path(path)


@cache
def built_in_tables() -> list[ModuleType]:
    return [importlib.import_module(f"{tables.__name__}.{each.name}") for each in pkgutil.iter_modules(tables.__path__)]


@cache
def built_in_grammars() -> Grammars:
    return Grammars([grammar for table in built_in_tables() for grammar in table.GRAMMARS])


@cache
def built_in_servers() -> list[ServerKind]:
    return [kind for table in built_in_tables() for kind in getattr(table, "SERVERS", ())]


@cache
def built_in_languages() -> list[Language]:
    return list({kind.language.name: kind.language for kind in built_in_servers()}.values())


def suffix_of(path: str) -> str:
    name = os.path.basename(path)
    return name[name.rfind(".") :] if "." in name else ""
