"""The table of servers, and which of them may serve a file, from which root.

It starts no server.
"""
