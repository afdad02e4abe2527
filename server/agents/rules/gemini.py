"""Gemini CLI's `.geminiignore`, whose files its own tools do not read."""

import os
from contextlib import suppress

from ....base.patterns.globs import anchored_glob
from ..callers import RulesFields


def rules_of_ignore_file(folder: str) -> list[RulesFields]:
    path = os.path.join(folder, ".geminiignore")
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                lines = [line.strip() for line in file if line.strip("!/ \t\n") and not line.startswith("#")]
            hidden = [anchored_glob(line, folder) for line in lines]
            return [{"source": path, "hidden": hidden, "readOnly": ["**/.geminiignore"]}]
    return []
