"""The handlers of checks, gates, memory, lanes, jobs, quests and the evolver.

They hold no rule of those features.
"""
