"""The content index, which nominates the blocks of files that may hold a literal.

It does not decide what matches.
"""
