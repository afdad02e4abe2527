"""Parts of a task side by side, each in a worktree, verified and then integrated.

It does not know the gate, to which it only objects.
"""
