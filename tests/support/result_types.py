"""Holding a reply, as JSON has it, to the type that its handler declares."""

from typing import Any, Literal, get_args, get_origin, is_typeddict

from pillion.handlers.dispatch import result_type_of
from pillion.handlers.results.common import CommonFields
from pillion.handlers.results.shapes import fields_of, json_type, options_of
from pillion.handlers.tools.table import TOOLS

_TOOLS = {tool.method: tool for tool in TOOLS}
_PYTHON_TYPES = {
    "string": [str],
    "integer": [int],
    "number": [int, float],
    "boolean": [bool],
    "null": [type(None)],
    "list": [list],
    "object": [dict],
}


class Mismatch(AssertionError):
    """A value that is not of its declared type."""


def fields_met(method, result):
    """Raises Mismatch, or gives (owner, name) for each field, and ("choice", value) for each choice.

    The owner is the method, or the name of a nested type.
    """
    kind = result_type_of(_TOOLS[method])
    problems = []
    for option in options_of(kind):
        own = {field.name: field for field in fields_of(option)}
        fields = {field.name: field for field in fields_of(CommonFields)} | own
        try:
            return _check_object(fields, result, method, option.__name__)
        except Mismatch as problem:
            problems.append(str(problem))
    raise Mismatch(f"{method}: {'; '.join(problems)}")


def _check(kind, value, path):
    problems = []
    for option in options_of(kind):
        try:
            return _check_option(option, value, path)
        except Mismatch as problem:
            problems.append(str(problem))
    raise Mismatch(", and ".join(problems))


def _check_option(kind, value, path):
    if kind is Any:
        return set()
    origin, arguments = get_origin(kind), get_args(kind)
    if type(value) not in _PYTHON_TYPES[json_type(kind)]:
        raise Mismatch(f"{path} is no {json_type(kind)}: {value!r:.80}")
    if origin is Literal:
        if value not in arguments:
            raise Mismatch(f"{path} is none of {arguments}: {value!r}")
        return {("choice", value)}
    if is_typeddict(kind):
        return _check_object({field.name: field for field in fields_of(kind)}, value, kind.__name__, path)
    if origin is tuple and len(value) != len(arguments):
        raise Mismatch(f"{path} has not {len(arguments)} items: {value!r:.80}")
    if origin is dict:
        inner = [pair for item in value.items() for pair in zip(arguments, item, strict=True)]
    elif origin is tuple:
        inner = zip(arguments, value, strict=True)
    else:
        inner = [(arguments[0], each) for each in value] if type(value) is list else []
    return {met for each_kind, each in inner for met in _check(each_kind, each, f"{path}[]")}


def _check_object(fields, value, owner, path):
    if unknown := value.keys() - fields.keys():
        raise Mismatch(f"{path} has the undeclared {sorted(unknown)}")
    if absent := [name for name, field in fields.items() if not field.is_optional and name not in value]:
        raise Mismatch(f"{path} lacks {absent}")
    met = {(owner, name) for name in value}
    for name, each in value.items():
        met |= _check(fields[name].type, each, f"{path}.{name}")
    return met
