"""Writing the files that take no commit: Pillion's own in `.pi/`, and those in its state folders."""

import os
import secrets
import stat
from collections.abc import Callable
from contextlib import suppress

from ..hashline._refusal import Refusal
from ._atomic import sync
from ._paths import staged_name


def replace_whole(path: str, data: bytes, new_mode: int | None, before_swap: Callable[[], None] = lambda: None) -> None:
    """All or nothing, and synced. A file that exists keeps its mode. `before_swap` raises to give up."""
    folder, mode = os.path.dirname(path), new_mode
    staged = os.path.join(folder, staged_name(secrets.token_hex(6), 0))
    with suppress(FileNotFoundError):
        mode = stat.S_IMODE(os.stat(path).st_mode)
    try:
        with open(staged, "xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        before_swap()
        os.replace(staged, path)
        sync(folder)
    finally:
        with suppress(OSError):
            os.unlink(staged)


def refuse_links(absolute: str, name: str) -> None:
    """A cloned repository could aim a link at any file. `name` is what errors call it."""
    if (real := os.path.realpath(absolute)) != absolute:
        raise Refusal(
            "outside_workspace",
            f"{name} leads through a symlink to {real}, and Pillion follows none to its own files. "
            "Replace the link with a real file or folder.",
        )
