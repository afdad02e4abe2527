"""Which workspace a folder belongs to. Front ends import this, so it needs nothing heavy."""

import os

from ..file_names import is_home_or_filesystem_root

REPOSITORY_MARKERS = (".git", ".jj")


def find_root(folder: str) -> str:
    """`folder` is absolute, with symlinks resolved."""
    root = _nearest_repository(folder)
    if root is None:
        return folder
    while (outer := _nearest_repository(os.path.dirname(root))) and _is_submodule(root, outer):
        root = outer
    return root


def _nearest_repository(folder: str) -> str | None:
    while not is_home_or_filesystem_root(folder):
        if any(os.path.lexists(os.path.join(folder, marker)) for marker in REPOSITORY_MARKERS):
            return folder
        folder = os.path.dirname(folder)
    return None


def _is_submodule(repository: str, outer: str) -> bool:
    listing = os.path.join(outer, ".gitmodules")
    if not os.path.isfile(listing) or not os.access(listing, os.R_OK):
        return False
    with open(listing, encoding="utf-8", errors="surrogateescape") as file:
        entries = [line.partition("=") for line in file]
    declared = {value.strip().strip('"') for key, _, value in entries if key.strip() == "path"}
    return os.path.relpath(repository, outer) in declared
