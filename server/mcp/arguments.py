"""Understanding the arguments that models send out of habit, and that their clients turn into strings. No I/O.

Only what has one possible meaning is taken. The daemon judges the rest as strictly as ever.
"""

import json
import os
import re
from contextlib import suppress
from typing import Any

from ...base.jsonrpc import Message
from ...base.spelling import camel_case

_USUAL_NAMES = {"filePath": "path", "oldString": "old", "newString": "new", "replaceAll": "all"}
# Gemini CLI adds this to every tool, and acts on it itself.
_FOR_THE_CLIENT = ("wait_for_previous",)
_NARROWING = "path", "glob"
_TYPES: dict[str, tuple[type, ...]] = {
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_WORD = re.compile(r"(?:\\.|\S)+", re.DOTALL)


class Misunderstood(Exception):
    """Arguments that have no meaning, or more than one."""


def tool_meant(name: str, arguments: Message) -> str:
    """Other agents' `edit` is our `replace`."""
    is_replacing = name == "edit" and "oldString" in map(camel_case, arguments) and not arguments.get("input")
    return "replace" if is_replacing else name


def understood(schema: Message, arguments: Message) -> Message:
    properties: Message = schema["properties"]
    found: Message = {}
    narrowing: dict[str, str] = {}
    unknown: list[str] = []
    for spelled, given in arguments.items():
        name = spelled if spelled in properties else _usual_name(spelled)
        # Some models send null for every argument that they mean to leave out.
        if given is None or spelled in _FOR_THE_CLIENT:
            continue
        if name in properties:
            value = _as_declared(given, properties[name])
            if (name in schema["required"] or not _is_blank(value, properties[name])) and (
                found.setdefault(name, value) != value
            ):
                raise Misunderstood(f"`{name}` is given twice, under two names.")
        elif name in _NARROWING and "constraints" in properties and isinstance(given, str):
            narrowing[name] = given
        else:
            unknown.append(repr(spelled))
    if unknown:
        raise Misunderstood(f"Unknown argument {', '.join(unknown)}.")
    return _narrowed(found, _constraints(narrowing.get("path", ""), _WORD.findall(narrowing.get("glob", ""))))


def _usual_name(spelled: str) -> str:
    """`action_` must not pass for `action`, by which a hook has judged the call."""
    camel = spelled if spelled.endswith("_") else camel_case(spelled)
    return _USUAL_NAMES.get(camel, camel)


def _as_declared(value: Any, schema: Message) -> Any:
    kinds: list[str] = [each["type"] for each in schema.get("anyOf", [schema])]
    if isinstance(value, str) and kinds != ["string"]:
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value.lower() if value in ("True", "False") else value)
            parsed = _whole(parsed) if "integer" in kinds else parsed
            if any(type(parsed) in _TYPES.get(kind, ()) for kind in kinds):
                return parsed
        if kinds == ["array"] and schema["items"].get("type") == "string" and value and not value.startswith('["'):
            return [value]
    return _whole(value) if "integer" in kinds else value


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _is_blank(value: object, schema: Message) -> bool:
    """Zero is blank for a number that counts from 1 or from the end, which is every one that does not default to it."""
    if type(value) is int and value == 0:
        return schema.get("minimum") != 0 and schema.get("type") == "integer"
    return value in ("", [])


def _constraints(path: str, globs: list[str]) -> list[str]:
    """For the files at that path that the globs choose."""
    if path in ("", ".", "./"):
        return globs
    # A bare name would stand for any of that name.
    place = path if path.startswith(("/", "~/", "./", "../", "file://")) else f"./{path}"
    excluded = [glob for glob in globs if glob.startswith("!")]
    chosen = [glob for glob in globs if not glob.startswith("!")]
    suffix = os.path.splitext(path)[1][1:]
    # Terms that name files add up, so each glob must start at the folder.
    is_a_chosen_file = suffix and any(suffix in re.findall(r"\w+", glob) for glob in chosen)
    below = [] if is_a_chosen_file else [f"{place.rstrip('/')}/**/{glob.removeprefix('**/')}" for glob in chosen]
    return [*(below or [place]), *excluded]


def _narrowed(params: Message, narrowing: list[str]) -> Message:
    if not narrowing:
        return params
    given: Any = params.get("constraints", [])
    words: Any = _WORD.findall(given) if isinstance(given, str) else given
    return params | {"constraints": [*words, *narrowing] if isinstance(words, list) else words}
