"""The permissions that new files and folders get."""

import os
import stat

# It can be read only by setting it, so that is done once, before there are threads.
os.umask(UMASK := os.umask(0o077))


def apply_umask(folder: str, umask: int) -> None:
    """Gives a new folder the permissions that a process with this umask would have given it."""
    os.chmod(folder, os.stat(folder).st_mode & stat.S_ISGID | 0o777 & ~umask)


def new_file_mode(umask: int | None) -> int:
    """With no umask given, the usual one counts."""
    return 0o666 & ~(0o022 if umask is None else umask)


def with_execute_bits(mode: int, *, is_executable: bool) -> int:
    """As git sets them: whoever may read an executable file may run it."""
    return mode | stat.S_IXUSR | (mode & 0o044) >> 2 if is_executable else mode & ~0o111
