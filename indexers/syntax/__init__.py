"""Syntax trees, blocks and new errors. The daemon asks `SyntaxTrees`, and only workers load tree-sitter.

It does not know language servers.
"""
