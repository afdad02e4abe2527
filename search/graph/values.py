"""What a reference refers to. For `a.b.f()` that takes the type of `a.b`, which is read from declarations in the text.

That is a guess, and whatever rests on it is never certain.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from ...indexers.definitions.words import parts_of_name
from ...indexers.symbols.uses import Reference
from .hiding import Hiding, has_inner_wildcard, has_unread_qualifier, is_own_object, may_rebind_self
from .meaning import OUTSIDE, Meaning
from .names import Names
from .source import FUNCTIONS, TYPES, Definition, Source

_MAX_STEPS = 5
_MAX_SIGNATURE_LINES = 20
_MAX_DECLARATIONS = 6
_MAX_LINE_CHARACTERS = 400
_BRACKETS = re.compile(r"\([^()]*\)|\{[^{}]*\}|<[^<>()]*>")
_BEFORE_VALUE = re.compile(r"\A(?:[\s&*!(]|(?:new|await|try|mut)\s)+")
_CHAIN = re.compile(r"[\w$@]+(?:\s*(?:[?!&]?\.|\??->|::)\s*#?[\w$]+)*")
# What may follow a value and leave its type as it is.
_AFTER_VALUE = re.compile(r"[!?]?\s*(?:$|[;,(){<#]|//|\|\||\?\?|(?:or|if|do)\b)")
_STEP = re.compile(r"\s*(?:[?!&]?\.|\??->|::)\s*")
_TYPE_NAME = re.compile(r"[^\W\d][\w$]*(?:(?:\.|::)\w+)*")
# They stand before a type, or hold one whose members they pass on.
_WRAPPERS = frozenset(
    re.findall(
        r"\S+",
        "Annotated Arc Awaitable Box ClassVar Final Option Optional Partial Promise Rc Readonly Result Task Type "
        "Union const dyn final impl mut readonly shared_ptr std struct type typing.Optional unique_ptr",
    )
)
_TYPING_MODULES = "t", "typing", "typing_extensions"
_FROM_LIBRARY = Meaning((), "import")
_NO_TYPES = "and|as|auto|await|const|else|if|in|is|let|local|mut|not|or|return|val|var|yield"
_NAMED_RESULT = re.compile(r"\A\s*\w+ (?=[*\w\[])")
_LATER_OF_SEVERAL = re.compile(r"\s*(?:\w+, )+")
# A line's number, and the declaration on it.
_Match = tuple[int, re.Match[str]]


class Values:
    """Looks references up for one request. None stands for one whose meaning cannot be told."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self._hiding = Hiding(names)
        self._held: dict[tuple[int, str, int], Meaning | None] = {}
        self._meanings: dict[tuple[int, str, int, str], Meaning | None] = {}
        self._matches: dict[tuple[int, str, range, str, bool], list[_Match]] = {}

    def meaning(self, source: Source, reference: Reference) -> Meaning | None:
        # A minified line has the same call thousands of times.
        key = source.file.id, reference.name, reference.line, reference.receiver
        if key not in self._meanings:
            found = self._looked_up(source, reference)
            if found and found.is_certain and self._is_doubtful(source, reference, found):
                found = found.doubted("name")
            self._meanings[key] = found
        found = self._meanings[key]
        return (
            found.doubted("name") if found and found.is_certain and has_unread_qualifier(source, reference) else found
        )

    def _is_doubtful(self, source: Source, reference: Reference, found: Meaning) -> bool:
        hiding, (name, _, line, _, receiver) = self._hiding, reference
        if not receiver and (hiding.may_be_local(source, name, line) or has_inner_wildcard(source, line)):
            return True
        return any(hiding.may_be_another(source, reference, each) for each in found.definitions)

    def _looked_up(self, source: Source, reference: Reference) -> Meaning | None:
        name, _, line, _, receiver = reference
        if not receiver:
            return self.names.bare(source, name, line)
        if receiver.partition("(")[0] in source.scopes.supers.split():
            own = self.names.own_type(source, line)
            return (own and self.names.inherited(own, name)) or OUTSIDE
        holder = self._value(source, receiver, line, 0)
        if holder and (found := self.names.within(holder, name)):
            return found._replace(taken_from=next(iter(holder.definitions), None), is_exact=holder.is_exact)
        if holder and holder.is_outside and holder.by == "import":
            return OUTSIDE
        # Any library's object may have a `get` or a `close`, so such a name is never the workspace's alone.
        if len(parts_of_name(name)) > 1:
            return self.names.sources.by_name(source, name, is_member=True)
        return holder and OUTSIDE

    def _value(self, source: Source, written: str, line: int, steps: int) -> Meaning | None:
        """The module or the type of an expression."""
        key = source.file.id, written, line
        if key not in self._held and steps < _MAX_STEPS:
            # A variable may be assigned from itself.
            self._held[key] = None
            self._held[key] = self._chain(source, written, line, steps)
        return self._held.get(key)

    def _chain(self, source: Source, written: str, line: int, steps: int) -> Meaning | None:
        plain = _without_brackets(_BEFORE_VALUE.sub("", written)).rstrip(")!?")
        if not _CHAIN.fullmatch(plain):
            return None
        parts = _STEP.split(plain)
        # A module's name may have dots of its own.
        count = next((count for count in range(len(parts), 1, -1) if ".".join(parts[:count]) in source.bindings), 1)
        value = self._head(source, ".".join(parts[:count]), line, steps)
        for part in parts[count:]:
            if value is None or value.is_outside:
                break
            value = self._taken_from(value, part, steps)
        return value and value.doubted("type") if "(" in written else value

    def _head(self, source: Source, word: str, line: int, steps: int) -> Meaning | None:
        own = self.names.own_type(source, line)
        if is_own_object(source, word, line):
            return own and Meaning([own], "scope", not may_rebind_self(own, source, word, line))
        if word.startswith("@") and own:
            return self._declared(source, word, range(own.symbol.line, own.symbol.end_line + 1), steps)
        is_local = self._hiding.may_be_local(source, word, line)
        if is_local and (found := self._declared(source, word, source.local_lines(line)[::-1], steps, last=line)):
            return found
        found = self.names.bare(source, word, line)
        if found is None or found.is_outside:
            return _FROM_LIBRARY if word in source.bindings and found else None
        return self._as_value(found.doubted("name") if is_local else found, steps)

    def _taken_from(self, holder: Meaning, name: str, steps: int) -> Meaning | None:
        if found := self.names.within(holder, name):
            return found if found.is_outside else self._as_value(found, steps)
        if name == "new":
            return holder.doubted("type")
        # An attribute that only a method assigns.
        for source, symbol in self._with_bases(holder.definitions, 0):
            numbers = range(symbol.line, symbol.end_line + 1)
            # The second finds a constructor's parameter that is a field too.
            for is_own in (False, True):
                if found := self._declared(source, name, numbers, steps, owners=source.scopes.selves, is_own=is_own):
                    return found
        return None

    def _with_bases(self, types: Iterable[Definition], steps: int) -> Iterator[Definition]:
        for each in types if steps < _MAX_STEPS else ():
            yield each
            yield from self._with_bases(self.names.bases(each), steps + 1)

    def _as_value(self, found: Meaning, steps: int) -> Meaning | None:
        """A function stands for what it returns, and a variable for its type."""
        if found.module or found.definitions[0].symbol.kind in TYPES:
            return found
        source, symbol = found.definitions[0]
        if symbol.kind not in FUNCTIONS:
            return self._declared(
                source,
                symbol.name,
                range(symbol.line, symbol.line + 1),
                steps,
                owners=source.scopes.selves,
                is_own=True,
            )
        head = " ".join(source.lines[symbol.line - 1 : min(symbol.end_line, symbol.line + _MAX_SIGNATURE_LINES)])
        before, after = head[: symbol.column].split(), _after_parameters(head[symbol.column :])
        written = (after, *before[-1:]) if len(before) > 1 or source.scopes.has_implicit_self else (after,)
        return next(filter(None, (self._type(source, each, symbol.line) for each in written)), None)

    def _declared(
        self,
        source: Source,
        word: str,
        numbers: range,
        steps: int,
        *,
        owners: str = "",
        is_own: bool = False,
        last: int | None = None,
    ) -> Meaning | None:
        """The type that the first of these lines to tell gives the variable. Those after `last` do not count."""
        key = source.file.id, word, numbers, owners, is_own
        if key not in self._matches:
            self._matches[key] = list(_matches_on(source, word, numbers, _declarations(word, owners, is_own)))
        matches = (each for each in self._matches[key] if last is None or each[0] <= last)
        for number, found in islice(_unlike(matches), _MAX_DECLARATIONS):
            if found.lastgroup != "value":
                value = self._type(source, found[found.lastgroup or 0], number)
            elif _LATER_OF_SEVERAL.fullmatch(found.string, 0, found.start()):
                return None
            else:
                chain = _CHAIN.match(rest := _without_brackets(_BEFORE_VALUE.sub("", found["value"])))
                is_whole = chain and _AFTER_VALUE.match(rest, chain.end())
                value = self._value(source, chain[0], number, steps + 1) if chain and is_whole else None
            if value and value.definitions:
                # A value that was not read from a declaration is the type itself, which is being called.
                return value._replace(
                    is_exact=value.is_exact
                    or (value.by != "type" and found.lastgroup == "value" and "(" in found["value"])
                ).doubted("type")
            if value and value.is_outside and found.lastgroup == "type":
                return value
        return None

    def _type(self, source: Source, written: str, line: int) -> Meaning | None:
        # A result may have a name before its type.
        written = _NAMED_RESULT.sub("", written) if source.scopes.is_structural else written
        name = next((each for each in _TYPE_NAME.findall(written) if each not in _WRAPPERS), None)
        if name is None or "[]" in written.partition(",")[0]:
            return None
        if name in ("Self", "this", "self", "static"):
            own = self.names.own_type(source, line)
            return own and Meaning([own], "type")
        qualifier, _, name = name.replace("::", ".").rpartition(".")
        found = self.names.qualified(source, qualifier, name, line)
        types = [each for each in (found or OUTSIDE).definitions if each.symbol.kind in TYPES]
        if found is OUTSIDE and qualifier in source.bindings and qualifier not in _TYPING_MODULES:
            return _FROM_LIBRARY
        return Meaning(types, "type") if types else None


