"""Merging two changes to the same bytes, line by line. It needs no repository."""

import tempfile
from pathlib import Path

from .git import start_git


def merged_bytes(*, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """None if the changes differ and touch each other, or the file is binary. One that both sides made counts once."""
    if ours in (base, theirs):
        return theirs
    if base == theirs:
        return ours
    with tempfile.TemporaryDirectory(prefix="pillion-") as scratch:
        for name, data in {"ours": ours, "base": base, "theirs": theirs}.items():
            Path(scratch, name).write_bytes(data)
        merged = start_git(scratch, ["merge-file", "--stdout", "ours", "base", "theirs"])
    return None if merged.returncode else merged.stdout
