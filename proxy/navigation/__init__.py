"""Definitions, references and calls, checked against text search.

It changes no file.
"""
