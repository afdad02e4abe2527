"""Records what programs may rely on: methods, params, result fields, commands and flags. It only ever adds."""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pillion.handlers.tools._schema import schema_of
from pillion.handlers.tools._table import TOOLS
from pillion.handlers.tools._tool import DECLARED, REQUIRED, Params, Tool
from pillion.server.cli._aliases import query_parser
from pillion.server.cli._main import whole_parser
from pillion.workspace._spelling import camel_case

PINNED = Path(__file__).resolve().parent.parent / "tests" / "data" / "interface.txt"
# A promise that ends so takes something away from callers, if what it is about was there before.
_DEMAND = " is required"


def promises() -> set[str]:
    """One sentence each, so that to take a promise back is to lose a line."""
    found: set[str] = set()
    for tool in TOOLS:
        found |= {f"{tool.method} exists", f"{tool.method} is the tool {tool.name} of the group {tool.group}"}
        for field in DECLARED[tool.params].values():
            owner = "every method" if field.name in DECLARED[Params] else tool.method
            name = f"{owner} {camel_case(field.name)}"
            found.update(_values(name, schema_of(field.type)))
            if field.minimum is not None:
                found.add(f"{name} {field.minimum} or more is required")
            found.add(name + (_DEMAND if field.default is REQUIRED else f" defaults to {json.dumps(field.default)}"))
        for action in tool.takes:
            found.update(_action(tool, action))
        words = re.findall(r"\w+", " ".join(re.findall("`([^`]*)`", tool.result)))
        found |= {f"{tool.method} result has {word}" for word in words}
    commands = {f"pillion {name}": parser for name, parser in whole_parser()[1].items()}
    for name, parser in (commands | {"rlm_query": query_parser()}).items():
        found.update(_arguments(name, parser))
    return found


def broken(pinned: set[str], present: set[str]) -> list[str]:
    def was_there(demand: str) -> bool:
        """The tool, object or param of which it is demanded."""
        owner = re.sub(r"(?: \d+ or more|[ .][^ .]+)$", "", demand.removesuffix(_DEMAND))
        return any(each.startswith((f"{owner} exists", f"{owner} takes")) for each in pinned)

    lost = [f"no longer: {each}" for each in pinned - present if not each.endswith(_DEMAND)]
    return sorted(lost + [f"now: {each}" for each in present - pinned if each.endswith(_DEMAND) and was_there(each)])


def _action(tool: Tool, action: str) -> Iterator[str]:
    owner, taken = f"{tool.method} {action}", tool.taken_by(action)
    yield f"{owner} exists"
    for name, is_required, _ in taken:
        yield f"{owner} takes {camel_case(name)}"
        if is_required:
            yield f"{owner} {camel_case(name)}{_DEMAND}"
    for position, each in enumerate((each for each in taken if each.is_positional), 1):
        yield f"pillion {tool.command} {action} word-{position} sets {each.name}"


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
            if action.required and action.nargs != "*":
                yield f"{command} {name}{_DEMAND}"


def read_pinned() -> set[str]:
    return set(PINNED.read_text(encoding="utf-8").splitlines()) if PINNED.exists() else set()


if __name__ == "__main__":
    if breaks := broken(read_pinned(), promises()):
        sys.exit("\n".join(["This would break released programs:", *breaks]))
    PINNED.write_text("".join(f"{each}\n" for each in sorted(promises())), encoding="utf-8")
