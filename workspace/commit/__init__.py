"""The one road that every change takes: the transaction, its journal and its reversible steps.

It does not know which tool asked for the change.
"""
