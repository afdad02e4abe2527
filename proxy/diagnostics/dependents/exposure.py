"""What a line of a file can change for other files: the top-level names whose types may depend on it."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from attrs import Factory, define

from ....hashline.document import Document, line_map_between
from ....indexers.languages.servers import ServerKind
from ....indexers.symbols.symbol import Symbol, parts_of
from ...workspace_index import WorkspaceIndex
from .statements import WORD, bindings, block_end, imports_in, openers

_FUNCTIONS = ("function", "method", "constructor", "test")
_CONSTRUCTORS = ("__init__", "constructor")
_NAMESPACES = ("namespace", "module")
_MAX_SIGNATURE_LINES = 100
# One of these makes a generator of its function, whatever result that declares.
_YIELD = re.compile(r"\byield\b")
_DECLARED_RESULT = re.compile(r"\)\s*(?:->|:\s*\S)[^()]*$")
_OPENS_TYPE = re.compile(r"(?:[:<(,|&=\[]|\bstruct|\binterface)\s*\{$")
_COMMENT = re.compile(r"\s+(?:#|//).*")
_ASSIGNED = re.compile(
    r"\b(?:self|this|cls)\.(\w+)(?=\s*(?::[^=\n]+)?=(?!=)|(?:,[\w.,* ]*)?[)\]]? = )"
    r"|\b(?:as |for (?:\w+, )*)self\.(\w+)|^\s*global (\w[\w, ]*)"
)
_METHOD_OR_TOP = re.compile(r"(?:async )?def |class |\s+(?:async )?def \w+\((?:self|cls)\b")
_BOUND = re.compile(
    r"\b(?:as|del)\s+(\w+)|\bfor\s+([\w, ()]+?)\s+in\b|^\s*(\w+)(?:\.\w+)*\s*=(?!=)(?!.*,$)|(\w+)\s*:=|"
    r"\bexports\.(\w+)"
)


@define
class Exposure:
    """What one file's change may mean for others."""

    # Top-level names. Whatever is affected is reached through a chain of these.
    names: set[str] = Factory(set[str])
    # The members that were touched. Files that name one are the likeliest to break.
    members: set[str] = Factory(set[str])
    # Names that it imports otherwise than before, and that others may import from it.
    imported: set[str] = Factory(set[str])
    # Whether the module as a whole is affected, as by its default export.
    is_exported: bool = False
    # Whether the effect cannot be followed by names.
    is_opaque: bool = False


class _Body(NamedTuple):
    """What a function's body means for other files."""

    first_line: int
    # Those that it assigns.
    attributes: set[str]
    # Whether the type of the function's result is inferred from it.
    gives_result: bool


