"""Matching text and names: RE2, globs, ignore files and Unicode.

It does not know what a query is.
"""
