"""Finding files, text and symbols, and replacing text.

It does not know the wire, or any tool's params.
"""
