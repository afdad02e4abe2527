"""Every call that differs by platform, behind small interfaces. A port changes this folder alone.

It does not know what its files, locks and processes are for.
"""
