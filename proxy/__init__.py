"""Language servers: which one serves a file, one pool of them, and how far to believe their answers.

It does not know Pillion's own wire.
"""
