"""An editor's standard LSP requests, answered by the servers that agents use.

It does not know the editor's connection.
"""