class SourceFile:
    """One text of one file."""

    def __init__(self, index: WorkspaceIndex, kind: ServerKind, path: str, document: Document) -> None:
        self._index, self._kind = index, kind
        self.path, self.document, self.lines = path, document, document.lines
        self._bodies: dict[Symbol, _Body] = {}

    @cached_property
    def symbols(self) -> Sequence[Symbol] | None:
        return self._index.definitions_if_parsed(self.path, self.document)

    @cached_property
    def imports(self) -> dict[int, range]:
        """By line, the import that it is part of."""
        return imports_in(self.lines)

    def lines_naming(self, names: Iterable[str]) -> list[int]:
        # A name with a sign in it, such as `$x`, is looked up by its first word.
        words = (name if name.isidentifier() else next(iter(WORD.findall(name)), "") for name in names)
        return sorted({number for word in words for number in self._lines_by_word.get(word, ())})

    @cached_property
    def _lines_by_word(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, line in enumerate(self.lines, 1):
            for word in WORD.findall(line):
                found.setdefault(word, []).append(number)
        return found

    def expose(self, numbers: Iterable[int], into: Exposure) -> None:
        """Add what depends on these lines."""
        for number in numbers:
            if not self.lines[number - 1].strip():
                continue
            if self.symbols is None:
                into.names.update(WORD.findall(" ".join(self.lines[n - 1] for n in openers(self.lines, number))))
            else:
                self._expose_line(number, into)

    def _expose_line(self, number: int, into: Exposure) -> None:
        line, around = self.lines[number - 1], self._around[number - 1]
        function = next((each for each in around if each.kind in _FUNCTIONS), None)
        if function and function.kind == "test":
            return
        if function and number >= (body := self._body(function)).first_line:
            # An attribute's type is inferred from what is assigned to it, and so from any line on the way.
            into.names |= body.attributes
            if not (body.gives_result or _YIELD.search(line) or (body.attributes and _ASSIGNED.search(line))):
                return
        into.names |= _outermost(around) if around else self._bound_by(number)
        into.names.update(self._repeated_by.get(number, ()))
        into.members.update(each.name for each in around if each.depth or each.kind == "method")
        opening = self.lines[(around[0].line if around else openers(self.lines, number)[-1]) - 1]
        into.is_exported |= opening.startswith(("export", "module.exports"))
        if opening.startswith("__all__"):
            into.names.update(WORD.findall(line))

    @cached_property
    def _repeated_by(self) -> dict[int, list[str]]:
        """By line, the bare names that take their type and value from it, in a group such as Go's `const (`."""
        pattern = self._kind.language.repeating_group
        found: dict[int, list[str]] = {}
        for opening in (number for number, line in enumerate(self.lines, 1) if pattern and re.match(pattern, line)):
            names: list[str] = []
            for number in range(opening + 1, block_end(self.lines, opening)):
                code = self.lines[number - 1].partition("//")[0]
                if "=" in code:
                    names = found[number] = []
                else:
                    names += WORD.findall(code)
        return found

    @cached_property
    def _around(self) -> list[list[Symbol]]:
        """For each line, the definitions that hold it, from the outside in."""
        around: list[list[Symbol]] = [[] for _ in self.lines]
        for symbol in self.symbols or ():
            for holders in around[symbol.first_line - 1 : symbol.end_line]:
                holders.append(symbol)
        return around

    def _body(self, function: Symbol) -> _Body:
        if function not in self._bodies:
            end = self._signature_end(function)
            attributes = _assigned_in(self.lines[end : function.end_line])
            self._bodies[function] = _Body(end + 1, attributes, self._infers_result(function, end))
        return self._bodies[function]

    def is_private(self, first: int, last: int) -> bool:
        """Whether it is plain, without the file's definitions, that nothing outside depends on these lines."""
        if self._kind.infers_returns or not self._index.is_in_function_body(self.path, self.document, first, last):
            return False
        if any(map(_YIELD.search, self.lines[first - 1 : last])):
            return False
        if not self._kind.language.infers_attributes:
            return True
        lines = self.lines
        start = next((n for n in range(first - 1, 0, -1) if _METHOD_OR_TOP.match(lines[n - 1])), 1)
        end = next((n for n in range(last, len(lines)) if _METHOD_OR_TOP.match(lines[n])), len(lines))
        return not _assigned_in(lines[start:end])

    def _signature_end(self, function: Symbol) -> int:
        depth = 0
        for number in range(function.line, min(function.end_line, function.line + _MAX_SIGNATURE_LINES) + 1):
            line = _COMMENT.sub("", self.lines[number - 1]).rstrip()
            depth += line.count("(") - line.count(")")
            if depth <= 0 and line.endswith((":", "{")) and not _OPENS_TYPE.search(line):
                return number
        return function.end_line

    def _infers_result(self, function: Symbol, signature_end: int) -> bool:
        """Even a body with no `return` counts: one that cannot end has another type than one that can."""
        if not self._kind.infers_returns or function.kind == "constructor" or function.name in _CONSTRUCTORS:
            return False
        return not _DECLARED_RESULT.search(_COMMENT.sub("", self.lines[signature_end - 1]))

    def _bound_by(self, number: int) -> set[str]:
        """For a line that is in no definition: what its statement binds, and what is defined under it."""
        if number in self.imports:
            return set()
        text = (self.lines[each - 1] for each in openers(self.lines, number))
        bound = " ".join(group for line in text for groups in _BOUND.findall(line) for group in groups)
        end = block_end(self.lines, number)
        below = {each.name for each in self.symbols or () if number < each.line <= end and not each.depth}
        return below.union(WORD.findall(bound))


def exposure_of(old: SourceFile | None, new: SourceFile | None, opaque: str | None) -> Exposure:
    """None stands for no file."""
    found = Exposure()
    regions = line_map_between(old and old.document, new and new.document).regions
    old_lines = _exposed_lines(old, [(each.old_start + 1, each.old_end) for each in regions])
    new_lines = _exposed_lines(new, [(each.new_start + 1, each.new_end) for each in regions])
    for source, numbers in (old, old_lines), (new, new_lines):
        if source:
            source.expose(numbers, found)
    if not (old and (old_lines or new_lines)):
        return found
    rebound = _expose_imports(old, old_lines, opaque, found)
    if new:
        rebound ^= _expose_imports(new, new_lines, opaque, found)
    found.imported = {name for name, _, _ in rebound} & set(WORD.findall(old.document.text))
    if new:
        # A quote, a bracket or a heading can take in definitions whose own lines are as they were.
        before, after = ({each.qualified for each in source.symbols or ()} for source in (old, new))
        found.names.update(parts_of(qualified)[0] for qualified in before ^ after)
    return found


def _exposed_lines(source: SourceFile | None, spans: Iterable[tuple[int, int]]) -> list[int]:
    """The lines of those spans on which something outside may depend."""
    exposed = (
        (first, last) for first, last in spans if source and first <= last and not source.is_private(first, last)
    )
    return [number for first, last in exposed for number in range(first, last + 1)]


def _expose_imports(
    source: SourceFile, numbers: Iterable[int], opaque: str | None, into: Exposure
) -> set[tuple[str, str, str | None]]:
    """Add these lines' re-exports and opaque effects. Returns what the imports among them bind."""
    bound: set[tuple[str, str, str | None]] = set()
    for number in numbers:
        if opaque and re.search(opaque, source.lines[number - 1]):
            into.is_opaque = True
        if statement := source.imports.get(number):
            # A line that names the module changes what all the others bind.
            is_edge = number in (statement[0], statement[-1])
            changed = bindings(source.lines, statement, statement if is_edge else [number])
            bound |= changed
            if source.lines[statement[0] - 1].lstrip().startswith("export"):
                into.names.update(name for name, _, _ in changed)
    return bound


def _assigned_in(lines: Sequence[str]) -> set[str]:
    lines = [line for line in lines if "self." in line or "this." in line or "cls." in line or "global " in line]
    return {word for line in lines for groups in _ASSIGNED.findall(line) for word in WORD.findall(" ".join(groups))}


def _outermost(around: Sequence[Symbol]) -> set[str]:
    """A method that stands apart from its type, as in Go, counts for the type."""
    spaces = sum(each.kind in _NAMESPACES for each in around)
    return {part for each in around if each.depth <= spaces for part in parts_of(each.qualified)[: spaces + 1]}
