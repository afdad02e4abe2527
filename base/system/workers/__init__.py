"""Worker processes that run functions within limits of time and memory.

It does not know what those functions do.
"""
