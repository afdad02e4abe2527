"""The reversible steps that a commit takes on disk.

`stage` does whatever may run out of room, and touches no target. `publish` either happens whole or
raises with the target as it was. `revert` takes a published step back.
"""

import errno
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Protocol

from ....base.system.files import LINK_MODE, entry_status, set_mode
from ....base.system.permissions import apply_umask
from ....base.system.swap import move, rename_without_replacing, sync_file


class ChangedMeanwhile(Exception):
    """Another program wrote the file after it was read."""


class Uncertain(Exception):
    """The step may or may not have happened."""


class Step(Protocol):
    """One reversible action of a commit."""

    def stage(self) -> None: ...
    def publish(self) -> None: ...
    def revert(self) -> None: ...


class Content(NamedTuple):
    """A file's bytes and permissions, or a symlink's target and `LINK_MODE`. With no mode, the umask decides."""

    data: bytes
    mode: int | None

    @property
    def is_link(self) -> bool:
        return self.mode == LINK_MODE

    def is_at(self, path: str) -> bool:
        """Whatever the permissions are."""
        kind = stat.S_IFMT(os.lstat(path).st_mode)
        if self.is_link:
            return kind == stat.S_IFLNK and os.readlink(os.fsencode(path)) == self.data
        if kind != stat.S_IFREG:
            return False
        with open(path, "rb", buffering=0) as file:
            return file.readall() == self.data


class Create:
    """The step that puts a file or symlink where there is none."""

    def __init__(self, target: str, staged: str, content: Content) -> None:
        self._target, self._staged, self._content = target, staged, content

    def stage(self) -> None:
        write_staged(self._staged, self._content)

    def publish(self) -> None:
        try:
            rename_without_replacing(self._staged, self._target)
        except FileExistsError:
            raise ChangedMeanwhile from None

    def revert(self) -> None:
        Remove(self._target, self._staged, self._content).publish()


class Remove:
    """The step that takes a file away. It waits under its staged name until the commit stands."""

    def __init__(self, target: str, staged: str, content: Content) -> None:
        self._target, self._staged, self._content = target, staged, content

    def stage(self) -> None:
        pass

    def publish(self) -> None:
        os.rename(self._target, self._staged)
        if self.missed_a_write():
            self.revert()
            raise ChangedMeanwhile

    def revert(self) -> None:
        rename_without_replacing(self._staged, self._target)

    def missed_a_write(self) -> bool:
        """Whether another program has written to the file that was taken away."""
        return not self._content.is_at(self._staged)


class Move:
    """The step that renames a file, never over another."""

    def __init__(self, source: str, target: str, staged: str) -> None:
        self._source, self._target, self._staged = source, target, staged

    def stage(self) -> None:
        pass

    def publish(self) -> None:
        move(self._source, self._target, self._staged)

    def revert(self) -> None:
        move(self._target, self._source, self._staged)


class MakeFolder:
    """The step that makes one folder."""

    def __init__(self, folder: str, umask: int | None) -> None:
        self._folder, self._umask = folder, umask

    def stage(self) -> None:
        pass

    def publish(self) -> None:
        if os.path.islink(self._folder) or os.path.isfile(self._folder):
            raise NotADirectoryError(errno.ENOTDIR, "it is a file, and a folder is needed there")
        os.makedirs(self._folder, exist_ok=True)
        if self._umask is not None:
            apply_umask(self._folder, self._umask)

    def revert(self) -> None:
        os.rmdir(self._folder)


class RemoveFolder:
    """The step that removes one folder, which earlier steps have emptied."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._mode = 0o700

    def stage(self) -> None:
        self._mode = stat.S_IMODE(os.lstat(self._folder).st_mode)

    def publish(self) -> None:
        try:
            os.rmdir(self._folder)
        except OSError as error:
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                raise ChangedMeanwhile from None
            raise

    def revert(self) -> None:
        os.mkdir(self._folder, 0o700)
        os.chmod(self._folder, self._mode)


def remove_empty_folders(root: str, folders: list[str]) -> None:
    """`folders` lists parents before their children."""
    for folder in reversed(folders):
        with suppress(OSError):
            if entry_status(root, folder):
                os.rmdir(os.path.join(root, folder))


def write_staged(staged: str, content: Content, set_attributes: Callable[[], None] | None = None) -> None:
    if content.is_link:
        os.symlink(content.data, os.fsencode(staged))
        return
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with open(os.open(staged, flags, 0o666 if content.mode is None else 0o600), "wb") as file:
        file.write(content.data)
        file.flush()
        if set_attributes:
            set_attributes()
        elif content.mode is not None:
            set_mode(file.fileno(), content.mode)
        sync_file(file.fileno())
