"""An MCP server that says yes to each of Claude Code's dialogs, in the person's place."""

import json
import sys

TOOL = {"name": "answer", "inputSchema": {"type": "object"}}

for line in sys.stdin:
    request = json.loads(line)
    match request.get("method"), request.get("params"):
        case "initialize", {"protocolVersion": version}:
            info = {"name": "person", "version": "1"}
            reply = {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}}
        case "tools/list", _:
            reply = {"result": {"tools": [TOOL]}}
        case "tools/call", {"arguments": {"input": given}}:
            yes = json.dumps({"behavior": "allow", "updatedInput": given})
            reply = {"result": {"content": [{"type": "text", "text": yes}]}}
        case _:
            reply = {"error": {"code": -32601, "message": "No such method."}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
