"""The results of the tools for checks, gates, memory, lanes, jobs and learning.

Like those of the code tools, they know no engine.
"""
