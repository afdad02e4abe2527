"""Tools as MCP lists them. The list is in every prompt, so it says nothing twice."""

from collections.abc import Iterable

from mcp import types

from ...base.jsonrpc import Message
from ...base.limits import REPLY_BYTES
from .session import Declaration

# The server holds calls to these all the same, and its errors say so.
_LEFT_TO_THE_SERVER = ("additionalProperties", "minimum")


def listing(tools: Iterable[Declaration]) -> list[types.Tool]:
    described: set[tuple[str, str]] = set()
    return [_listed(tool, described) for tool in tools]


def _listed(tool: Declaration, described: set[tuple[str, str]]) -> types.Tool:
    properties = {name: _essentials(each) for name, each in tool["schema"]["properties"].items()}
    for name, each in properties.items():
        key = name, each["description"]
        if key in described:
            del each["description"]
        described.add(key)
    schema = _essentials(tool["schema"]) | {"properties": properties}
    listed = types.Tool(name=tool["name"], description=tool["description"], input_schema=schema)
    listed.annotations = types.ToolAnnotations(read_only_hint=tool["readOnly"])
    if not tool["readOnly"]:
        listed.annotations.destructive_hint = True
    if tool["name"] == "read":
        # Claude Code puts a file's name in the place of a result over 50,000 characters, as a full read is.
        listed.meta = {"anthropic/maxResultSizeChars": 2 * REPLY_BYTES}
    return listed


def _essentials(schema: Message) -> Message:
    """Of several spellings of one value, the first is enough. An object says what no other spelling can."""
    whole = dict(schema)
    if all(each["type"] != "object" for each in whole.get("anyOf", ())):
        whole = whole.pop("anyOf", [{}])[0] | whole
    return {key: value for key, value in whole.items() if key not in _LEFT_TO_THE_SERVER and value not in ("", [])}
