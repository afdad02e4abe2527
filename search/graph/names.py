"""What a name means where it stands, by the file's own definitions and its imports."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from ...indexers.definitions.definition_index import IndexedFile
from ...indexers.definitions.reader import Reader
from ...indexers.definitions.tokens import module_word
from ...indexers.languages.registry import Grammars
from ...indexers.symbols.symbol import Symbol
from ...indexers.symbols.uses import Import
from ...workspace.view.view import Snapshot
from .exports import default_export, has_export_statements, is_exported, listed_as, takes_default
from .modules import Module, Modules
from .source import EXTENSIONS, FUNCTIONS, MEMBERS, TYPES, Definition, Source, last_part, owner_of

# What an edge rests on. `scope` is the file itself or its package, and `type` a declaration read from the text.
Basis = Literal["server", "scope", "import", "type", "name"]

MAX_STEPS = 6
# A name that more files define is not looked up by itself.
MAX_NAMESAKES = 40


class Meaning(NamedTuple):
    """The definitions or the module that a name stands for. With neither, it is from outside the workspace."""

    definitions: Sequence[Definition] = ()
    by: Basis = "name"
    is_certain: bool = False
    module: Sequence[Source] = ()
    # For a member: the type of what stands before it, which may have inherited it.
    taken_from: Definition | None = None
    # For a value, and its members: it was made as that very type, and so is of none that extends it.
    is_exact: bool = False

    @property
    def is_outside(self) -> bool:
        return not self.definitions and not self.module

    def doubted(self, by: Basis) -> "Meaning":
        return self._replace(by=by, is_certain=False)

    def after(self, earlier: "Meaning") -> "Meaning":
        """For one that was found within another, and so is no surer than that."""
        by = earlier.by if self.by in ("scope", "import") and earlier.by != "scope" else self.by
        return self._replace(by=by, is_certain=self.is_certain and earlier.is_certain)


OUTSIDE = Meaning()


def meaning_of(definitions: Sequence[Definition], by: Basis) -> Meaning:
    """Between overloads, or the branches of a condition, there is no telling."""
    return Meaning(definitions, by, len(definitions) == 1 and by in ("scope", "import"))


class Names:
    """Looks names up for one request. None stands for a name whose meaning cannot be told."""

    def __init__(self, reader: Reader, grammars: Grammars, load: Callable[[IndexedFile], Snapshot]) -> None:
        self.reader = reader
        self._grammars, self._load = grammars, load
        self._modules = Modules(reader, self.source)
        self._sources: dict[int, Source] = {}
        self._definers: dict[tuple[str, str], list[Source]] = {}
        self._exported: dict[tuple[int, str], Meaning | None] = {}
        self._members: dict[tuple[tuple[int, str], str], Meaning | None] = {}
        self._bases: dict[tuple[int, str], list[Definition]] = {}

    def source(self, file: IndexedFile) -> Source:
        if file.id not in self._sources:
            grammar = self._grammars.for_path(file.path)
            # The scripts of a page or a component, of a notebook, or with no suffix.
            if grammar and grammar.has_parts:
                grammar = self._grammars.by_name["javascript"]
            elif not grammar and file.row.tag and ("." not in file.path[-6:] or file.path.endswith(".ipynb")):
                grammar = self._grammars.for_document(*self._load(file).document.as_code(file.path))
            self._sources[file.id] = Source(self.reader, file, grammar, self._load)
        return self._sources[file.id]

    def bare(self, source: Source, name: str, line: int) -> Meaning | None:
        """A name with nothing before it. Local variables are not known here."""
        scopes, imports = source.scopes, source.imports_at(name, line)
        if own := _visible(source, name, line, imports):
            meaning = meaning_of([Definition(source, each) for each in own], "scope")
            if not own[0].depth:
                meaning = self._with_rivals(source, name, meaning, imports, 0)
            elif imports:
                meaning = meaning.doubted("name")
            return meaning if _is_plainly_nested(source, line) else meaning.doubted("name")
        if (
            scopes.has_implicit_self
            and (holder := self.own_type(source, line))
            and (found := self.member(holder, name))
        ):
            return found.doubted("type")
        if imports:
            return self._imported_as(source, name, imports, 0)
        if scopes.shares_folder and (found := self._in_folder(source, name)):
            return found
        if found := self._through_wildcards(source, name, 0):
            return found
        # A script that imports nothing may use what other scripts define.
        is_script = scopes.default_export and not source.bindings
        return OUTSIDE if scopes.is_closed and not is_script else self.by_name(source, name, is_member=False)

    def within(self, holder: Meaning, name: str) -> Meaning | None:
        """A name that is taken from a module or a type."""
        found = self._in_module(holder.module, name, 0) if holder.module else None
        for each in holder.definitions[:MAX_STEPS] if not found else ():
            if each.symbol.kind in TYPES and (found := self.member(each, name)):
                break
        return found and found.after(holder)

    def by_name(self, source: Source, name: str, *, is_member: bool) -> Meaning | None:
        """The one definition that has this name, if only one has."""
        definers = self.defining(source, name)
        if len(definers) > MAX_NAMESAKES:
            return None
        found = [Definition(each, symbol) for each in definers for symbol in each.named(name)]
        if not is_member:
            found = [each for each in found if each.symbol.kind not in MEMBERS or source.scopes.has_implicit_self]
        if source.file.role != "test":
            found = [each for each in found if each.source.file.role != "test"]
        if len({each.identity for each in found}) > 1:
            return None
        return Meaning(found, "name") if found else OUTSIDE

    def own_type(self, source: Source, line: int) -> Definition | None:
        """The type whose method the line is in."""
        for symbol in reversed(source.around(line)):
            if symbol.kind in TYPES and symbol.kind != "namespace":
                return Definition(source, symbol)
            is_apart = symbol.kind in ("method", "function") and not symbol.depth and owner_of(symbol)
            if is_apart or symbol.kind in EXTENSIONS:
                # `impl A for B`, or `void A::f() {`.
                name = last_part(owner_of(symbol)) if is_apart else symbol.name.rpartition(" ")[2]
                found = self.bare(source, name, 0) or OUTSIDE
                return next((each for each in found.definitions if each.symbol.kind in TYPES), None)
        return None

    def member(self, owner: Definition, name: str) -> Meaning | None:
        key = owner.identity, name
        if key not in self._members:
            # A type may be its own base, if a name was misread.
            self._members[key] = None
            self._members[key] = self._own_member(owner, name) or self.inherited(owner, name)
        return self._members[key]

    def inherited(self, owner: Definition, name: str) -> Meaning | None:
        found = next(filter(None, (self.member(base, name) for base in self.bases(owner))), None)
        return found and found.doubted("type")

    def bases(self, owner: Definition) -> list[Definition]:
        """The types that it extends, embeds or includes, as far as they are in the workspace."""
        source, symbol = owner
        if owner.identity not in self._bases:
            bases = self._bases[owner.identity] = []
            for each in source.named_outside_members(symbol):
                if len(bases) < MAX_STEPS:
                    # The class's own name is not yet in force in its head.
                    found = self.qualified(source, each.receiver, each.name, symbol.first_line - 1) or OUTSIDE
                    bases += (base for base in found.definitions if base.symbol.kind in TYPES and base != owner)
        return self._bases[owner.identity]

    def owner(self, member: Definition) -> Definition | None:
        source, symbol = member
        return self.own_type(source, symbol.line) if symbol.kind in MEMBERS or owner_of(symbol) else None

    def is_kind_of(self, one: Definition, other: Definition, steps: int = 0) -> bool:
        """Whether the one type extends or implements the other."""
        source, symbol = other
        if source.scopes.is_structural and symbol.kind == "interface":
            wanted = (Definition(source, each) for each in source.symbols if owner_of(each) == symbol.qualified)
            inner = (base for base in self.bases(other) if steps < MAX_STEPS)
            has_all = all(self._has_like(one, each) for each in wanted)
            return has_all and all(self.is_kind_of(one, each, steps + 1) for each in inner)
        bases = self.bases(one) if steps < MAX_STEPS else ()
        return any(base.identity == other.identity or self.is_kind_of(base, other, steps + 1) for base in bases)

    def qualified(self, source: Source, qualifier: str, name: str, line: int) -> Meaning | None:
        if not qualifier:
            return self.bare(source, name, line)
        outer, _, inner = ("", "", qualifier) if qualifier in source.bindings else qualifier.rpartition(".")
        holder = self.qualified(source, outer, inner, line)
        return holder if holder is None or holder.is_outside else self.within(holder, name)

    def defining(self, source: Source, name: str) -> list[Source]:
        """The files that may, among those whose names this one can use."""
        key = source.family, name
        if key not in self._definers:
            sources = map(self.source, self.reader.defining(name))
            self._definers[key] = [each for each in sources if each.family == source.family]
        return self._definers[key]

    def _has_like(self, owner: Definition, method: Definition) -> bool:
        found = self.member(owner, method.symbol.name) or OUTSIDE
        return any(_types_in_head(each) == _types_in_head(method) for each in found.definitions)

    def _own_member(self, owner: Definition, name: str) -> Meaning | None:
        source, symbol = owner
        if own := [each for each in source.named(name) if owner_of(each) == symbol.qualified]:
            # A constructor may give a declared field its function.
            assigned = [each for each in source.named(name) if _is_assigned_member(source, each, symbol)]
            return meaning_of([Definition(source, each) for each in (*own, *assigned)], "scope")
        if assigned := [each for each in source.named(name) if _is_assigned_member(source, each, symbol)]:
            return Meaning([Definition(source, each) for each in assigned], "type")
        if source.scopes.is_closed and not source.scopes.shares_folder:
            return None
        # Methods may be written apart from their type, as in Go, Rust and C++.
        definers = self.defining(source, name)
        near = [each for each in definers if each.folder == source.folder]
        is_unique = not source.scopes.is_closed and len(definers) <= MAX_NAMESAKES
        for others in (near, definers if is_unique else ()):
            apart = (Definition(other, each) for other in others for each in other.named(name))
            found = [each for each in apart if last_part(owner_of(each.symbol)) == symbol.name]
            if found := [each for each in found if not _defines_namesake(each.source, owner)]:
                return Meaning(found, "type")
        return None

    def _imported_as(self, source: Source, name: str, imports: Sequence[Import], steps: int) -> Meaning | None:
        found = self._through(source, imports, steps)
        is_later = source.scope_of(imports[0]) is None and _has_wildcard_after(source, imports[-1].line)
        return _either(found, self._through_wildcards(source, name, steps)) if found and is_later else found

    def _with_rivals(self, source: Source, name: str, own: Meaning, imports: Sequence[Import], steps: int) -> Meaning:
        """A file may both define and import a name, as where a definition stands in for an import that fails."""
        if imports:
            return _either(own, self._through(source, imports, steps)).doubted("name")
        is_later = _has_wildcard_after(source, own.definitions[-1].symbol.line)
        return _either(own, self._through_wildcards(source, name, steps)) if is_later else own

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
        found = self._in_module(module.sources, name, steps)
        package, _, owner = imported.module.rpartition(".")
        if not module.sources and source.scopes.shares_folder and package and owner[:1].isupper():
            # A member of a class, as in `import static a.B.c`.
            holder = self._imported(source, Import(package, imported.line, owner), steps)
            return holder if holder is None or holder.is_outside else self.within(holder, name)
        if found is None and source.scopes.folder_files:
            inner = f"{imported.module.removesuffix('.')}{source.scopes.separator}{name}"
            if (module := self._modules.imported(source, inner)).sources:
                return Meaning((), "import", module.is_certain, module.sources)
        if found is None and (module.sources or module_word(imported.module) in source.scopes.own_roots.split()):
            return self.by_name(source, name, is_member=False)
        return found.after(whole) if found else OUTSIDE

    def _by_folder_name(self, source: Source, imported: Import) -> Meaning | None:
        """Where a module's name is no path, its last word is mostly that of the file or its folder all the same."""
        name, word = imported.name or module_word(imported.module), module_word(imported.module).lower()
        definers = self.defining(source, name)
        near = [each for each in definers if word in each.path.lower().replace(".", "/").split("/")[-3:]]
        found = [Definition(each, symbol) for each in near[:MAX_NAMESAKES] for symbol in each.named(name)]
        found = [each for each in found if each.symbol.kind not in MEMBERS]
        if len({each.identity for each in found}) == 1:
            return Meaning(found, "name")
        return self.by_name(source, name, is_member=False)

    def _in_module(self, module: Sequence[Source], name: str, steps: int) -> Meaning | None:
        if len(module) > 2:
            definers = self.defining(module[0], name)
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
        own = _top_level(source, listed or name, imports)
        is_private = bool(scopes.default_export) and not listed and not any(is_exported(source, each) for each in own)
        if own and not (is_private and has_export_statements(source)):
            found = meaning_of([Definition(source, each) for each in own], "name" if is_private else "import")
            return self._with_rivals(source, name, found, imports, steps)
        if imports:
            return self._imported_as(source, name, imports, steps)
        return None if scopes.shares_folder else self._through_wildcards(source, name, steps)

    def _through_wildcards(self, source: Source, name: str, steps: int) -> Meaning | None:
        imports = source.bindings.get("*", ()) if source.scopes.separator else ()
        modules = [self._modules.imported(source, each.module) for each in imports]
        # The files that one gathers often import from it in turn, so those that define the name are asked alone.
        definers = self.defining(source, name) if modules else []
        defining = [
            each for each in modules if any(own in definers and _top_level(own, name, ()) for own in each.sources)
        ]
        found = self._found_in(defining, name, steps) or self._found_in(modules, name, steps)
        if not found:
            return None
        meaning, module = found[0]
        # A file that a script only runs, or a module with a list of its exports, need not pass the name on.
        is_certain = module.is_certain and len(found) == 1 and steps > 0
        return meaning.after(Meaning((), "import", is_certain))

    def _found_in(self, modules: Sequence[Module], name: str, steps: int) -> list[tuple[Meaning, Module]]:
        meanings = ((self._in_module(module.sources, name, steps), module) for module in modules)
        return [(each, module) for each, module in meanings if each and not each.is_outside]

    def _in_folder(self, source: Source, name: str) -> Meaning | None:
        siblings = (each for each in self.defining(source, name) if each.folder == source.folder)
        found = [Definition(each, symbol) for each in siblings for symbol in _top_level(each, name, ())]
        if not found:
            return None
        meaning = meaning_of(found, "scope")
        # A base from outside the workspace may have a member of that name.
        return meaning.doubted("name") if source.scopes.has_implicit_self and not name[:1].isupper() else meaning


