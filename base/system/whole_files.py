"""Writing the files that take no commit, whole or not at all: Pillion's own, in `.pi/` and in its state folders."""

import os
import secrets
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress

from ..errors import Refusal
from ..file_names import staged_name
from .swap import rename_without_replacing, sync_file, sync_folder


def replace_whole(path: str, data: bytes, new_mode: int | None, before_swap: Callable[[], None] = lambda: None) -> None:
    """A file that exists keeps its mode, and its owner if we may give it. `before_swap` raises to give up."""
    before = None
    with suppress(FileNotFoundError):
        before = os.stat(path)

    def publish(staged: str, target: str) -> None:
        before_swap()
        os.replace(staged, target)

    _write_whole(path, data, stat.S_IMODE(before.st_mode) if before else new_mode, before, publish)


def create_whole(path: str, data: bytes, mode: int | None) -> None:
    """Raises FileExistsError if the name is taken."""
    _write_whole(path, data, mode, None, rename_without_replacing)


def make_ignored_folder(folder: str, mode: int = 0o777) -> None:
    """A folder that git ignores from the moment that it exists. Whoever then deletes its `.gitignore` means to."""
    ignore_file = os.path.join(folder, ".gitignore")
    if os.path.lexists(folder):
        # An empty one was cut short by a full disk.
        with suppress(FileNotFoundError):
            if not os.lstat(ignore_file).st_size:
                replace_whole(ignore_file, b"*\n", None)
        return
    os.makedirs(os.path.dirname(folder), mode, exist_ok=True)
    staged = _staged_beside(folder)
    os.mkdir(staged, mode)
    try:
        create_whole(os.path.join(staged, ".gitignore"), b"*\n", None)
        os.rename(staged, folder)
    except OSError:
        shutil.rmtree(staged, ignore_errors=True)
        # Unless another process has just made it.
        if not os.path.isdir(folder):
            raise


def refuse_links(absolute: str, name: str) -> None:
    """A cloned repository could aim a link at any file. `name` is what errors call it."""
    if (real := os.path.realpath(absolute)) != absolute:
        raise Refusal(
            "outside_workspace",
            f"{name} leads through a symlink to {real}, and Pillion follows none to its own files. "
            "Replace the link with a real file or folder.",
        )


def _write_whole(
    path: str, data: bytes, mode: int | None, owner: os.stat_result | None, publish: Callable[[str, str], None]
) -> None:
    staged = _staged_beside(path)
    try:
        with open(
            os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else 0o600), "wb"
        ) as file:
            if owner:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
            file.flush()
            sync_file(file.fileno())
        publish(staged, path)
        sync_folder(os.path.dirname(path))
    finally:
        with suppress(OSError):
            os.unlink(staged)


def _staged_beside(path: str) -> str:
    return os.path.join(os.path.dirname(path), staged_name(secrets.token_hex(6), 0))
