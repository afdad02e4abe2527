"""Syntax trees: blocks, new errors and symbols. The server asks `SyntaxTrees`, and only workers load tree-sitter."""