def _visible(source: Source, name: str, line: int, imports: Sequence[Import]) -> list[Symbol]:
    """The file's own definitions of the name, in the innermost scope that has any."""
    named = source.named(name)
    sees_members = source.scopes.has_implicit_self
    around = source.around(line) if named else []
    sees_earlier = source.scopes.binds_in_order
    for holder in reversed(around):
        inner = [each for each in named if owner_of(each) == holder.qualified]
        if not sees_members:
            inner = [each for each in inner if not _is_member(each, holder) or (sees_earlier and each.end_line < line)]
        if inner:
            return inner
        # Only a class's own body sees them, and not a method or a class within it.
        sees_earlier = sees_earlier and not (holder.kind in FUNCTIONS | TYPES and holder.line <= line)
    return _top_level(source, name, imports)


def _either(one: Meaning, other: Meaning | None) -> Meaning:
    added = [each for each in (other or OUTSIDE).definitions if each not in one.definitions]
    return Meaning([*one.definitions, *added], "name") if added else one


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


def _types_in_head(method: Definition) -> set[str]:
    source, symbol = method
    body = source.lines[symbol.line - 1].find(" { ", symbol.column)
    uses = (each for each in source.uses.within(symbol.line, symbol.line) if each.kind == "type")
    return {each.name for each in uses if each.column > symbol.column and (body < 0 or each.column < body)}


