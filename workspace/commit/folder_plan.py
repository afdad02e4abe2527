"""The folders that a commit makes and removes, also where a file or symlink trades places with one."""

import os
import stat
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.system.files import entry_status, folders_above
from ...base.wording import listed
from ..call import Call
from .change import Change


class FolderPlan(NamedTuple):
    """The folders that a commit makes and removes, and what must go first."""

    # Parents first.
    to_make: list[str]
    # Those whose place a file takes, children first.
    to_remove: list[str]
    # The removed files and symlinks that must be gone before either can happen.
    in_the_way: set[str]


def plan_folders(call: Call, changes: Sequence[Change]) -> FolderPlan:
    """Refuses a new file whose place is not free, or that would be written through a symlink."""
    root = call.workspace.root
    removed = {change.before.path for change in changes if change.after is None and change.before.disk}
    arriving = [change.path for change in changes if change.arrives]
    plan = FolderPlan([], [], set())
    folders = {folder for path in arriving for folder in folders_above(path)}
    if both := folders.intersection(change.path for change in changes if change.after is not None):
        raise Refusal(
            "overlap", f"This change needs {_names(call, both)} as a file and as a folder. Nothing was changed."
        )
    for folder in sorted(folders):
        status = entry_status(root, folder)
        if folder in removed:
            plan.in_the_way.add(folder)
        elif status and stat.S_ISLNK(status.st_mode):
            problem = f"{call.paths.name(folder)} is a symlink, and this change needs a folder there"
            raise Refusal("conflict", f"{problem}. Nothing was changed.")
        if not (status and stat.S_ISDIR(status.st_mode)):
            plan.to_make.append(folder)
    for path in arriving:
        if (status := entry_status(root, path)) and stat.S_ISDIR(status.st_mode):
            inside = dict(_contents(root, path))
            files = {each for each, is_folder in inside.items() if not is_folder}
            if staying := files - removed:
                problem = f"A file is to take the place of the folder {call.paths.name(path)}"
                raise Refusal("conflict", f"{problem}, which also holds {_names(call, staying)}. Nothing was changed.")
            plan.in_the_way.update(files)
            plan.to_remove.extend(sorted([path, *inside.keys() - files], reverse=True))
    return plan


def _contents(root: str, folder: str) -> Iterator[tuple[str, bool]]:
    """Each path below, and whether it is a folder."""
    for parent, folders, files in os.walk(os.path.join(root, folder)):
        for name in (*folders, *files):
            absolute = os.path.join(parent, name)
            yield os.path.relpath(absolute, root), name in folders and not os.path.islink(absolute)


def _names(call: Call, paths: set[str]) -> str:
    return listed(map(call.paths.name, sorted(paths)))
