"""Reading a source file whose namespace follows its folder: what it declares, imports and names. No I/O."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ...indexers.languages.servers import Namespaces

# The parts of a qualified name.
Name = tuple[str, ...]

_ITEM = re.compile(r"(?:(\w+)\s+(?!as\b)(?=\w))?([\w$.\\*]+)(?:\s+as\s+(\w+))?", re.IGNORECASE)


class Mention(NamedTuple):
    """A name as a text spells it."""

    start: int
    end: int
    name: Name
    is_absolute: bool = False


class Imported(NamedTuple):
    """One name that a statement imports, and the alias that it gives. In a group, a word may say of what kind it is."""

    name: Name
    alias: str | None = None
    kind: str | None = None


class Import(NamedTuple):
    """A statement that imports names, such as `use function A\\{b, c as d};`."""

    start: int
    end: int
    keyword: str
    items: list[Imported]


class Source:
    """The text of one file. Comments and strings are passed over, but for the types that a doc comment names."""

    def __init__(self, rules: Namespaces, text: str) -> None:
        self.text, self._rules = text, rules
        self._code = re.sub(rules.not_code, self._blanked, text, flags=re.DOTALL)
        self._chain = rf"[\w$]+(?:{re.escape(rules.separator)}[\w$]+)*"

    @cached_property
    def declarations(self) -> list[Mention]:
        found = re.finditer(rf"(?<![\w$>:.]){self._rules.declaring}\s+({self._chain})\s*[;{{]", self._code)
        return [Mention(*each.span(1), self._split(each[1])) for each in found]

    @property
    def namespace(self) -> Name:
        """Empty unless it declares exactly one."""
        return self.declarations[0].name if len(self.declarations) == 1 else ()

    @cached_property
    def definitions(self) -> dict[str, str]:
        """The names that it adds to its namespace, each with the keyword that imports it."""
        return {name: keyword for name, keyword, is_nested in self._defined if not is_nested}

    @cached_property
    def nested_types(self) -> set[str]:
        names = {name for name, keyword, is_nested in self._defined if is_nested and keyword == self._rules.importing}
        return names - self.definitions.keys()

    @cached_property
    def imports(self) -> list[Import]:
        keywords = "|".join(sorted({*self._rules.definitions, *self._rules.other_imports}, key=len, reverse=True))
        statement = rf"(?<![\w$>:.])({keywords})\s+(?:([\w\\]+)\s*\{{)?([\w\s$.\\*,]+)\}}?\s*;"
        return [
            Import(
                *found.span(),
                found[1],
                [
                    Imported(self._split((found[2] or "") + each[2]), each[3], each[1])
                    for each in _ITEM.finditer(found[3])
                ],
            )
            for found in re.finditer(statement, self._code)
            # Within a class, PHP's `use` takes in a trait.
            if not self._is_nested(found.start())
        ]

    def mentions(self) -> Iterator[Mention]:
        """The names outside its declaration and its imports, but for those of members."""
        taken = [(each.start, each.end) for each in (*self.declarations, *self.imports)]
        last, separator = max((end for _, end in taken), default=0), self._rules.separator
        for found in re.finditer(rf"({self._rules.before_member})?({re.escape(separator)}?{self._chain})", self._code):
            start, end = found.span(2)
            if found[1] is None and (start >= last or not any(first <= start < stop for first, stop in taken)):
                yield Mention(start, end, self._split(found[2]), found[2].startswith(separator))

    @cached_property
    def _defined(self) -> list[tuple[str, str, bool]]:
        return [
            (found[1], keyword, self._is_nested(found.start()))
            for keyword, definers in self._rules.definitions.items()
            for found in re.finditer(rf"(?<![\w$>:.])(?<!use )(?<!new )(?:{definers})\s+([\w$]+)", self._code)
        ]

    def _is_nested(self, offset: int) -> bool:
        """The braces of a namespace do not count."""
        first = self.declarations[0].end if self.declarations else len(self._code)
        own = first < offset and self._code[first:offset].lstrip().startswith("{")
        return self._code.count("{", 0, offset) - self._code.count("}", 0, offset) > own

    def _split(self, name: str) -> Name:
        return tuple(name.removeprefix(self._rules.separator).split(self._rules.separator))

    def _blanked(self, found: re.Match[str]) -> str:
        blank = [" "] * len(found[0])
        if found[0].startswith("/**"):
            for each in re.finditer(self._rules.types_in_docs, found[0]):
                blank[slice(*each.span(1))] = re.sub("[{}]", " ", each[1])
        return "".join(blank)
