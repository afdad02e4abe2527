"""Tools as MCP lists them. The list is in every prompt, so it leaves out what a model has no use for."""

import re
from collections.abc import Iterable, Iterator

from mcp import types

from ...base.jsonrpc import Message
from ...handlers.tools.lsp import REFACTOR
from .session import Declaration

# The server holds calls to these all the same, and its errors say so.
_LEFT_TO_THE_SERVER = ("additionalProperties", "minimum")
_ONLY_FOR_WRITING = "newName", "title", "dryRun"


def listing(tools: Iterable[Declaration]) -> list[types.Tool]:
    return list(map(_listed, tools))


def with_lsp_split(tools: Iterable[Declaration]) -> Iterator[Declaration]:
    """`lsp` keeps the actions that read, and `refactor` gets those that write."""
    for tool in tools:
        if tool["name"] != "lsp":
            yield tool
            continue
        properties, reading = tool["schema"]["properties"], tool["readOnlyActions"]
        action = properties["action"]
        kept = {name: each for name, each in properties.items() if name not in _ONLY_FOR_WRITING}
        yield tool | {
            "description": re.sub(r" `rename`[^.]*\.", "", tool["description"]),
            "schema": tool["schema"] | {"properties": kept | {"action": action | {"enum": reading}}},
            "readOnly": True,
        }
        writing = [each for each in action["enum"] if each not in reading]
        action = {"type": "string", "enum": writing, "description": "What to do."}
        kept = {name: each for name, each in properties.items() if name != "limit"}
        yield tool | {
            "name": REFACTOR,
            "description": "Have the language server rename a symbol project-wide, apply a code action, or format.",
            "schema": tool["schema"] | {"properties": kept | {"action": action}, "required": ["action"]},
            "readOnlyActions": [],
        }


def _listed(tool: Declaration) -> types.Tool:
    properties = {name: _essentials(each) for name, each in tool["schema"]["properties"].items()}
    schema = _essentials(tool["schema"]) | {"properties": properties}
    listed = types.Tool(name=tool["name"], description=tool["description"], input_schema=schema)
    listed.annotations = types.ToolAnnotations(read_only_hint=tool["readOnly"])
    if not tool["readOnly"]:
        listed.annotations.destructive_hint = True
    return listed


def _essentials(schema: Message) -> Message:
    """Of several spellings of one value, the first is enough. An object says what no other spelling can."""
    whole = dict(schema)
    if all(each["type"] != "object" for each in whole.get("anyOf", ())):
        whole = whole.pop("anyOf", [{}])[0] | whole
    return {key: value for key, value in whole.items() if key not in _LEFT_TO_THE_SERVER and value not in ("", [])}
