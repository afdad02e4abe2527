"""Records what programs may rely on: methods, params, results, commands, flags and settings. It only ever adds."""

import argparse
import json
import re
import sys
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, is_typeddict

import attrs

from pillion.base.errors import Reason
from pillion.base.spelling import camel_case
from pillion.handlers.dispatch import result_type_of
from pillion.handlers.results.common import CommonFields
from pillion.handlers.results.shapes import fields_of, json_type, options_of
from pillion.handlers.tools.schema import alternatives, schema_of
from pillion.handlers.tools.table import TOOLS
from pillion.handlers.tools.tool import DECLARED, REQUIRED, Params, Tool
from pillion.server.cli.commands.aliases import query_parser
from pillion.server.cli.main import whole_parser
from pillion.workflow.checks.check import _TYPES
from pillion.workspace.settings.files import Settings

CHECKOUT = Path(__file__).resolve().parent.parent
PINNED = CHECKOUT / "tests" / "data" / "interface.txt"
# A promise that ends so takes something away from callers, if what it is about was there before.
_DEMAND = " is required"


def promises() -> set[str]:
    """One sentence each, so that to take a promise back is to lose a line."""
    found = {f"a refusal may be {reason}" for reason in get_args(Reason)}
    scripts = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["scripts"]
    found |= {f"the program {name} is installed" for name in scripts}
    for tool in TOOLS:
        found.update(_tool(tool))
    found.update(_result("every method", CommonFields))
    commands = {f"pillion {name}": parser for name, parser in whole_parser()[1].items()}
    for name, parser in (commands | {"rlm_query": query_parser()}).items():
        found.update(_arguments(name, parser))
    found.update(_keys("settings", Settings, str))
    for name, check in _TYPES.items():
        found.update(_keys(f"check {name}", check, camel_case))
    return found


def broken(pinned: set[str], present: set[str]) -> list[str]:
    def was_there(demand: str) -> bool:
        """The tool, object or param of which it is demanded."""
        owner = re.sub(r"(?: \d+ or more|[ .][^ .]+)$", "", demand.removesuffix(_DEMAND))
        return any(each.startswith((f"{owner} exists", f"{owner} takes")) for each in pinned)

    lost = [f"no longer: {each}" for each in pinned - present if not each.endswith(_DEMAND)]
    return sorted(lost + [f"now: {each}" for each in present - pinned if each.endswith(_DEMAND) and was_there(each)])


def _tool(tool: Tool) -> Iterator[str]:
    yield from (f"{tool.method} exists", f"{tool.method} is the tool {tool.name} of the group {tool.group}")
    yield f"{tool.method} is {'for models' if tool.for_models else 'never offered to a model'}"
    # Clients send these again when a reply is lost.
    if tool.is_read_only:
        yield f"{tool.method} changes nothing"
    yield from (f"{tool.method} {action} changes nothing" for action in tool.read_only_actions)
    if tool.from_stdin:
        yield f"pillion {tool.command} reads {tool.from_stdin} from standard input"
    for field in DECLARED[tool.params].values():
        owner = "every method" if field.name in DECLARED[Params] else tool.method
        name = f"{owner} {camel_case(field.name)}"
        yield from _values(name, schema_of(field.type))
        if field.minimum is not None:
            yield f"{name} {field.minimum} or more is required"
        yield name + (_DEMAND if field.default is REQUIRED else f" defaults to {json.dumps(field.default)}")
    for action in tool.takes:
        yield from _action(tool, action)
    yield from _result(tool.method, result_type_of(tool))


def _result(owner: str, kind: Any, path: str = "result") -> Iterator[str]:
    """Each name and choice in a result, and what is at each path."""
    for option in options_of(kind):
        origin, arguments = get_origin(option), get_args(option)
        if origin is Literal:
            yield from (f"{owner} result has {choice}" for choice in arguments)
        elif origin is dict and arguments[1] is not Any:
            yield from _result(owner, arguments[1], f"{path}.*")
        elif json_type(option) == "list":
            yield from _result(owner, arguments[0], f"{path}[]")
        elif is_typeddict(option):
            for field in fields_of(option):
                inner = f"{path}.{field.name}"
                kinds = " or ".join(sorted({json_type(each) for each in options_of(field.type)}))
                yield f"{owner} result has {field.name}"
                yield f"{owner} {inner} is {kinds}{', or absent' if field.is_optional else ''}"
                yield from _result(owner, field.type, inner)


