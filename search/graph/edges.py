"""A definition's callers, what it calls, its overrides, and the tests that reach it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from attrs import Factory, define

from ...indexers.definitions.definition_index import IndexedFile
from ...indexers.definitions.tokens import WHOLE, module_word, stem_of
from ...indexers.symbols.symbol import Symbol
from ...indexers.symbols.uses import Reference
from .exports import default_export
from .meaning import Basis
from .names import Names
from .properties import is_property, reads_of
from .source import FUNCTIONS, TYPES, Definition, Source, last_part, owner_of
from .values import Values

# Files that use a name are examined up to this many, and up to the second for each step towards a test.
MAX_FILES, _MAX_FILES_TOWARDS_TESTS = 400, 12
_MAX_TESTS_OF_A_CALLER = 5
_ENOUGH_TESTS = 3
_MAX_STEPS_TO_TESTS, _MAX_CALLERS_FOLLOWED = 2, 4
_MAX_REFERENCES_WITHIN = 400
_MAX_ALIASES = 5


class Edge(NamedTuple):
    """The place of a call or, for what is called, of its definition. `symbol` is the definition there."""

    source: Source
    line: int
    symbol: Symbol | None
    by: Basis
    is_certain: bool
    # What is called there, if that is not the definition itself: one of its callers, or a method that it overrides.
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
        self._reaches: dict[object, bool] = {}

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

    def overrides(self, target: Definition) -> tuple[list[Edge], int]:
        """The methods of its name in the types that extend or implement its own, and how many files were left out."""
        names, (source, symbol) = self._names, target
        owner = names.owner(target) if symbol.kind in ("method", "function", "declaration") else None
        if owner is None or symbol.name == source.scopes.constructor:
            return [], 0
        sources = sorted(names.sources.defining(source, symbol.name), key=lambda each: (each != source, each.path))
        edges: list[Edge] = []
        for other in sources[:MAX_FILES]:
            self._check()
            for each in other.named(symbol.name):
                method = Definition(other, each)
                if _trait_of(method) == owner.symbol.name and owner.symbol.kind == "trait":
                    edges.append(Edge(other, each.line, each, "name", False))
                elif (own := names.owner(method)) and own.identity != owner.identity and names.is_kind_of(own, owner):
                    edges.append(Edge(other, each.line, each, "type", False))
        return edges, len(sources[MAX_FILES:])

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
                tests += [each for each in edges if each.is_test][:_MAX_TESTS_OF_A_CALLER]
                further += edges
            callers = further
        return tests

    def _add_incoming(self, target: Definition, found: Incoming, max_files: int) -> None:
        name = target.symbol.name
        is_default, is_read = default_export(target.source) == name, is_property(target)
        sources = self._users(target, name, is_default, is_read)
        # A file may pass it on under another name.
        imports = (each for source in sources[:max_files] for each in source.uses.imports)
        aliases = sorted({each.alias for each in imports if each.name == name and each.alias not in ("", name)})
        for alias in aliases[:_MAX_ALIASES]:
            sources = list(dict.fromkeys([*sources, *self._users(target, alias)]))
        found.unexamined_files += len(sources[max_files:])
        for source in sources[:max_files]:
            self._check()
            for reference in _references_to(source, [name, *aliases], is_default):
                self._add_reference(target, source, reference, found, may_be_certain=True)
            for reference in reads_of(source, name) if is_read else ():
                self._add_reference(target, source, reference, found, may_be_certain=False)

    def _add_reference(
        self, target: Definition, source: Source, reference: Reference, found: Incoming, *, may_be_certain: bool
    ) -> None:
        self._check()
        meaning, line = self._values.meaning(source, reference), reference.line
        if meaning is None:
            if reference.kind == "call" and reference.name == target.symbol.name:
                found.untraced.append((source.path, line))
        elif any(each.identity == target.identity for each in meaning.definitions):
            edge = Edge(source, line, source.holder_at(line), meaning.by, meaning.is_certain and may_be_certain)
            (found.calls if reference.kind == "call" else found.uses).append(edge)
        elif (called := meaning.taken_from) and meaning.definitions:
            member = meaning.definitions[0]
            # An interface that is made of others passes a call on to whatever implements that one.
            declaring = self._names.owner(member) if source.scopes.is_structural else None
            called = declaring if declaring and declaring.symbol.kind == "interface" == called.symbol.kind else called
            if self._may_reach(called, meaning.is_exact, target):
                found.calls.append(Edge(source, line, source.holder_at(line), "type", False, member.symbol.qualified))

    def _may_reach(self, called: Definition, is_exact: bool, target: Definition) -> bool:
        """A call on a base type may run the target, and a call on an implementation is one of its interface."""
        key = called.identity, is_exact, target.identity
        if key not in self._reaches:
            names, owner = self._names, self._names.owner(target)
            is_abstract = owner is not None and owner.symbol.kind in ("interface", "trait")
            self._reaches[key] = owner is not None and (
                (not is_exact and names.is_kind_of(owner, called)) or (is_abstract and names.is_kind_of(called, owner))
            )
        return self._reaches[key]

    def _users(self, target: Definition, name: str, is_default: bool = False, is_read: bool = False) -> list[Source]:
        """The likeliest first: its own file, those that take the name from its module or name its type, the nearest."""
        reader, (source, symbol) = self._names.sources.reader, target
        words = stem_of(source.path), module_word(source.folder)
        whole = [file for word in words for file in reader.using(WHOLE, word)] if is_default else []
        files = {file.id: file for file in (*(reader.with_word(name) if is_read else reader.using(name)), *whole)}
        likely: set[int] = set()
        if len(files) > _MAX_FILES_TOWARDS_TESTS:
            owner = last_part(owner_of(symbol))
            lists = [reader.using(owner)] if owner else [reader.using(name, word) for word in words if word]
            likely = {file.id for each in (*lists, whole) for file in each}

        def order(file: IndexedFile) -> tuple[bool, bool, bool, str]:
            return file != source.file, file.id not in likely, not file.path.startswith(source.folder), file.path

        sources = map(self._names.sources.of, sorted(files.values(), key=order))
        return [each for each in sources if each.family == source.family]


def _references_to(source: Source, names: Sequence[str], is_default: bool) -> list[Reference]:
    """Those that may be. A default export goes by any name."""
    wholes = (each.alias for each in source.uses.imports if is_default and each.alias and not each.name)
    others = (each for alias in {*wholes} - {*names} for each in source.uses.named(alias) if not each.receiver)
    return sorted([*(each for name in names for each in source.uses.named(name)), *others], key=lambda each: each.line)


def _trait_of(method: Definition) -> str:
    """The `A` of the `impl A for B` that holds it, or nothing."""
    source, symbol = method
    heads = (each.name.removeprefix("impl ") for each in source.around(symbol.line) if each.kind == "impl")
    return next((last_part(head.partition(" for ")[0].partition("<")[0]) for head in heads if " for " in head), "")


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
