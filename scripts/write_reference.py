"""Writes the tool reference in docs/protocol.md from the tool table."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pillion.base.spelling import camel_case
from pillion.handlers.tools.schema import schema_of
from pillion.handlers.tools.table import TOOLS
from pillion.handlers.tools.tool import DECLARED, Params, Tool

PAGE = Path(__file__).resolve().parent.parent / "docs" / "protocol.md"
START, END = "<!-- reference -->", "<!-- /reference -->"


def type_of(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(type_of, schema["anyOf"]))
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if schema["type"] == "array":
        return f"list of {type_of(schema['items'])}"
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
            yield f"| `{name}` | {type_of(field)} | {default} | {meaning} |"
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
    yield f"Result: {tool.result}.\n\n    {tool.example}\n"


def current_page() -> str:
    rows = [START, "<!-- `make docs` writes this from the tool table. -->\n"]
    reference = "\n".join([*rows, *(row for tool in TOOLS for row in section(tool)), END])
    return re.sub(f"{START}.*{END}", lambda _: reference, PAGE.read_text(encoding="utf-8"), flags=re.DOTALL)


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
