"""A definition's callers, what it calls, and the tests that reach it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from attrs import Factory, define

from ...indexers.definitions.definition_index import IndexedFile
from ...indexers.definitions.tokens import WHOLE, module_word, stem_of
from ...indexers.symbols.symbol import Symbol
from ...indexers.symbols.uses import Reference
from .names import Basis, Names
from .source import FUNCTIONS, TYPES, Definition, Source, last_part, owner_of
from .values import Values

# Files that use a name are examined up to this many, and up to the second for each step towards a test.
MAX_FILES, _MAX_FILES_TOWARDS_TESTS = 400, 12
_ENOUGH_TESTS = 3
_MAX_STEPS_TO_TESTS, _MAX_CALLERS_FOLLOWED = 2, 4
_MAX_REFERENCES_WITHIN = 400


class Edge(NamedTuple):
    """The place of a call or, for what is called, of its definition. `symbol` is the definition there."""

    source: Source
    line: int
    symbol: Symbol | None
    by: Basis
    is_certain: bool
    # For a test: the caller by way of which it reaches the definition.
    through: str | None = None

    @property
    def is_test(self) -> bool:
        if self.source.file.role == "test":
            return True
        return any(each.kind == "test" or each.qualified == "tests" for each in self.source.around(self.line))


@define
class Incoming:
    """Where a definition is used, and what could not be told."""

    calls: list[Edge] = Factory(list[Edge])
    # As a type, not by a call.
    uses: list[Edge] = Factory(list[Edge])
    # The paths and lines of calls that have its name, and may be of it or of a namesake.
    untraced: list[tuple[str, int]] = Factory(list[tuple[str, int]])
    unexamined_files: int = 0


class Edges:
    """The edges of one request. `check` stops it by raising."""

    def __init__(self, names: Names, check: Callable[[], None]) -> None:
        self._names, self._values, self._check = names, Values(names), check

    def incoming(self, target: Definition, max_files: int = MAX_FILES) -> Incoming:
        found = Incoming()
        self._add_incoming(target, found, max_files)
        source, symbol = target
        if symbol.kind == "constructor" or symbol.name == source.scopes.constructor:
            for owner in source.named(last_part(owner_of(symbol))):
                self._add_incoming(Definition(source, owner), found, max_files)
            found.calls = [each._replace(is_certain=False) if each.by != "type" else each for each in found.calls]
            found.uses = []
        return found

    def outgoing(self, target: Definition) -> list[Edge]:
        source, symbol = target
        edges: dict[tuple[int, str], Edge] = {}
        for reference in source.uses.within(symbol.first_line, symbol.end_line)[:_MAX_REFERENCES_WITHIN]:
            # What a class's methods call is theirs.
            is_own = symbol.kind not in TYPES or source.holder_at(reference.line) == symbol
            meaning = self._values.meaning(source, reference) if reference.kind == "call" and is_own else None
            for each in meaning.definitions[:1] if meaning else ():
                if meaning and (each.identity not in edges or meaning.is_certain):
                    edges[each.identity] = Edge(each.source, each.symbol.line, each.symbol, *meaning[1:3])
        return [edge for identity, edge in edges.items() if identity != target.identity]

    def tests(self, callers: list[Edge]) -> list[Edge]:
        """Those among the callers and, if they are few, those that call a caller."""
        tests = [each for each in callers if each.is_test]
        followed: set[tuple[int, str]] = set()
        for _ in range(_MAX_STEPS_TO_TESTS):
            further: list[Edge] = []
            for caller, definition in list(_functions_among(callers, followed))[:_MAX_CALLERS_FOLLOWED]:
                if len(tests) >= _ENOUGH_TESTS:
                    return tests
                edges = [_by_way_of(caller, each) for each in self.incoming(definition, _MAX_FILES_TOWARDS_TESTS).calls]
                tests += (each for each in edges if each.is_test)
                further += edges
            callers = further
        return tests

    def _add_incoming(self, target: Definition, found: Incoming, max_files: int) -> None:
        is_default = self._names.default_export(target.source) == target.symbol.name
        sources = self._users(target, is_default)
        found.unexamined_files += len(sources[max_files:])
        for source in sources[:max_files]:
            self._check()
            for reference in _references_to(source, target.symbol.name, is_default):
                meaning = self._values.meaning(source, reference)
                if meaning is None and reference.kind == "call" and reference.name == target.symbol.name:
                    found.untraced.append((source.path, reference.line))
                elif meaning and any(each.identity == target.identity for each in meaning.definitions):
                    edge = Edge(source, reference.line, source.holder_at(reference.line), *meaning[1:3])
                    (found.calls if reference.kind == "call" else found.uses).append(edge)

    def _users(self, target: Definition, is_default: bool) -> list[Source]:
        """The likeliest first: its own file, those that take the name from its module or name its type, the nearest."""
        reader, (source, symbol) = self._names.reader, target
        words = stem_of(source.path), module_word(source.folder)
        whole = [file for word in words for file in reader.using(WHOLE, word)] if is_default else []
        files = {file.id: file for file in (*reader.using(symbol.name), *whole)}
        likely: set[int] = set()
        if len(files) > _MAX_FILES_TOWARDS_TESTS:
            owner = last_part(owner_of(symbol))
            lists = [reader.using(owner)] if owner else [reader.using(symbol.name, word) for word in words if word]
            likely = {file.id for each in (*lists, whole) for file in each}

        def order(file: IndexedFile) -> tuple[bool, bool, bool, str]:
            return file != source.file, file.id not in likely, not file.path.startswith(source.folder), file.path

        sources = map(self._names.source, sorted(files.values(), key=order))
        return [each for each in sources if each.family == source.family]


def _references_to(source: Source, name: str, is_default: bool) -> list[Reference]:
    """Those that may be. An import can give it another name."""
    imports = (each for each in source.uses.imports if each.name == name or (is_default and not each.name))
    aliases = {each.alias for each in imports if each.alias} - {name}
    others = (each for alias in aliases for each in source.uses.named(alias) if not each.receiver)
    return sorted([*source.uses.named(name), *others], key=lambda each: each.line)


def _functions_among(callers: list[Edge], followed: set[tuple[int, str]]) -> Iterator[tuple[Edge, Definition]]:
    for caller in sorted(callers, key=lambda each: not each.is_certain):
        if caller.symbol and caller.symbol.kind in FUNCTIONS and not caller.is_test:
            definition = Definition(caller.source, caller.symbol)
            if definition.identity not in followed:
                followed.add(definition.identity)
                yield caller, definition


def _by_way_of(caller: Edge, edge: Edge) -> Edge:
    through = caller.symbol and caller.symbol.qualified
    weaker = edge if caller.is_certain else caller
    return edge._replace(by=weaker.by, is_certain=weaker.is_certain, through=through)
