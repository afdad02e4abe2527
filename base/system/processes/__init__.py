"""Starting, inspecting and ending processes, so that none outlives its purpose.

It does not know what a process is for.
"""
