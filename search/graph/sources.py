"""The files of one request, and which of them define a name."""

import re
from collections.abc import Callable

from ...indexers.definitions.definition_index import IndexedFile
from ...indexers.definitions.reader import Reader
from ...indexers.languages.registry import Grammars
from ...workspace.view.view import Snapshot
from .meaning import OUTSIDE, Meaning
from .source import MEMBERS, TYPES, Definition, Source, last_part, owner_of

# A name that more files define is not looked up by itself.
MAX_NAMESAKES = 40
_OVERRIDE = re.compile(r"\b[Oo]verride\b")


class Sources:
    """One `Source` for each file, made when it is first needed."""

    def __init__(self, reader: Reader, grammars: Grammars, load: Callable[[IndexedFile], Snapshot]) -> None:
        self.reader = reader
        self._grammars, self._load = grammars, load
        self._sources: dict[int, Source] = {}
        self._definers: dict[tuple[str, str], list[Source]] = {}

    def of(self, file: IndexedFile) -> Source:
        if file.id not in self._sources:
            grammar = self._grammars.for_path(file.path)
            # The scripts of a page or a component, of a notebook, or with no suffix.
            if grammar and grammar.has_parts:
                grammar = self._grammars.by_name["javascript"]
            elif not grammar and file.row.tag and ("." not in file.path[-6:] or file.path.endswith(".ipynb")):
                grammar = self._grammars.for_document(*self._load(file).document.as_code(file.path))
            self._sources[file.id] = Source(self.reader, file, grammar, self._load)
        return self._sources[file.id]

    def defining(self, source: Source, name: str) -> list[Source]:
        """The files that may, among those whose names this one can use."""
        key = source.family, name
        if key not in self._definers:
            sources = map(self.of, self.reader.defining(name))
            self._definers[key] = [each for each in sources if each.family == source.family]
        return self._definers[key]

    def by_name(self, source: Source, name: str, *, is_member: bool) -> Meaning | None:
        """The one definition that has this name, if only one has."""
        definers = self.defining(source, name)
        if len(definers) > MAX_NAMESAKES:
            return None
        found = [Definition(each, symbol) for each in definers for symbol in each.named(name)]
        if not is_member:
            found = [each for each in found if each.symbol.kind not in MEMBERS or source.scopes.has_implicit_self]
        if any(each.symbol.kind in TYPES for each in found):
            # A constructor that is written apart, as `A::A() {`, is no rival of its type.
            found = [each for each in found if each.symbol.kind in TYPES or last_part(owner_of(each.symbol)) != name]
        if source.file.role != "test":
            found = [each for each in found if each.source.file.role != "test"]
        if len({each.identity for each in found}) > 1 or any(map(_implements_another, found[:1])):
            return None
        return Meaning(found, "name") if found else OUTSIDE


def _implements_another(definition: Definition) -> bool:
    """A method that is the workspace's only one of its name, and overrides another, shares that name with a library."""
    source, symbol = definition
    if symbol.kind != "method":
        return False
    head = source.before_name(symbol)
    of_trait = any(each.kind == "impl" and " for " in each.name for each in source.around(symbol.line))
    return of_trait or _OVERRIDE.search("\n".join(head)) is not None
