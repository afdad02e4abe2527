"""A commit is made of files. After a move, the folders follow them."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from ...base.file_names import is_within
from ...base.system.files import entry_status, folders_above, is_behind_link
from ..call import Call
from ..commit.file_steps import remove_empty_folders


def follow_with_folders(call: Call, folders: Mapping[str, str], files: Iterable[str]) -> None:
    """`folders` have moved whole, and pass on their permissions and empty folders. What `files` have emptied goes."""
    root = call.workspace.root
    left = {folder for path in files for folder in folders_above(path)}
    for old, new in folders.items():
        for path in (os.path.relpath(each, root) for each, _, _ in os.walk(os.path.join(root, old))):
            left.add(path)
            target = new + path.removeprefix(old)
            with suppress(OSError):
                if (status := entry_status(root, path)) and not is_behind_link(root, f"{target}/"):
                    os.makedirs(os.path.join(root, target), exist_ok=True)
                    os.chmod(os.path.join(root, target), stat.S_IMODE(status.st_mode))
    # A shell whose folder is removed under it can do nothing more.
    remove_empty_folders(root, sorted(each for each in left if not is_within(call.paths.folder, f"{root}/{each}")))


def folders_around(old: str, new: str) -> Iterator[tuple[str, str]]:
    """The folders whose move would take a file from one path to the other, innermost first."""
    for above in zip(*(reversed([*folders_above(path)]) for path in (old, new)), strict=False):
        if os.path.basename(old) != os.path.basename(new):
            return
        old, new = above
        yield old, new
