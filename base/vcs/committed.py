"""What git could give back if a file were written over."""

import os

from ..errors import Refusal
from ..system.files import folders_above
from .git import is_repository, run_git


def committed_bytes(root: str, path: str, commit: str = "HEAD") -> bytes | None:
    """The file in a commit of the nearest repository. None if it is not there, or git cannot say."""
    for folder in reversed(["", *folders_above(path)]):
        if is_repository(repository := os.path.normpath(os.path.join(root, folder))):
            try:
                return run_git(repository, "cat-file", "blob", f"{commit}:{path[len(folder) :].lstrip('/')}")
            except Refusal:
                return None
    return None
