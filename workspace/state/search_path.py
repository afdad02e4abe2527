"""Which folders on a search path are the workspace's own, and so hold what a repository can supply."""

import os
from collections.abc import Collection, Mapping

from ...base.file_names import is_home_or_filesystem_root, is_within
from ...base.vcs.worktrees import repository_of


def folders_on_path(environment: Mapping[str, str]) -> list[str]:
    """A relative one is left out, as it would mean a folder of whichever project a program runs in."""
    entries = environment.get("PATH", os.defpath).split(os.pathsep)
    return [each.rstrip("/") or "/" for each in entries if os.path.isabs(each)]


def place_in_workspace(root: str, folder: str) -> str | None:
    """Relative to the root, by its name or by where it leads. In a home folder users keep their own programs."""
    if is_home_or_filesystem_root(root):
        return None
    places = (os.path.normpath(folder), os.path.realpath(folder))
    return next((os.path.relpath(place, root) for place in places if is_within(place, root)), None)


def path_outside(root: str, environment: Mapping[str, str], kept: Collection[str] = ()) -> str:
    """That PATH less the folders of the workspace and of its main worktree, but for those that are `kept`."""
    roots = {root, repository_of(root)}
    folders = folders_on_path(environment)
    allowed = (each for each in folders if each in kept or not any(place_in_workspace(root, each) for root in roots))
    return os.pathsep.join(allowed) or os.defpath


def leave_workspace_off_path(root: str) -> dict[str, str]:
    """So that this process never takes the workspace's `git` for the real one. Returns the environment as it was."""
    before = dict(os.environ)
    os.environ["PATH"] = path_outside(root, before)
    return before
