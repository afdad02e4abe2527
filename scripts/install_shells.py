"""Installs the shells whose completion `tests/real` tries, beside the system's bash."""

from pathlib import Path

import toolbox


def shells() -> Path:
    return toolbox.conda("shells", "zsh>=5.9,<6", "fish>=4,<5")


if __name__ == "__main__":
    shells()
