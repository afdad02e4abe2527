"""A commit is made of files. After a move the folders follow, by a plan that the journal keeps until it is done."""

import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from ...base.file_names import is_within
from ...base.system.files import entry_status, is_behind_link
from ..call import Call
from .steps.file_steps import remove_empty_folders


class FolderMoves(NamedTuple):
    """What is left to do once a commit's files have moved. Doing it twice does no harm."""

    # The permissions of each folder that arrives, also of an empty one.
    modes: dict[str, int]
    # The folders that go if they are empty, parents first.
    left: list[str]

    @classmethod
    def of(cls, call: Call, whole: Mapping[str, str], emptied: Iterable[str]) -> "FolderMoves":
        """`whole` has the folders that move with all that they hold, in order. Files leave the `emptied` ones."""
        root, modes, left = call.workspace.root, dict[str, int](), set(emptied)
        for old, new in whole.items():
            paths = (os.path.relpath(each, root) for each, _, _ in os.walk(os.path.join(root, old)))
            moving = {path: stat.S_IMODE(status.st_mode) for path in paths if (status := entry_status(root, path))}
            # An earlier move of this commit may have brought them here.
            moving |= {path: modes.pop(path) for path in list(modes) if is_within(path, old)}
            left.update(moving)
            modes |= {new + path.removeprefix(old): mode for path, mode in moving.items()}
        # A shell whose folder is removed under it can do nothing more.
        return cls(
            modes, sorted(each for each in left - {*modes} if not is_within(call.paths.folder, f"{root}/{each}"))
        )

    def carry_out(self, root: str) -> None:
        for path, mode in sorted(self.modes.items()):
            with suppress(OSError):
                if is_behind_link(root, f"{path}/"):
                    continue
                if os.path.dirname(path) in self.modes and not entry_status(root, path):
                    os.mkdir(os.path.join(root, path), 0o700)
                if os.path.isdir(os.path.join(root, path)):
                    os.chmod(os.path.join(root, path), mode)
        remove_empty_folders(root, self.left)
