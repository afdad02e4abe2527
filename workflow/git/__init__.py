"""Git as lanes and jobs need it: branches, merges and worktrees, under the client's identity and with trust.

It does not know what a lane or a job is.
"""
