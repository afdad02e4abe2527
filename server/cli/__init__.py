"""The `pillion` command, and the command that each tool gets. A warm call's time is mostly imports.

So it loads only what the one command needs.
"""