def _action(tool: Tool, action: str) -> Iterator[str]:
    owner, taken = f"{tool.method} {action}", tool.taken_by(action)
    yield f"{owner} exists"
    for name in DECLARED[tool.params].keys() - {"action", *DECLARED[Params]}:
        if action in tool.takers_of(name):
            yield f"{owner} takes {camel_case(name)}"
    yield from (f"{owner} {camel_case(each.name)}{_DEMAND}" for each in taken if each.is_required)
    for position, each in enumerate((each for each in taken if each.is_positional), 1):
        yield f"pillion {tool.command} {action} word-{position} sets {each.name}"


def _keys(name: str, kind: Any, spell: Callable[[str], str]) -> Iterator[str]:
    """Of what people write in settings, quests and todo files."""
    for option in alternatives(kind):
        origin, arguments = get_origin(option), get_args(option)
        if origin is Literal:
            yield from (f"{name} takes {json.dumps(each)}" for each in arguments)
        elif origin in (list, dict):
            yield from _keys(name + ("[]" if origin is list else ".*"), arguments[-1], spell)
        elif not attrs.has(option):
            yield f"{name} takes {option.__name__}"
        else:
            yield f"{name} exists"
            for field in attrs.fields(option):
                key = f"{name}.{spell(field.name)}"
                yield from _keys(key, field.type, spell)
                if field.default is attrs.NOTHING:
                    yield key + _DEMAND
                elif isinstance(field.default, str | int | float):
                    yield f"{key} defaults to {json.dumps(field.default)}"


def _values(name: str, schema: dict[str, Any]) -> Iterator[str]:
    for option in schema.get("anyOf", [schema]):
        kinds = map(json.dumps, option["enum"]) if "enum" in option else [option["type"]]
        yield from (f"{name} takes {each}" for each in kinds)
        if "items" in option:
            yield from _values(f"{name}[]", option["items"])
        for key, inner in option.get("properties", {}).items():
            yield from _values(f"{name}.{key}", inner)
            if key in option["required"]:
                yield f"{name}.{key}{_DEMAND}"
            elif "default" in inner:
                yield f"{name}.{key} defaults to {json.dumps(inner['default'])}"


def _arguments(command: str, parser: argparse.ArgumentParser) -> Iterator[str]:
    yield f"{command} exists"
    positionals = [each for each in parser._actions if not each.option_strings]
    for action in (each for each in parser._actions if each.dest != "help"):
        for name in action.option_strings or [f"argument-{positionals.index(action) + 1}"]:
            meaning = action.dest.removeprefix("positional_")
            yield f"{command} {name} {'switches' if action.nargs == 0 else 'sets'} {meaning}"
            yield from (f"{command} {name} takes {json.dumps(choice)}" for choice in action.choices or ())
            if action.nargs in ("*", "+") or isinstance(action, argparse._AppendAction):
                yield f"{command} {name} may be repeated"
            # The session's default is the caller's environment.
            if action.default and action.dest != "session":
                yield f"{command} {name} defaults to {json.dumps(action.default)}"
            if action.required and action.nargs != "*":
                yield f"{command} {name}{_DEMAND}"


def read_pinned() -> set[str]:
    return set(PINNED.read_text(encoding="utf-8").splitlines()) if PINNED.exists() else set()


if __name__ == "__main__":
    if breaks := broken(read_pinned(), promises()):
        sys.exit("\n".join(["This would break released programs:", *breaks]))
    PINNED.write_text("".join(f"{each}\n" for each in sorted(promises())), encoding="utf-8")
