"""Finding files by name, and ranking them.

It does not look at a file's text.
"""
