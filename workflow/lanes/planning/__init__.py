"""From work items to lanes that cannot get in the way of each other.

It does not know git or children.
"""
