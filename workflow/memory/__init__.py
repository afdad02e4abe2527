"""Todos, the ledger, lasting facts and watched sources.

It does not know the gate, to which it only objects.
"""
