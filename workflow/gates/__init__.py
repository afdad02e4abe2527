"""A session's task, its spec, whose each change is, and the verdict.

It does not know todos or lanes, which add to its `Objections`.
"""
