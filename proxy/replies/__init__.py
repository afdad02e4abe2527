"""What language servers send, parsed into small immutable types as it arrives.

It does no I/O, and does not know what a question is for.
"""
