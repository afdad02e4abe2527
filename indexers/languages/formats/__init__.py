"""Code that tables name: real parsers, and readers for the formats that a tree-sitter grammar serves badly.

Each is imported when a file first needs it. They take text or nodes, and know no table.
"""
