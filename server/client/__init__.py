"""A front end's side of the socket: finding or starting the daemon, and relaying LSP to it.

It imports no engine, so that a command starts fast.
"""
