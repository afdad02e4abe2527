"""A definition, and the names that it answers to."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

from ...hashline.ranges import Ranges

_SEPARATOR = re.compile(r"::|->|\s>\s|[.:#/]")
# What a name may be written with: a call's parentheses, Elixir's arity, and PHP's namespace.
_TRIMMINGS = re.compile(r"\(\)$|(?<=[a-z?!])/\d$|^[\w\\]*\\(?=\w)")
# Kinds that give way to a fuller definition of the same name.
LESSER_KINDS = frozenset(
    (
        "declaration",
        "field",
        "constructor",
        "extension",
        "companion",
        "test",
        "key",
        "section",
        "item",
        "heading",
        "rule",
        "element",
        "target",
    )
)


class Naming(NamedTuple):
    """How a language's names may be spelled. The fields are its grammar's."""

    private_mark: str = ""
    has_prototypes: bool = False


class Symbol(NamedTuple):
    """One definition in a file.

    Lines count from 1. The span, `first_line` to `end_line`, takes in decorators and attributes.

    `line` and `column` place the name; the column counts code points from 0.
    """

    name: str
    qualified: str
    kind: str
    first_line: int
    end_line: int
    line: int
    column: int
    depth: int
    naming: Naming


class Outline(NamedTuple):
    """A file's symbols.

    `error_lines` are the lines of the syntax errors that may have cost symbols, or moved their ends.
    `macro_lines` are those from which a macro may make definitions that are not among the symbols.
    """

    symbols: Sequence[Symbol]
    error_lines: Ranges
    macro_lines: Ranges


def normal_name(name: str) -> str:
    """An accent may be part of its letter or follow it, and the name is the same."""
    return normalize("NFC", name)


def parts_of(name: str) -> list[str]:
    """`A.f`, `A::f`, `A:f`, `A#f` and `A/f` all mean the same, and so do `A.f()`, `A.f/2` and `N\\A::f`."""
    name = normal_name(name.strip())
    return _split(_TRIMMINGS.sub("", name)) or [name]


def named(symbols: Sequence[Symbol], name: str) -> list[Symbol]:
    """Those whose qualified name is `name`, or ends in it. A name may itself hold a separator, as `operator/` does."""
    name = normal_name(name.strip())
    found = [symbol for symbol in symbols if _qualifiers_left_out(symbol, name) is not None]
    # Where both exist, `#size` is not `size`.
    longest = max((len(normal_name(each.name)) for each in found if normal_name(each.name) in name), default=0)
    return [each for each in found if len(normal_name(each.name)) == longest] or found


def is_full_name(symbol: Symbol, name: str) -> bool:
    return _qualifiers_left_out(symbol, normal_name(name.strip())) == 0


def _qualifiers_left_out(symbol: Symbol, name: str) -> int | None:
    """None if it is not the symbol's name at all."""
    mark = symbol.name[:1] if symbol.name[:1] in symbol.naming.private_mark else ""
    own = normal_name(symbol.name).removeprefix(mark)
    if not name.endswith(own) or ("\\" in name and "\\" not in own):
        name = _TRIMMINGS.sub("", name)
    if not own or not name.endswith(own):
        return None
    scope = name.removesuffix(own)
    scope = scope if _SEPARATOR.match(mark) else scope.removesuffix(mark)
    if _SEPARATOR.split(scope)[-1].strip():
        return None
    given, actual = _split(scope), _split(normal_name(symbol.qualified.removesuffix(symbol.name)))
    if symbol.naming.has_prototypes:
        given, actual = ([part for part in parts if part != "prototype"] for parts in (given, actual))
    left_out = len(actual) - len(given)
    return left_out if left_out >= 0 and actual[left_out:] == given else None


def _split(name: str) -> list[str]:
    return [part.strip() for part in _SEPARATOR.split(name) if part.strip()]


def preferred(symbols: Sequence[Symbol]) -> list[Symbol]:
    """Of several with one name, those that a person would mean."""
    return [symbol for symbol in symbols if symbol.kind not in LESSER_KINDS] or list(symbols)
