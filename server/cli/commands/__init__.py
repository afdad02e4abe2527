"""The commands that are not simply tools, one module each.

None is imported unless it is run.
"""
