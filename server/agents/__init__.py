"""What an agent's hooks and its `pillion mcp` share: who calls, from where, and what the person allows.

It must not know MCP's wire, or any hook's.
"""
