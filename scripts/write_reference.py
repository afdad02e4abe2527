"""Writes the tool reference in docs/protocol.md from the tool table and the types of the results."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, is_typeddict

from pillion.base.spelling import camel_case
from pillion.handlers.dispatch import result_type_of
from pillion.handlers.results.common import CommonFields
from pillion.handlers.results.shapes import fields_of, json_type, objects_in, options_of
from pillion.handlers.tools.schema import schema_of
from pillion.handlers.tools.table import TOOLS
from pillion.handlers.tools.tool import DECLARED, Params, Tool

PAGE = Path(__file__).resolve().parent.parent / "docs" / "protocol.md"
START, END = "<!-- reference -->", "<!-- /reference -->"


def param_type(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(param_type, schema["anyOf"]))
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if schema["type"] == "array":
        return f"list of {param_type(schema['items'])}"
    return f"`{{{', '.join(schema['properties'])}}}`" if "properties" in schema else schema["type"]


def section(tool: Tool) -> Iterator[str]:
    yield f"### {tool.method}\n\n{tool.description}{'' if tool.for_models else ' Never offered to a model.'}\n"
    schema = schema_of(tool.params)
    if schema["properties"]:
        yield "| Param | Type | Default | Meaning |\n|---|---|---|---|"
        for name, field in schema["properties"].items():
            default = f"`{json.dumps(field['default'])}`" if "default" in field else ""
            default = "required" if name in schema["required"] else default
            meaning = field.get("description", "").replace("|", r"\|")
            yield f"| `{name}` | {param_type(field)} | {default} | {meaning} |"
        yield ""
    if actions := [action for action in tool.takes if tool.takes[action]]:
        yield "| Action | Its own params (optional ones in brackets) |\n|---|---|"
        for action in actions:
            names = ((f"`{camel_case(name)}`", is_required) for name, is_required, _ in tool.taken_by(action))
            yield f"| `{action}` | {', '.join(name if is_required else f'[{name}]' for name, is_required in names)} |"
        yield ""
    own = (each for each in DECLARED[tool.params].values() if each.name not in DECLARED[Params])
    if for_clients := [f"`{camel_case(each.name)}`: {each.description}" for each in own if each.for_clients]:
        yield f"For a client's own code, and in no schema. {' '.join(for_clients)}\n"
    yield f"Result: {result_type(result_type_of(tool))}.\n\n    {tool.example}\n"


def name_of(kind: Any) -> str:
    return kind.__name__.removesuffix("Fields")


def result_type(kind: Any) -> str:
    options, origin, arguments = options_of(kind), get_origin(kind), get_args(kind)
    if len(options) > 1:
        return " or ".join(map(result_type, options))
    if is_typeddict(kind):
        return f"[{name_of(kind)}](#{name_of(kind).lower()})"
    if origin is Literal:
        return ", ".join(f"`{choice}`" for choice in arguments)
    if origin is tuple:
        return f"[{', '.join(map(result_type, arguments))}]"
    if origin is dict and arguments[1] is not Any:
        return f"map of names to {result_type(arguments[1])}"
    return f"list of {result_type(arguments[0])}" if json_type(kind) == "list" else json_type(kind)


def tables(kind: Any, described: set[Any]) -> Iterator[str]:
    """One for each object in a result that is not `described` yet."""
    for each in objects_in(kind):
        if each in described:
            continue
        described.add(each)
        yield f"#### {name_of(each)}\n\n{each.__doc__}\n"
        if fields := [field for field in fields_of(each) if not is_common(each, field.name)]:
            yield "| Field | Type | Meaning |\n|---|---|---|"
            for field in fields:
                name = f"[`{field.name}`]" if field.is_optional else f"`{field.name}`"
                yield f"| {name} | {result_type(field.type)} | {field.description} |"
            yield ""


def is_common(kind: Any, name: str) -> bool:
    """What every result has is said once, above the reference."""
    return name in ("text", "shown") and kind.__name__.endswith("Result")


def current_page() -> str:
    described: set[Any] = set()
    rows = [START, "<!-- `make docs` writes this from the tool table and the types of the results. -->\n"]
    rows += "### Every result\n", *tables(CommonFields, described)
    for tool in TOOLS:
        rows += *section(tool), *tables(result_type_of(tool), described)
    reference = "\n".join([*rows, END])
    return re.sub(f"{START}.*{END}", lambda _: reference, PAGE.read_text(encoding="utf-8"), flags=re.DOTALL)


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
