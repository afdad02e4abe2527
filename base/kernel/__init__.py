"""The inner loops of search, in C, and their calls from Python. The long ones release the interpreter's lock.

It knows no regex, setting or rule: it is told what to read and what to look for.
"""
