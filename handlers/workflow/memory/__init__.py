"""The handlers of todos, the ledger, facts and sources.

They do not know how any of these is stored.
"""
