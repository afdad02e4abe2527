"""Moving Python's modules and definitions, and rewriting the imports that name them.

It reads the code itself, and asks no language server.
"""
