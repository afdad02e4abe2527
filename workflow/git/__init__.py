"""Git as lanes and jobs need it: branches, merges and worktrees, under the client's identity and with trust.

It must not import lanes or jobs.
"""
