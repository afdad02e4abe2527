"""The handlers of branches, worktrees, lanes, child agents and long tasks.

They start no process themselves.
"""