@lru_cache(256)
def _declarations(word: str, owners: str, is_own: bool) -> list[re.Pattern[str]]:
    """`x: T`, `T x`, `x *T`, `x = f()` and `with f() as x`. With `owners`, the variable is taken from one of them."""
    owner = rf"(?:{'|'.join(map(re.escape, owners.split()))})(?:\.|->)" if owners else ""
    name = rf"(?<![\w$.])(?:{owner}){'?' if is_own else ''}{re.escape(word)}(?![\w$])"
    forms = (
        rf"{name}[?!]?\s*:(?![:=])\s*(?P<type>[^=;)]+)",
        rf"\b(?!(?:{_NO_TYPES}) )(?P<type>[A-Za-z_][\w.:]*+(?:<[^()=]*>)?)\??[ *&]+{name}(?=\s*(?:[,;:)({{=]|$))",
        rf"{name}(?:, \w+)* +(?P<type>[*&]?[A-Za-z][\w.]*)(?=\s*(?:[,)=`]|//|$))",
        rf"{name}(?:, \w+)*\s*(?::|\|\|)?=(?![=>])\s*(?P<value>.+)",
        rf"\bwith (?P<value>.+) as {name}",
    )
    return list(map(re.compile, forms))


def _matches_on(source: Source, word: str, numbers: range, patterns: list[re.Pattern[str]]) -> Iterator[_Match]:
    lines = source.lines
    for number in numbers:
        if word in (line := lines[number - 1]) and len(line) <= _MAX_LINE_CHARACTERS:
            yield from ((number, found) for each in patterns if (found := each.search(line)))


def _unlike(matches: Iterable[_Match]) -> Iterator[_Match]:
    """A variable that is assigned in the same way again and again may still be declared further up."""
    seen: set[str] = set()
    for number, found in matches:
        if found[0] not in seen:
            seen.add(found[0])
            yield number, found


def _without_brackets(text: str) -> str:
    removed = 1
    while removed:
        text, removed = _BRACKETS.subn("", text)
    return text


def _after_parameters(head: str) -> str:
    depth = 0
    for position, character in enumerate(head):
        depth += (character == "(") - (character == ")")
        if character == ")" and not depth:
            return re.split(r"[{=;]|:\s|:$", head[position + 1 :].lstrip(" :->("), maxsplit=1)[0]
    return ""
