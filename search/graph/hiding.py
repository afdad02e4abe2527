"""What may give a name another meaning than its lookup found: a variable, an overload, or an inherited member.

Each of these takes an edge's certainty away, and leaves the edge.
"""

import re
from functools import lru_cache

from ...indexers.symbols.symbol import Symbol
from ...indexers.symbols.uses import Reference
from .meaning import MAX_STEPS, OUTSIDE
from .names import Names
from .source import FUNCTIONS, TYPES, Definition, Source, last_part, owner_of
from .sources import MAX_NAMESAKES

_COMMENT = re.compile(r"\s*(?://|#|/\*|\*(?:\s|/|$)|--)")
_MAX_HEAD_LINES = 3


class Hiding:
    """Finds what may hide a definition from a use of its name, for one request."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._locals: dict[tuple[int, str, range], bool] = {}
        self._overloaded: dict[tuple[int, str], bool] = {}

    def may_be_local(self, source: Source, name: str, line: int) -> bool:
        """Whether the name stands nearby as anything but a use, so that a parameter or a variable may have it."""
        key = source.file.id, name, source.local_lines(line)
        if key not in self._locals:
            self._locals[key] = name in source.global_names or any(_may_bind(source, name, each) for each in key[2])
        return self._locals[key]

    def may_be_another(self, source: Source, reference: Reference, found: Definition) -> bool:
        """In a language whose files see more than they import."""
        if source.scopes.is_closed or found.symbol.kind not in FUNCTIONS:
            return False
        if found.identity not in self._overloaded:
            self._overloaded[found.identity] = self._has_namesake_apart(found) or self._may_be_inherited(found)
        if self._overloaded[found.identity]:
            return True
        is_on_self = not reference.receiver or reference.receiver in source.scopes.selves.split()
        return source.scopes.has_implicit_self and is_on_self and self._may_be_of_nearer_type(source, reference, found)

    def _has_namesake_apart(self, found: Definition) -> bool:
        """Another file may add an overload to its type or its namespace."""
        (source, symbol), owner = found, last_part(owner_of(found.symbol))
        if source.scopes.shares_folder or (not owner and source.lines[symbol.first_line - 1].startswith("static ")):
            return False
        if not owner and not source.scopes.has_overloads:
            return False
        others = [each for each in self._names.sources.defining(source, symbol.name) if each is not source]
        if owner and len(others) > MAX_NAMESAKES:
            naming = {file.id for file in self._names.sources.reader.with_word(owner)}
            others = [each for each in others if each.file.id in naming]
        namesakes = (each for other in others for each in other.named(symbol.name))
        return len(others) > MAX_NAMESAKES or any(last_part(owner_of(each)) == owner for each in namesakes)

    def _may_be_inherited(self, found: Definition) -> bool:
        """A base may have an overload of it."""
        owner = self._names.owner(found) if found.source.scopes.has_overloads else None
        return owner is not None and self._may_inherit(owner, found.symbol.name, 0)

    def _may_be_of_nearer_type(self, source: Source, reference: Reference, found: Definition) -> bool:
        """One that stands between the call and the definition: an inner class, or the receiver of a block."""
        name, line = reference.name, reference.line
        holding = source.around(found.symbol.line) if found.source is source else []
        between = [each for each in source.around(line) if each not in holding]
        functions = [each for each in between if each.kind in FUNCTIONS]
        # The second is a method of a class with no name.
        if len(functions) > 1:
            return True
        if function := source.holder_at(line):
            pattern = source.scopes.rebinds_self
            if pattern and re.search(pattern, "\n".join(source.lines[function.line - 1 : line])):
                return True
            if _is_written_apart(source, function):
                others = (each for other in self._names.sources.defining(source, name) for each in other.named(name))
                return any(each != found.symbol for each in others)
        return any(self._may_inherit(Definition(source, each), name, 0) for each in between if each.kind in TYPES)

    def _may_inherit(self, owner: Definition, name: str, steps: int) -> bool:
        """A base from outside the workspace may have any member."""
        source, symbol = owner
        for each in source.named_outside_members(symbol) if symbol.kind != "namespace" else ():
            found = self._names.qualified(source, each.receiver, each.name, symbol.first_line - 1) or OUTSIDE
            bases = [base for base in found.definitions if base != owner]
            if not found.definitions or steps == MAX_STEPS:
                return True
            if any(self._names.member(base, name) or self._may_inherit(base, name, steps + 1) for base in bases):
                return True
        return False


def has_inner_wildcard(source: Source, line: int) -> bool:
    """Whether a function or a module around the line takes every name of another module than its parent."""
    wildcards = (each for each in source.bindings.get("*", ()) if each.name and each.module != "super")
    return any(source.scope_of(each) in source.scopes_around(line) for each in wildcards)


def has_unread_qualifier(source: Source, reference: Reference) -> bool:
    """Whether a namespace stands before it that was not taken as its receiver, as in PHP's `A\\f()`."""
    before = source.lines[reference.line - 1][max(reference.column - 2, 0) : reference.column]
    return not reference.receiver and before != ".." and before.endswith(("\\", ".", "::"))


def is_own_object(source: Source, word: str, line: int) -> bool:
    """Whether the word is that for a method's object. Where that is a parameter, only the first can be."""
    if word not in source.scopes.selves.split():
        return False
    functions = (each for each in source.around(line) if each.kind in FUNCTIONS)
    return not source.scopes.binds_in_order or any(_takes_first(source, each, word) for each in functions)


def may_rebind_self(own: Definition, source: Source, word: str, line: int) -> bool:
    inner = [each for each in source.around(line) if each.depth > own.symbol.depth or each.kind in FUNCTIONS]
    if len(inner) != 1 or own.symbol.kind in ("interface", "trait"):
        return True
    body = "\n".join(source.lines[inner[0].line : line])
    if source.scopes.rebinds_self and re.search(source.scopes.rebinds_self, body):
        return True
    word = re.escape(word)
    return re.search(rf"{word}(?<![\w$.]{word})(?:=|(?:, \w+)* (?:=|in\b))(?!=)", body) is not None


def _takes_first(source: Source, function: Symbol, word: str) -> bool:
    decorators = source.lines[function.first_line - 1 : function.line - 1]
    head = "\n".join(source.lines[function.line - 1 : function.line - 1 + _MAX_HEAD_LINES])
    is_first = re.match(rf"\s*(?:#.*\s*)?{word}\b", head.partition("(")[2])
    return bool(is_first) and not any("staticmethod" in each for each in decorators)


def _is_written_apart(source: Source, function: Symbol) -> bool:
    """As `void A::f() {` is, or a method in an extension."""
    outer = [each for each in source.around(function.line) if each.depth < function.depth and each.kind in TYPES]
    return function.kind in FUNCTIONS and owner_of(function) != (outer[-1].qualified if outer else "")


def _may_bind(source: Source, name: str, line: int) -> bool:
    text = source.lines[line - 1]
    if name not in text or _COMMENT.match(text) or any(each.line == line for each in source.bindings.get(name, ())):
        return False
    columns = {found.start() for found in _not_as_a_use(name).finditer(text)}
    if columns:
        columns -= {each.column for each in source.uses.within(line, line)}
        columns -= {each.column for each in source.around(line) if each.line == line}
    return bool(columns)


@lru_cache(256)
def _not_as_a_use(name: str) -> re.Pattern[str]:
    return re.compile(rf"""(?<![\w$'"`@<])(?<!</)(?<![^.]\.)(?<!->)(?<!::){re.escape(name)}(?![\w$]|\.\w|\(|::)""")
