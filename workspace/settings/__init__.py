"""The user's and the workspace's settings, and what each table may hold.

It does not act on any setting.
"""
