"""One running server, kept in step with the view, and the pool of them.

It does not know what a question is for.
"""
