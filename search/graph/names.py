"""What a name means where it stands, by the definitions around it, the types that hold it, and the imports."""

from collections.abc import Sequence

from ...indexers.symbols.symbol import Symbol
from ...indexers.symbols.uses import Import
from .imports import Imports, top_level
from .meaning import MAX_STEPS, OUTSIDE, Meaning, meaning_of
from .source import EXTENSIONS, FUNCTIONS, MEMBERS, TYPES, Definition, Source, last_part, owner_of
from .sources import MAX_NAMESAKES, Sources


class Names:
    """Looks names up for one request. None stands for a name whose meaning cannot be told."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._imports = Imports(sources, self.within)
        self._members: dict[tuple[tuple[int, str], str], Meaning | None] = {}
        self._bases: dict[tuple[int, str], list[Definition]] = {}

    def bare(self, source: Source, name: str, line: int) -> Meaning | None:
        """A name with nothing before it. Local variables are not known here."""
        scopes, imports = source.scopes, source.imports_at(name, line)
        if own := _visible(source, name, line, imports):
            meaning = meaning_of([Definition(source, each) for each in own], "scope")
            if not own[0].depth:
                meaning = self._imports.with_rivals(source, name, meaning, imports, 0)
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
            return self._imports.imported_as(source, name, imports, 0)
        if scopes.shares_folder and (found := self._in_folder(source, name)):
            return found
        if found := self._imports.through_wildcards(source, name, 0):
            return found
        # A script that imports nothing may use what other scripts define.
        is_script = scopes.default_export and not source.bindings
        return OUTSIDE if scopes.is_closed and not is_script else self.sources.by_name(source, name, is_member=False)

    def within(self, holder: Meaning, name: str) -> Meaning | None:
        """A name that is taken from a module or a type."""
        found = self._imports.in_module(holder.module, name, 0) if holder.module else None
        for each in holder.definitions[:MAX_STEPS] if not found else ():
            if each.symbol.kind in TYPES and (found := self.member(each, name)):
                break
        return found and found.after(holder)

    def own_type(self, source: Source, line: int) -> Definition | None:
        """The type whose method the line is in."""
        around = source.around(line)
        namespaces = {"", *(each.qualified for each in around if each.kind == "namespace")}
        for symbol in reversed(around):
            if symbol.kind in TYPES and symbol.kind != "namespace":
                return Definition(source, symbol)
            is_outermost = symbol.depth < len(namespaces)
            is_apart = symbol.kind in ("method", "function") and is_outermost and owner_of(symbol) not in namespaces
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
        definers = self.sources.defining(source, name)
        near = [each for each in definers if each.folder == source.folder]
        is_unique = not source.scopes.is_closed and len(definers) <= MAX_NAMESAKES
        for others in (near, definers if is_unique else ()):
            apart = (Definition(other, each) for other in others for each in other.named(name))
            found = [each for each in apart if last_part(owner_of(each.symbol)) == symbol.name]
            if found := [each for each in found if not _defines_namesake(each.source, owner)]:
                return Meaning(found, "type")
        # A pure virtual method is only declared.
        declared = [Definition(source, each) for each in source.declared(name) if owner_of(each) == symbol.qualified]
        return Meaning(declared, "type") if declared else None

    def _in_folder(self, source: Source, name: str) -> Meaning | None:
        siblings = (each for each in self.sources.defining(source, name) if each.folder == source.folder)
        found = [Definition(each, symbol) for each in siblings for symbol in top_level(each, name, ())]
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
    return top_level(source, name, imports)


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


def _is_plainly_nested(source: Source, line: int) -> bool:
    """False where definitions stand side by side on the line, so that it is not known which holds a name on it."""
    depths = [each.depth for each in source.around(line)]
    return len(depths) == len(set(depths))


def _defines_namesake(source: Source, owner: Definition) -> bool:
    """In a language whose types cannot be opened again, members there belong to that other type."""
    return source is not owner.source and source.scopes.shares_folder and bool(source.named(owner.symbol.name))
