"""What the clients of one workspace share: the view, commits, sessions and stored state.

It does not know who listens to its changes.
"""
