"""What a line of a file can change for other files: the top-level names whose types may depend on it."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from attrs import Factory, define

from ..hashline._document import Document
from ..indexers.syntax._symbol import Symbol, parts_of
from ._index import Index
from ._novelty import line_map_between
from ._statements import WORD, bindings, block_end, import_around, openers
from ._table import ServerKind

_FUNCTIONS = ("function", "method", "constructor", "test")
_NAMESPACES = ("namespace", "module")
_MAX_SIGNATURE_LINES = 100
_RETURNS = re.compile(r"\breturn\b[ \t]*[^\s;]|\byield\b")
_DECLARED_RESULT = re.compile(r"\)\s*(?:->|:\s*\S)[^()]*$")
_OPENS_TYPE = re.compile(r"(?:[:<(,|&=\[]|\bstruct|\binterface)\s*\{$")
_COMMENT = re.compile(r"\s+(?:#|//).*")
_ASSIGNED = re.compile(
    r"\b(?:self|this|cls)\.(\w+)(?=\s*(?::[^=\n]+|,[\w., ]+)?=(?!=)|[\w., ]* in\b)"
    r"|\bas self\.(\w+)|^\s*global (\w[\w, ]*)"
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


class Source:
    """One text of one file."""

    def __init__(self, index: Index, kind: ServerKind, path: str, document: Document) -> None:
        self._index, self._kind = index, kind
        self.path, self.document, self.lines = path, document, document.lines

    @cached_property
    def symbols(self) -> Sequence[Symbol] | None:
        return self._index.definitions_if_parsed(self.path, self.document)

    def expose(self, numbers: Iterable[int], into: Exposure) -> None:
        """Add what depends on these lines."""
        for number in numbers:
            if not (line := self.lines[number - 1]).strip() or self.is_private(number, number):
                continue
            if self.symbols is None:
                into.names.update(WORD.findall(" ".join(self.lines[n - 1] for n in openers(self.lines, number))))
                continue
            around = [each for each in self.symbols if each.first_line <= number <= each.end_line]
            function = next((each for each in around if each.kind in _FUNCTIONS), None)
            if function and function.kind == "test":
                continue
            if function and number > (end := self._signature_end(function)):
                # An attribute's type is inferred from what is assigned to it, and so from any line on the way.
                into.names |= _assigned_in(self.lines[end : function.end_line])
                if not (_ASSIGNED.search(line) or self._infers_result(function, end)):
                    continue
            into.names |= _outermost(around) if around else self._bound_by(number)
            into.members.update(each.name for each in around if each.depth or each.kind == "method")
            statement = [self.lines[each - 1].lstrip() for each in openers(self.lines, number)]
            into.is_exported |= statement[-1].startswith(("export", "module.exports"))
            if any(each.startswith("__all__") for each in statement):
                into.names.update(WORD.findall(line))

    def is_private(self, first: int, last: int) -> bool:
        """Whether it is plain, without the file's definitions, that nothing outside depends on these lines."""
        if self._kind.infers_returns or not self._index.is_in_function_body(self.path, self.document, first, last):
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
        if not self._kind.infers_returns or _DECLARED_RESULT.search(_COMMENT.sub("", self.lines[signature_end - 1])):
            return False
        return any(map(_RETURNS.search, self.lines[signature_end : function.end_line]))

    def _bound_by(self, number: int) -> set[str]:
        """For a line that is in no definition: what its statement binds, and what is defined under it."""
        if import_around(self.lines, number):
            return set()
        text = (self.lines[each - 1] for each in openers(self.lines, number))
        bound = " ".join(group for line in text for groups in _BOUND.findall(line) for group in groups)
        end = block_end(self.lines, number)
        below = {each.name for each in self.symbols or () if number < each.line <= end and not each.depth}
        return below.union(WORD.findall(bound))


def exposure_of(old: Source | None, new: Source | None, opaque: str | None) -> Exposure:
    """None stands for no file."""
    found = Exposure()
    regions = line_map_between(old and old.document, new and new.document).regions
    sides = [(old, [(each.old_start + 1, each.old_end) for each in regions])]
    sides.append((new, [(each.new_start + 1, each.new_end) for each in regions]))
    imports: list[set[tuple[str, str, str | None]]] = [set(), set()]
    is_private = True
    for bound, (source, spans) in zip(imports, sides, strict=True):
        for first, last in spans if source else ():
            assert source
            if first > last or source.is_private(first, last):
                continue
            is_private = False
            source.expose(range(first, last + 1), found)
            for number in range(first, last + 1):
                if old and opaque and re.search(opaque, source.lines[number - 1]):
                    found.is_opaque = True
                if old and (statement := import_around(source.lines, number)):
                    # A line that names the module changes what all the others bind.
                    is_edge = number in (statement[0], statement[-1])
                    changed = bindings(source.lines, statement, statement if is_edge else [number])
                    bound |= changed
                    if source.lines[statement[0] - 1].lstrip().startswith("export"):
                        found.names.update(name for name, _, _ in changed)
    if is_private or not old:
        return found
    known = set(WORD.findall(old.document.text))
    found.imported = {name for name, _, _ in imports[0] ^ imports[1]} & known
    if new:
        # A quote, a bracket or a heading can take in definitions whose own lines are as they were.
        before, after = ({each.qualified for each in source.symbols or ()} for source in (old, new))
        found.names.update(parts_of(qualified)[0] for qualified in before ^ after)
    return found


def _assigned_in(lines: Sequence[str]) -> set[str]:
    return {word for line in lines for groups in _ASSIGNED.findall(line) for word in WORD.findall(" ".join(groups))}


def _outermost(around: Sequence[Symbol]) -> set[str]:
    """A method that stands apart from its type, as in Go, counts for the type."""
    spaces = sum(each.kind in _NAMESPACES for each in around)
    return {part for each in around if each.depth <= spaces for part in parts_of(each.qualified)[: spaces + 1]}
