"""`pillion setup`: connecting an agent or an editor, by changing that program's own settings.

It needs no daemon.
"""
