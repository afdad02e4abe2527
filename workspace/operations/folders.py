"""Telling from the move of a file which folders may have moved."""

import os
from collections.abc import Iterator

from ...base.system.files import folders_above


def folders_around(old: str, new: str) -> Iterator[tuple[str, str]]:
    """The folders whose move would take a file from one path to the other, innermost first."""
    for above in zip(*(reversed([*folders_above(path)]) for path in (old, new)), strict=False):
        if os.path.basename(old) != os.path.basename(new):
            return
        old, new = above
        yield old, new
