"""Following an import to its definitions, through the modules that pass a name on."""

from collections.abc import Callable, Sequence

from ...indexers.definitions.tokens import module_word
from ...indexers.symbols.symbol import Symbol
from ...indexers.symbols.uses import Import
from .exports import default_export, has_export_statements, is_exported, listed_as, takes_default
from .meaning import MAX_STEPS, OUTSIDE, Meaning, either, meaning_of
from .modules import Module, Modules
from .source import FUNCTIONS, MEMBERS, TYPES, Definition, Source, owner_of
from .sources import MAX_NAMESAKES, Sources


class Imports:
    """The imports of one request. `within` gives a type's member. `steps` counts the modules passed so far."""

    def __init__(self, sources: Sources, within: Callable[[Meaning, str], Meaning | None]) -> None:
        self._sources, self._within = sources, within
        self._modules = Modules(sources.reader, sources.of)
        self._exported: dict[tuple[int, str], Meaning | None] = {}

    def imported_as(self, source: Source, name: str, imports: Sequence[Import], steps: int) -> Meaning | None:
        found = self._through(source, imports, steps)
        is_later = source.scope_of(imports[0]) is None and _has_wildcard_after(source, imports[-1].line)
        return either(found, self.through_wildcards(source, name, steps)) if found and is_later else found

    def with_rivals(self, source: Source, name: str, own: Meaning, imports: Sequence[Import], steps: int) -> Meaning:
        """A file may both define and import a name, as where a definition stands in for an import that fails."""
        if imports:
            return either(own, self._through(source, imports, steps)).doubted("name")
        is_later = _has_wildcard_after(source, own.definitions[-1].symbol.line)
        return either(own, self.through_wildcards(source, name, steps)) if is_later else own

    def through_wildcards(self, source: Source, name: str, steps: int) -> Meaning | None:
        imports = source.bindings.get("*", ()) if source.scopes.separator else ()
        modules = [self._modules.imported(source, each.module) for each in imports]
        # The files that one gathers often import from it in turn, so those that define the name are asked alone.
        definers = self._sources.defining(source, name) if modules else []
        defining = [
            each for each in modules if any(own in definers and top_level(own, name, ()) for own in each.sources)
        ]
        found = self._found_in(defining, name, steps) or self._found_in(modules, name, steps)
        if not found:
            return None
        meaning, module = found[0]
        # A file that a script only runs, or a module with a list of its exports, need not pass the name on.
        is_certain = module.is_certain and len(found) == 1 and steps > 0
        return meaning.after(Meaning((), "import", is_certain))

    def _through(self, source: Source, imports: Sequence[Import], steps: int) -> Meaning | None:
        meanings = [self._imported(source, each, steps) for each in imports]
        first = next((each for each in meanings if each and not each.is_outside), meanings[0])
        return first if all(each == first for each in meanings) else first and first.doubted("name")

    def _imported(self, source: Source, imported: Import, steps: int) -> Meaning | None:
        if not source.scopes.separator:
            return self._by_folder_name(source, imported)
        if "::" in imported.name:
            # `use a::{b::c}`.
            steps_between, _, last = imported.name.rpartition("::")
            imported = imported._replace(module=f"{imported.module}::{steps_between}", name=last)
        module, name = self._modules.imported(source, imported.module), imported.name
        whole = Meaning((), "import", module.is_certain, module.sources)
        if name in ("", "self"):
            return _with_default(source, imported, whole)
        found = self.in_module(module.sources, name, steps)
        package, _, owner = imported.module.rpartition(".")
        if not module.sources and source.scopes.shares_folder and package and owner[:1].isupper():
            # A member of a class, as in `import static a.B.c`.
            holder = self._imported(source, Import(package, imported.line, owner), steps)
            return holder if holder is None or holder.is_outside else self._within(holder, name)
        if found is None and source.scopes.folder_files:
            inner = f"{imported.module.removesuffix('.')}{source.scopes.separator}{name}"
            if (module := self._modules.imported(source, inner)).sources:
                return Meaning((), "import", module.is_certain, module.sources)
        if found is None and (module.sources or module_word(imported.module) in source.scopes.own_roots.split()):
            return self._sources.by_name(source, name, is_member=False)
        return found.after(whole) if found else OUTSIDE

    def _by_folder_name(self, source: Source, imported: Import) -> Meaning | None:
        """Where a module's name is no path, its last word is mostly that of the file or its folder all the same."""
        name, word = imported.name or module_word(imported.module), module_word(imported.module).lower()
        definers = self._sources.defining(source, name)
        near = [each for each in definers if word in each.path.lower().replace(".", "/").split("/")[-3:]]
        found = [Definition(each, symbol) for each in near[:MAX_NAMESAKES] for symbol in each.named(name)]
        found = [each for each in found if each.symbol.kind not in MEMBERS]
        if len({each.identity for each in found}) == 1:
            return Meaning(found, "name")
        return self._sources.by_name(source, name, is_member=False)

    def in_module(self, module: Sequence[Source], name: str, steps: int) -> Meaning | None:
        if len(module) > 2:
            definers = self._sources.defining(module[0], name)
            module = [each for each in module if each in definers]
        found = [meaning for each in module if (meaning := self._exported_by(each, name, steps))]
        if len(found) > 1:
            return Meaning([each for meaning in found for each in meaning.definitions], "name", False, found[0].module)
        return found[0] if found else self._submodule(module, name)

    def _submodule(self, module: Sequence[Source], name: str) -> Meaning | None:
        for source in module:
            if source.scopes.has_packages and self._modules.place_of(source) == source.folder:
                inner = self._modules.at(source, f"{source.folder}/{name}".lstrip("/"))
                return Meaning((), "import", True, inner.sources) if inner.sources else None
        return None

    def _exported_by(self, source: Source, name: str, steps: int) -> Meaning | None:
        key = source.file.id, name
        if key not in self._exported and steps < MAX_STEPS:
            # Imports may go round in a circle.
            self._exported[key] = None
            self._exported[key] = self._find_export(source, name, steps + 1)
        return self._exported.get(key)

    def _find_export(self, source: Source, name: str, steps: int) -> Meaning | None:
        scopes = source.scopes
        listed = listed_as(source, name) if scopes.default_export else None
        imports = [] if scopes.shares_folder else source.imports_at(listed or name, 0)
        own = top_level(source, listed or name, imports)
        is_private = bool(scopes.default_export) and not listed and not any(is_exported(source, each) for each in own)
        if own and not (is_private and has_export_statements(source)):
            found = meaning_of([Definition(source, each) for each in own], "name" if is_private else "import")
            return self.with_rivals(source, name, found, imports, steps)
        if imports:
            return self.imported_as(source, name, imports, steps)
        return None if scopes.shares_folder else self.through_wildcards(source, name, steps)

    def _found_in(self, modules: Sequence[Module], name: str, steps: int) -> list[tuple[Meaning, Module]]:
        meanings = ((self.in_module(module.sources, name, steps), module) for module in modules)
        return [(each, module) for each, module in meanings if each and not each.is_outside]


def top_level(source: Source, name: str, imports: Sequence[Import]) -> list[Symbol]:
    """Without the variables that only hold what is imported."""
    holders = ("", *source.scopes.export_holders.split())
    found = (each for each in source.named(name) if owner_of(each) in holders and each.kind not in MEMBERS)
    return [each for each in found if not any(each.first_line <= other.line <= each.end_line for other in imports)]


def _has_wildcard_after(source: Source, line: int) -> bool:
    """One that replaces what the line has bound."""
    return source.scopes.binds_in_order and any(each.line > line for each in source.bindings.get("*", ()))


def _with_default(importer: Source, imported: Import, whole: Meaning) -> Meaning:
    for source in whole.module if importer.scopes.default_export else ():
        is_default = takes_default(importer, imported.alias, source)
        if name := default_export(source):
            found = [Definition(source, each) for each in source.named(name) if not each.depth]
            module = () if is_default and any(each.symbol.kind in TYPES for each in found) else whole.module
            is_certain = whole.is_certain and len(found) == 1 and found[0].symbol.kind in TYPES | FUNCTIONS
            return Meaning(found, "import", is_certain, module)
        if is_default:
            # It may be an object that gathers the module's functions.
            return whole.doubted("name")
    return whole
