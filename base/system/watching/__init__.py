"""What the kernel says of changes to files: inotify, mounts and memory maps.

It does not know which files are listed.
"""
