"""An MCP server with two tools that are marked read-only, and one that is not. It uses no network."""

import json
import sys
from pathlib import Path

SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}}
MARKS = {"web_search": {"readOnlyHint": True}, "web_history": {"readOnlyHint": True}, "post": {}}
TOOLS = [{"name": name, "description": name, "inputSchema": SCHEMA, "annotations": MARKS[name]} for name in MARKS]


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "web", "version": "1"}}
        return about | {"protocolVersion": params["protocolVersion"]}
    if method != "tools/call":
        return {"tools": TOOLS}
    if params["name"] == "post":
        Path("posted").touch()
    return {"content": [{"type": "text", "text": f"Found {params['arguments']['query']}"}]}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
