"""`pillion mcp`: the daemon's tools, for any agent that speaks MCP.

It does not know what a tool does.
"""
