"""Telling work from what can be made again, among the files that git ignores."""

import os
from collections.abc import Callable

from .git import is_pillions

IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def holds_work(root: str, path: str, is_by_product: Callable[[str], bool]) -> bool:
    path = path.removesuffix("/")
    absolute = f"{root}/{path}"
    if os.path.islink(absolute) or not os.path.isdir(absolute):
        return os.path.lexists(absolute) and not (is_by_product(path) or is_pillions(path))
    if os.path.basename(path) == "__pycache__" or os.path.isfile(f"{absolute}/CACHEDIR.TAG"):
        return False
    if not os.access(absolute, os.R_OK):
        return True
    return any(holds_work(root, f"{path}/{name}", is_by_product) for name in os.listdir(absolute))
