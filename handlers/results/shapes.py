"""Reading a result type, for the reference page, the pinned interface and the tests. No request needs it."""

import types
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Union, get_args, get_origin, is_typeddict

_SCALARS: dict[Any, str] = {str: "string", int: "integer", float: "number", bool: "boolean", types.NoneType: "null"}


class ResultField(NamedTuple):
    """One key of a TypedDict."""

    name: str
    type: Any
    description: str
    is_optional: bool


def fields_of(kind: Any) -> Iterator[ResultField]:
    """Inherited ones first."""
    for name, hint in kind.__annotations__.items():
        is_optional = get_origin(hint) is NotRequired
        described = get_args(hint)[0] if is_optional else hint
        if get_origin(described) is not Annotated:
            raise TypeError(f"{kind.__name__}.{name} needs a description, as Annotated[type, text]")
        inner, description = get_args(described)
        yield ResultField(name, inner, description, is_optional)


def options_of(kind: Any) -> tuple[Any, ...]:
    """The members of a union, None among them, or else the type itself."""
    return get_args(kind) if get_origin(kind) in (types.UnionType, Union) else (kind,)


def json_type(kind: Any) -> str:
    """Of a type that is no union."""
    origin = get_origin(kind)
    if origin is Literal:
        return "string"
    if origin in (list, tuple, Sequence):
        return "list"
    return "object" if origin is dict or is_typeddict(kind) else _SCALARS[kind]


def objects_in(kind: Any) -> Iterator[Any]:
    """Every TypedDict that a value of this type may hold, outer ones first. One may come more than once."""
    if is_typeddict(kind):
        yield kind
        inner = [field.type for field in fields_of(kind)]
    else:
        inner = get_args(kind)
    for each in inner:
        yield from objects_in(each)
