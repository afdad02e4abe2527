"""Child agents: their table, their limits, their worktrees and the work that they leave.

It must not import lanes: to it, a lane's agent is one more kind of job.
"""
