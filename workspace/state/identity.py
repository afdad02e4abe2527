"""What tells one workspace from another that later stands at the same path.

A repository gets a random token in its `.git` or `.jj`, which no clone carries and every move and backup does.
Any other folder is known by when it was made.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ...base.system.folders import NO_LINK, NO_WAITING, birth_of, handle_of
from ...base.vcs.roots import REPOSITORY_MARKERS

_TOKEN_FILE = "pillion-id"
_TOKEN_LENGTH = 32


class Identity(NamedTuple):
    """What a workspace is known by, wherever it stands.

    A field is empty where the folder has no such thing.
    """

    token: str
    born: str
    inode: str

    def is_at(self, root: str) -> bool:
        """Whether the workspace at the path where it was last seen is still this one."""
        if self.token and _repository_folders(root):
            return read_token(root) == self.token
        return os.path.isdir(root) and birth_of(root) == self.born

    def may_have_become(self, other: "Identity") -> bool:
        """Whether a workspace at another path could be this one, moved."""
        if self.token and other.token:
            return self.token == other.token
        # Folders that were unpacked together are born within one tick of the clock.
        return bool(self.born) and (self.born, self.inode) == (other.born, other.inode)


def identify(root: str) -> Identity:
    """A repository with no token is given one, if it can be written."""
    status = os.stat(root)
    token = read_token(root) or _new_token(root)
    if not token:
        # An overlay file system makes a folder anew at its first change, so that is brought about now.
        with suppress(OSError):
            os.utime(root, ns=(status.st_atime_ns, status.st_mtime_ns))
    return Identity(token, birth_of(root), str(os.stat(root).st_ino))


def mark_for_trust(root: str) -> str:
    """For a folder with no token and no birth time, what no later folder at its path has. Empty for any other.

    A new mount may change it, and without a handle so does a new entry. So only trust rests on it, and not history.
    """
    if read_token(root) or not os.path.isdir(root) or birth_of(root):
        return ""
    status = os.stat(root)
    return handle_of(root) or f"{status.st_ino} {status.st_ctime_ns}"


def can_take_token(root: str) -> bool:
    folders = _repository_folders(root)
    return bool(folders) and os.access(folders[0], os.W_OK)


def read_token(root: str) -> str:
    for folder in _token_folders(root):
        with suppress(OSError), open(_open(folder, os.O_RDONLY), "rb", buffering=0) as file:
            token = file.read(_TOKEN_LENGTH) or b""
            if len(token) == _TOKEN_LENGTH and token.isalnum():
                return token.decode()
    return ""


def _new_token(root: str) -> str:
    if folders := _repository_folders(root):
        folder = folders[0]
        # It is appended, so that of two that are made at once everybody reads the first.
        with suppress(OSError), open(_open(folder, os.O_WRONLY | os.O_CREAT | os.O_APPEND), "wb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size < _TOKEN_LENGTH:
                file.write(os.urandom(_TOKEN_LENGTH // 2).hex().encode())
                os.fsync(file.fileno())
    return read_token(root)


def _open(folder: str, flags: int) -> int:
    # An archive can bring a link or a FIFO of that name.
    return os.open(os.path.join(folder, _TOKEN_FILE), flags | NO_LINK | NO_WAITING, 0o644)


def _token_folders(root: str) -> Iterator[str]:
    yield from _repository_folders(root)
    # Where `jj git colocation disable` moves `.git`.
    inner = os.path.join(root, ".jj", "repo", "store", "git")
    if os.path.isdir(inner) and os.path.realpath(inner) == inner:
        yield inner


def _repository_folders(root: str) -> list[str]:
    """Only real folders count: a link, or a `.git` that is a file, can point at anybody's repository."""
    folders: list[str] = []
    for marker in REPOSITORY_MARKERS:
        folder = os.path.join(root, marker)
        with suppress(OSError):
            if stat.S_ISDIR(os.lstat(folder).st_mode):
                folders.append(folder)
    return folders
