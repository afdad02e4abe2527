"""Pillion: one indexed, tag-validated view of a workspace. docs/architecture.md is the map of these folders.

None of the Python code is an interface: programs use the commands and the protocol.
"""
