"""One indexed file, as names are looked up in it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from ...indexers.definitions.definition_index import IndexedFile
from ...indexers.definitions.entry import FileUses
from ...indexers.definitions.reader import Reader
from ...indexers.definitions.tokens import module_word
from ...indexers.languages.grammars import Grammar, Scopes
from ...indexers.symbols.symbol import Symbol
from ...indexers.symbols.uses import Import, Reference
from ...workspace.view.view import Snapshot

TYPES = frozenset(("class", "struct", "union", "enum", "interface", "trait", "object", "type", "module", "namespace"))
# They add members to a type that is defined elsewhere.
EXTENSIONS = frozenset(("impl", "extension"))
FUNCTIONS = frozenset(("function", "method", "constructor", "test"))
MEMBERS = frozenset(("method", "field", "member", "property"))
# No name in code refers to one of these.
UNNAMED = EXTENSIONS | {"constructor", "declaration", "test", "heading", "key", "section", "item", "rule", "element"}
_REBINDING = re.compile(r"\n(?:[ \t]*+global |for |with .* as )([\w, ]+?)(?: in |:| *+(?:#|$))", re.MULTILINE)
_SEPARATOR = re.compile(r"::|[.:\\]")


class Source:
    """A file's symbols, imports and text. Each is fetched when it is first needed."""

    def __init__(
        self, reader: Reader, file: IndexedFile, grammar: Grammar | None, load: Callable[[IndexedFile], Snapshot]
    ) -> None:
        self.file, self.path = file, file.path
        self.folder = file.path.rpartition("/")[0]
        self.scopes = grammar.scopes if grammar else Scopes()
        self.family = self.scopes.family or (grammar.name if grammar else "")
        self._reader, self._load = reader, load
        self._named: dict[str, list[Symbol]] = {}
        self._around: dict[int, list[Symbol]] = {}
        self._holders: dict[int, Symbol | None] = {}

    @cached_property
    def snapshot(self) -> Snapshot:
        return self._load(self.file)

    @property
    def lines(self) -> list[str]:
        return self.snapshot.document.lines

    @property
    def text(self) -> str:
        return self.snapshot.document.normalised

    @cached_property
    def global_names(self) -> set[str]:
        """Those that a function, a loop or a `with` may bind for the whole file."""
        lists = _REBINDING.findall(self.text) if self.scopes.binds_in_order else []
        return {name.strip() for each in lists for name in each.split(",")}

    @property
    def symbols(self) -> Sequence[Symbol]:
        return self._reader.outline(self.file).whole.symbols

    @property
    def uses(self) -> FileUses:
        return self._reader.uses(self.file)

    @cached_property
    def bindings(self) -> dict[str, list[Import]]:
        """The imports, by the name that each goes by here. Those that take every name go by `*`."""
        bindings: dict[str, list[Import]] = {}
        for each in self.uses.imports:
            bindings.setdefault(self._bound_name(each), []).append(each)
        return bindings

    def imports_at(self, name: str, line: int) -> list[Import]:
        """Those of the innermost function or module around the line that has any. Line 0 is outside them all."""
        imports = self.bindings.get(name, [])
        for scope in [*reversed(self.scopes_around(line)), None] if imports else ():
            if found := [each for each in imports if self.scope_of(each) == scope]:
                return found
        return imports if imports and name in self.global_names else []

    def scopes_around(self, line: int) -> list[Symbol]:
        """The definitions that keep their imports to themselves, the outermost first."""
        holders = (each for each in self.around(line) if each.kind in FUNCTIONS or each.kind == "module")
        # `mod a;` is itself an import.
        return [each for each in holders if each.kind != "module" or each.end_line > each.line]

    def scope_of(self, imported: Import) -> Symbol | None:
        return next(reversed(self.scopes_around(imported.line)), None)

    def named_outside_members(self, symbol: Symbol) -> list[Reference]:
        """The types that a type names so, which are those that it extends, embeds or includes."""
        spans = self._reader.outline(self.file).own_lines(symbol).spans
        return [each for first, last in spans for each in self.uses.within(first, last) if each.kind == "type"]

    def named(self, name: str) -> list[Symbol]:
        """Those that a name in code can refer to."""
        if name not in self._named:
            self._named[name] = [
                each for each in self._reader.outline(self.file).named(name) if each.kind not in UNNAMED
            ]
        return self._named[name]

    def declared(self, name: str) -> list[Symbol]:
        """The heads of functions whose bodies are elsewhere, or nowhere."""
        return [each for each in self._reader.outline(self.file).named(name) if each.kind == "declaration"]

    def around(self, line: int) -> list[Symbol]:
        """The outermost first."""
        if line not in self._around:
            self._around[line] = self._reader.outline(self.file).around(line)
        return self._around[line]

    def before_name(self, symbol: Symbol) -> list[str]:
        """The lines of a definition up to its name: its decorators, keywords and type."""
        return [*self.lines[symbol.first_line - 1 : symbol.line - 1], self.lines[symbol.line - 1][: symbol.column]]

    def holder_at(self, line: int) -> Symbol | None:
        """The function that a line belongs to, or else any definition."""
        if line not in self._holders:
            around = self.around(line)
            functions = [each for each in around if each.kind in FUNCTIONS]
            self._holders[line] = next(reversed(functions or around), None)
        return self._holders[line]

    def local_lines(self, line: int) -> range:
        """Those that could give a name a meaning of its own here: the outermost function's, or else the statement's."""
        around = self.around(line)
        function = next((each for each in around if each.kind in FUNCTIONS), None)
        # An indented definition that no other holds may lie in a function with no name.
        if function and not self.lines[around[0].first_line - 1][:1].isspace():
            return range(function.first_line, function.end_line + 1)
        position = bisect_right(self._statement_starts, line, hi=len(self._statement_starts) - 1)
        return range(self._statement_starts[position - 1], self._statement_starts[position])

    @cached_property
    def _statement_starts(self) -> list[int]:
        """The lines that are not indented, between the first line and the one after the last."""
        starts = (number for number, text in enumerate(self.lines, 1) if text[:1].strip(" \t)]}"))
        return [1, *starts, len(self.lines) + 1]

    def _bound_name(self, imported: Import) -> str:
        if imported.alias or imported.name:
            name = imported.alias or imported.name.rpartition("::")[2]
            return {".": "*", "self": module_word(imported.module)}.get(name, name)
        if self.scopes.shares_folder:
            return module_word(imported.module)
        # `export * from "./a"` names no module that code could refer to.
        return "*" if self.scopes.separator == "/" else imported.module


class Definition(NamedTuple):
    """A symbol and its file."""

    source: Source
    symbol: Symbol

    @property
    def identity(self) -> tuple[int, str]:
        """Overloads share one."""
        return self.source.file.id, self.symbol.qualified


def owner_of(symbol: Symbol) -> str:
    """The qualified name of what holds it, or nothing."""
    return symbol.qualified.removesuffix(symbol.name).rstrip(".:\\")


def last_part(qualified: str) -> str:
    return _SEPARATOR.split(qualified)[-1]
