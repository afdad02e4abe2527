"""Read, edit, write, move and undo: the rules of each, and what its refusals show.

It writes only through a transaction.
"""
