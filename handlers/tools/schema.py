"""JSON Schema for a tool's params."""

import types
from typing import Any, Literal, Union, get_args, get_origin

from ...base.spelling import camel_case
from .tool import DECLARED, REQUIRED, Param, public_params

_SCALARS: dict[Any, str] = {str: "string", int: "integer", float: "number", bool: "boolean"}


def alternatives(kind: Any) -> list[Any]:
    """The types that a param takes, None aside."""
    options = get_args(kind) if get_origin(kind) in (types.UnionType, Union) else (kind,)
    return [option for option in options if option is not types.NoneType]


def schema_of(kind: Any) -> dict[str, Any]:
    kind, *others = alternatives(kind)
    origin, arguments = get_origin(kind), get_args(kind)
    if others:
        return {"anyOf": [schema_of(each) for each in (kind, *others)]}
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": schema_of(arguments[0])}
    if origin is dict:
        return {"type": "object"}
    if origin is tuple:
        size = len(arguments)
        return {"type": "array", "items": schema_of(arguments[0]), "minItems": size, "maxItems": size}
    if kind not in DECLARED:
        return {"type": _SCALARS[kind]}
    fields = public_params(kind)
    return {
        "type": "object",
        "properties": {camel_case(field.name): _field_schema(field) for field in fields},
        "required": [camel_case(field.name) for field in fields if field.default is REQUIRED],
        "additionalProperties": False,
    }


def _field_schema(field: Param) -> dict[str, Any]:
    schema = schema_of(field.type) | {"description": field.description}
    if field.minimum is not None:
        schema["minimum"] = field.minimum
    if isinstance(field.default, str | int) and field.default is not False:
        schema["default"] = field.default
    return schema
