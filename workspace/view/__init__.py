"""Files as every tool sees them: editors' unsaved buffers over the disk, under the names that clients use.

It changes no file.
"""
