"""Plain data to attrs classes, strictly: nothing is coerced, no key is ignored, and errors name the field."""

import types
from collections.abc import Callable
from typing import Any, Literal, TypeVar, get_args, get_origin

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn, override

T = TypeVar("T")

_MAX_NUMBER = 2**53
_KINDS: dict[Any, str] = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    tuple: "a list",
    dict: "an object",
}


class StructureError(Exception):
    """Data that does not fit its class. The message names the field."""


class StrictConverter:
    """Builds attrs classes from plain data, and coerces nothing.

    `spell` gives the outside name of an attribute.
    """

    def __init__(self, spell: Callable[[str], str] = str) -> None:
        self._spell = spell
        self._converter = converter = cattrs.Converter()
        for kind in (str, int, float, bool):
            converter.register_structure_hook(kind, _exactly)
        converter.register_structure_hook_func(lambda kind: get_origin(kind) is Literal, _one_of)
        converter.register_structure_hook_factory(attrs.has, self._class_hook)
        converter.register_structure_hook_factory(
            lambda kind: get_origin(kind) in (list, tuple, dict), self._container_hook
        )
        converter.register_structure_hook_func(
            lambda kind: isinstance(kind, types.UnionType) and len(_alternatives(kind)) > 1, self._either
        )

    def structure(self, data: object, kind: type[T]) -> T:
        try:
            return self._converter.structure(data, kind)
        except (cattrs.BaseValidationError, ValueError) as error:
            problems = cattrs.transform_error(error, path="", format_exception=self._describe)
            raise StructureError("; ".join(self._name_first(problem) for problem in problems)) from None

    def _class_hook(self, kind: Any) -> Callable[[Any, Any], Any]:
        renames: dict[str, Any] = {each.name: override(rename=self._spell(each.name)) for each in attrs.fields(kind)}
        build = make_dict_structure_fn(kind, self._converter, _cattrs_forbid_extra_keys=True, **renames)
        return lambda value, _: build(_exactly(value, dict), kind)

    def _container_hook(self, kind: Any) -> Callable[[Any, Any], Any]:
        origin = get_origin(kind)

        def build(value: Any, _: Any) -> Any:
            items = get_args(kind)
            if origin is dict:
                return {key: self._under(key, item, items[1]) for key, item in _exactly(value, dict).items()}
            if origin is list:
                return [self._converter.structure(item, items[0]) for item in _exactly(value, list)]
            if len(_exactly(value, list)) != len(items):
                raise ValueError(f"must have {len(items)} items, not {len(value)}")
            return tuple(map(self._converter.structure, value, items))

        return build

    def _under(self, key: str, item: Any, kind: Any) -> Any:
        """An error names the key."""
        try:
            return self._converter.structure(item, kind)
        except (cattrs.BaseValidationError, ValueError) as error:
            error.add_note(cattrs.AttributeValidationNote(key, key, kind))
            raise cattrs.ClassValidationError(key, [error], dict) from None  # pyright: ignore[reportCallIssue]

    def _either(self, value: Any, union: Any) -> Any:
        """Alternatives differ in their outermost JSON type, which picks one."""
        if value is None and types.NoneType in get_args(union):
            return None
        outer = {dict if attrs.has(kind) else get_origin(kind) or kind: kind for kind in _alternatives(union)}
        if type(value) not in outer:
            raise ValueError(f"must be {' or '.join(_KINDS[kind] for kind in outer)}, not {_shown(value)}")
        return self._converter.structure(value, outer[type(value)])

    def _describe(self, error: BaseException, _: type | None) -> str:
        if isinstance(error, KeyError):
            return "is required"
        if isinstance(error, cattrs.ForbiddenExtraKeysError):
            known = ", ".join(self._spell(each.name) for each in attrs.fields(error.cl))
            return f"unknown field {', '.join(sorted(map(repr, error.extra_fields)))} (known: {known})"
        return str(error.args[0])

    def _name_first(self, problem: str) -> str:
        what, _, where = problem.rpartition(" @ ")
        return f"`{self._spell(where.lstrip('.'))}` {what}" if where else what


def _alternatives(union: Any) -> list[Any]:
    return [kind for kind in get_args(union) if kind is not types.NoneType]


def _exactly(value: Any, kind: Any) -> Any:
    if type(value) is not kind and not (kind is float and type(value) is int):
        raise ValueError(f"must be {_KINDS[kind]}, not {_shown(value)}")
    if kind is int and abs(value) > _MAX_NUMBER:
        raise ValueError("is too large a number")
    return value


def _one_of(value: Any, kind: Any) -> Any:
    if value not in get_args(kind):
        raise ValueError(f"must be one of {', '.join(map(str, get_args(kind)))}, not {_shown(value)}")
    return value


def _shown(value: object) -> str:
    return "null" if value is None else ascii(value)[:60]
