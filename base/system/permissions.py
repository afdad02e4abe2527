"""The permissions that new files and folders get."""

import os
import stat

# It can be read only by setting it, so that is done once, before there are threads.
os.umask(UMASK := os.umask(0o077))


def apply_umask(folder: str, umask: int) -> None:
    """Gives a new folder the permissions that a process with this umask would have given it."""
    os.chmod(folder, os.stat(folder).st_mode & stat.S_ISGID | 0o777 & ~umask)
