"""Rename, moves, code actions and formatting: a server's edits as one commit.

It writes only through a transaction.
"""
