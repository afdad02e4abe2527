"""Who calls what, worked out from the definition index by the rules of scope in each language's table.

It does not know language servers.
"""
