"""The ways in: the command line, the relay for LSP, MCP, and the daemon behind them all.

It does not know what a tool does.
"""
