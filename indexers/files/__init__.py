"""The list of files that search covers, kept current.

It reads ignore rules and what git tracks, and no file's text.
"""
