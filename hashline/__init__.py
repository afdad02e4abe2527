"""Lines, tags, the patch grammar and planning.

It does no I/O.
"""
