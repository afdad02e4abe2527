"""The ground floor: what any layer may need, and what has nothing to do with a workspace in particular.

It imports no other layer.
"""
