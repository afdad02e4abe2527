"""Child agents: their table, their limits, their worktrees and the work that they leave.

It does not know lanes.
"""
