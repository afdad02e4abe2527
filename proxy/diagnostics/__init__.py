"""What a change, a session or a task has broken, and how sure that answer is.

It does not know how a reply or a gate's verdict is worded.
"""
