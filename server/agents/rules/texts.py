"""Reading an agent's own files."""

import os
from contextlib import suppress


def text_of(path: str) -> str:
    """Empty if it cannot be read, since the agent then has no rule from it either."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read()
    return ""
