"""The declarations of the tools for checks, gates, memory, lanes, jobs and learning.

Like those of the code tools, they import no engine.
"""
