"""Reading a source file whose namespace follows its folder: what it declares, imports and names. No I/O."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ...indexers.languages.servers import Namespaces

# The parts of a qualified name.
Name = tuple[str, ...]

_ITEM = re.compile(r"(?:(\w+)\s+(?!as\b)(?=\w))?([\w$.\\*`]+)(?:\s+as\s+([\w`]+))?", re.IGNORECASE)
# Before a keyword: it is no part of a longer name, and no member.
_ALONE = r"(?<![\w$>:.`])"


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

    def __init__(self, rules: Namespaces, path: str, text: str) -> None:
        self.text, self.rules, self._path = text, rules, path
        self._code = re.sub(rules.not_code, self._blanked, text, flags=re.DOTALL)
        self._chain = rf"{rules.word}(?:{re.escape(rules.separator)}{rules.word})*"

    @cached_property
    def declarations(self) -> list[Mention]:
        end = r"\s*[;{]" if self.rules.terminator else r"[ \t]*(?:;|$)"
        found = re.finditer(rf"(?m){_ALONE}{self.rules.declaring}\s+({self._chain}){end}", self._code)
        return [Mention(*each.span(1), self._split(each[1])) for each in found]

    @property
    def namespace(self) -> Name:
        """Empty unless it declares exactly one."""
        return self.declarations[0].name if len(self.declarations) == 1 else ()

    @cached_property
    def definitions(self) -> dict[str, str]:
        """The names that it adds to its namespace, each with the keyword that imports it."""
        names = {name: keyword for name, keyword, is_hidden in self._defined if not is_hidden}
        return names | ({self.holder: self.rules.importing} if self.holder else {})

    @cached_property
    def loose_members(self) -> set[str]:
        """The functions and values that it adds to its namespace."""
        return {found["name"] for found in self._loose if not self._is_hidden(found.start())}

    def loose_members_used_by(self, user: "Source") -> set[str]:
        names = self.loose_members & user.words
        return {name for name in names if name in self._read_without_call or user._calls(name)}

    @cached_property
    def holder(self) -> str | None:
        """The class in which other languages find its loose members."""
        if not (self.rules.members and self.loose_members):
            return None
        named, stem = re.search(self.rules.members.named_holder, self.text), os.path.basename(self._path)
        stem = re.sub(r"\W", "_", stem.removesuffix(self.rules.suffix))
        return named[1] if named else stem[:1].upper() + stem[1:] + self.rules.members.holder_ending

    @cached_property
    def ties(self) -> dict[str, str]:
        """The names that a modifier ties to the namespace, each with that modifier."""
        if not (members := self.rules.members):
            return {}
        typed = (found for definers in self.rules.definitions.values() for found in self._typed(definers))
        outer = (found for found in (*typed, *self._loose) if not self._is_hidden(found.start()))
        return {each["name"]: tie[0] for each in outer if (tie := re.search(members.tying, self._before(each.start())))}

    @cached_property
    def words(self) -> set[str]:
        """All that its code uses, also as members, since an extension is used like one."""
        start = max((each.end for each in (*self.declarations, *self.imports)), default=0)
        defining = {found.start("name") for found in self._loose}
        if self.rules.members:
            defining.update(found.start() for found in re.finditer(self.rules.members.parameter, self._code))
        words = re.compile(self.rules.word).finditer(self._code, start)
        return {found[0] for found in words if found.start() not in defining}

    @cached_property
    def words_in_headers(self) -> set[str]:
        """Those between a type's keyword and its body, but for its parameters. Its supertypes are among them."""
        code, count = self._code, 1
        while count:
            code, count = re.subn(r"\([^()]*\)", " ", code)
        headers = re.findall(rf"{_ALONE}(?:{'|'.join(self.rules.definitions.values())})\b[^{{}}=]*", code)
        return set(re.findall(self.rules.word, " ".join(headers)))

    @cached_property
    def nested_types(self) -> set[str]:
        """With those that are private to the file."""
        names = {name for name, keyword, is_hidden in self._defined if is_hidden and keyword == self.rules.importing}
        return names - self.definitions.keys()

    @cached_property
    def imports(self) -> list[Import]:
        keywords = "|".join(sorted({*self.rules.definitions, *self.rules.other_imports}, key=len, reverse=True))
        if self.rules.terminator:
            items = r"(?:([\w\\]+)\s*\{)?([\w\s$.\\*,]+)\}?\s*;"
        else:
            items = r"()([\w.*`]+(?: +as +[\w`]+)?)(?: *;|(?=[ \t]*$))"
        statement = rf"(?m){_ALONE}({keywords})\s+{items}"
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
        last, separator = max((end for _, end in taken), default=0), self.rules.separator
        root = f"{re.escape(separator)}?" if self.rules.has_relative_names else ""
        for found in re.finditer(rf"({self.rules.before_member})?({root}{self._chain})", self._code):
            start, end = found.span(2)
            if found[1] is None and (start >= last or not any(first <= start < stop for first, stop in taken)):
                yield Mention(start, end, self._split(found[2]), found[2].startswith(separator))

    @cached_property
    def _defined(self) -> list[tuple[str, str, bool]]:
        return [
            (found["name"], keyword, self._is_hidden(found.start()))
            for keyword, definers in self.rules.definitions.items()
            for found in self._typed(definers)
        ]

    def _typed(self, definers: str) -> Iterator[re.Match[str]]:
        return re.finditer(rf"{_ALONE}(?<!use )(?<!new )(?:{definers})\s+(?P<name>{self.rules.word})", self._code)

    @cached_property
    def _loose(self) -> list[re.Match[str]]:
        """Also those within a type."""
        members = self.rules.members
        return (
            list(re.finditer(rf"{_ALONE}{members.definer}(?P<name>{self.rules.word})", self._code)) if members else []
        )

    @cached_property
    def _read_without_call(self) -> set[str]:
        sign = self.rules.members.uncalled if self.rules.members else ""
        return {each["name"] for each in self._loose if re.search(sign, self._before(each.start()) + each[0])}

    def _calls(self, name: str) -> bool:
        return (
            re.search(rf"::{re.escape(name)}(?!\w)|(?<!\w){re.escape(name)}\s*(?:[({{<]|\w+@)", self._code) is not None
        )

    def _is_hidden(self, offset: int) -> bool:
        """Whether a definition adds no name to the namespace. One between parentheses is a constructor's."""
        if self._is_nested(offset):
            return True
        if not (members := self.rules.members):
            return False
        is_parameter = self._code.count("(", 0, offset) > self._code.count(")", 0, offset)
        return is_parameter or re.search(members.private, self._before(offset)) is not None

    def _before(self, offset: int) -> str:
        """The words just before it on its line."""
        line = self._code[self._code.rfind("\n", 0, offset) + 1 : offset]
        return re.split(r"[;}]", line)[-1]

    def _is_nested(self, offset: int) -> bool:
        """The braces of a namespace do not count."""
        first = self.declarations[0].end if self.declarations else len(self._code)
        own = first < offset and self._code[first:offset].lstrip().startswith("{")
        return self._code.count("{", 0, offset) - self._code.count("}", 0, offset) > own

    def _split(self, name: str) -> Name:
        return tuple(name.removeprefix(self.rules.separator).split(self.rules.separator))

    def _blanked(self, found: re.Match[str]) -> str:
        blank = [" "] * len(found[0])
        if found[0].startswith("/**"):
            for each in re.finditer(self.rules.types_in_docs, found[0]):
                blank[slice(*each.span(1))] = re.sub("[{}]", " ", each[1])
        elif found[0].startswith('"') and self.rules.interpolation:
            for each in re.finditer(self.rules.interpolation, found[0]):
                if each.lastindex:
                    code = re.sub(self.rules.not_code, self._blanked, each[each.lastindex], flags=re.DOTALL)
                    blank[slice(*each.span(each.lastindex))] = code
        return "".join(blank)
