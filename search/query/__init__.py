"""From a pattern to a matcher, and to the literals that the index is asked for.

It reads no file.
"""
