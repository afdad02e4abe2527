"""What is particular to each language: its grammar, its definitions, and where the grammar falls short.

It does not know when or where a file is parsed.
"""
