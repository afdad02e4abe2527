"""Symbols across the workspace: from the definition index, and by parsing the files that it does not have yet.

It does not know language servers.
"""
