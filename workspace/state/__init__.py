"""What outlives the daemon: the store, the event log, sessions and trust, and whose they are.

It does not know the tables that other layers keep in the store.
"""
