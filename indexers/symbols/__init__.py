"""Definitions: what one is, the names that it answers to, and how a tree gives them.

It does not know which files are searched for one.
"""
