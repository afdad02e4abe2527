"""Taking JSON apart, so that a wrong shape raises `BadField` and nothing else.

A parser is a function from a JSON value to its type. Parsers are lenient, since real servers stray from the
specification: unknown keys are ignored, an optional field may be null, and `[]` and `{}` stand for each other.
"""

import json
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from ...workspace.view.positions import Position

Json = dict[str, Any]
T = TypeVar("T")
Parser = Callable[[object], T]

_MAX_QUOTED = 60


class BadField(Exception):
    """A JSON value of the wrong shape. Its path is filled in as the error passes through the enclosing parsers."""

    def __init__(self, problem: str, *path: str | int) -> None:
        super().__init__(problem)
        self.problem = problem
        self.path = list(path)

    @classmethod
    def expecting(cls, wanted: str, value: object) -> "BadField":
        if isinstance(value, dict | list):
            found = "an object" if isinstance(value, dict) else "an array"
        else:
            found = json.dumps(value)[:_MAX_QUOTED]
        return cls(f"should be {wanted}, and is {found}")

    def describe(self, whole: str) -> str:
        """`whole` names the outermost value, such as `result`."""
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return f"`{whole}{''.join(steps)}` {self.problem}"


def unparsed(value: object) -> object:
    """For what is only passed on, or not read at all."""
    return value


def mapping(value: object) -> Json:
    if isinstance(value, dict):
        return cast(Json, value)
    if value == []:
        return {}
    raise BadField.expecting("an object", value)


def array(value: object) -> list[object]:
    if isinstance(value, list):
        return cast(list[object], value)
    if value == {}:
        return []
    raise BadField.expecting("an array", value)


def string(value: object) -> str:
    if isinstance(value, str):
        return value
    raise BadField.expecting("a string", value)


def integer(value: object) -> int:
    if isinstance(value, int):
        return value
    try:
        return int(cast(Any, value))
    except (TypeError, ValueError, OverflowError):
        raise BadField.expecting("a whole number", value) from None


def is_uri(value: object) -> bool:
    if not isinstance(value, str):
        return False
    if value.startswith("file:///") and value.isascii():
        return True
    try:
        urlsplit(value)
        os.fsencode(value)
    except ValueError:
        return False
    return True


def uri(value: object) -> str:
    if is_uri(value):
        return cast(str, value)
    raise BadField.expecting("a URI", value)


def position(value: object) -> Position:
    return Position(field(value, "line", integer), field(value, "character", integer))


def field(value: object, key: str, parse: Parser[T]) -> T:
    fields = mapping(value)
    if key not in fields:
        raise BadField("is missing", key)
    try:
        return parse(fields[key])
    except BadField as error:
        error.path.insert(0, key)
        raise


def optional(value: object, key: str, parse: Parser[T]) -> T | None:
    """None if the field is missing, null, false, zero or empty."""
    return field(value, key, parse) if mapping(value).get(key) else None


def each(parse: Parser[T]) -> Parser[tuple[T, ...]]:
    """A parser for an array."""

    def parse_array(value: object) -> tuple[T, ...]:
        items, parsed = array(value), list[T]()
        try:
            for item in items:
                parsed.append(parse(item))
        except BadField as error:
            error.path.insert(0, len(parsed))
            raise
        return tuple(parsed)

    return parse_array


def each_or_none(parse: Parser[T]) -> Parser[tuple[T, ...]]:
    """A parser for an array, in which null counts as an empty one."""
    return lambda value: each(parse)(value or [])


def one_or_each(value: object, parse: Parser[T]) -> tuple[T, ...]:
    """For the places where LSP allows both one value and an array of them."""
    is_array = isinstance(value, list)
    return each(parse)(cast(object, value)) if is_array else (parse(value),)


def peek(value: object, *keys: str) -> object:
    """The value under these keys, or None if the JSON has any other shape."""
    for key in keys:
        value = cast(Json, value).get(key) if isinstance(value, dict) else None
    return value
