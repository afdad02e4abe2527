"""Which servers may serve a file, from which root.

It starts no server.
"""