def _is_assigned_member(source: Source, symbol: Symbol, owner: Symbol) -> bool:
    return (
        symbol.qualified.startswith(owner.qualified + ".")
        and last_part(owner_of(symbol)) in source.scopes.selves.split()
    )


def _is_member(symbol: Symbol, holder: Symbol) -> bool:
    return symbol.kind in MEMBERS or (holder.kind in TYPES and holder.kind not in ("module", "namespace"))


def _top_level(source: Source, name: str, imports: Sequence[Import]) -> list[Symbol]:
    """Without the variables that only hold what is imported."""
    holders = ("", *source.scopes.export_holders.split())
    found = (each for each in source.named(name) if owner_of(each) in holders and each.kind not in MEMBERS)
    return [each for each in found if not any(each.first_line <= other.line <= each.end_line for other in imports)]


def _is_plainly_nested(source: Source, line: int) -> bool:
    """False where definitions stand side by side on the line, so that it is not known which holds a name on it."""
    depths = [each.depth for each in source.around(line)]
    return len(depths) == len(set(depths))


def _defines_namesake(source: Source, owner: Definition) -> bool:
    """In a language whose types cannot be opened again, members there belong to that other type."""
    return source is not owner.source and source.scopes.shares_folder and bool(source.named(owner.symbol.name))
