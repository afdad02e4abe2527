"""The list of files that search covers, kept current.

It reads no file but ignore files.
"""
