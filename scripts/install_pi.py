"""Installs Pi, the programs that its own search tools run, a type checker and a terminal."""

from pathlib import Path
from typing import NamedTuple

import toolbox


class Installed(NamedTuple):
    """Where Pi and its Node were installed."""

    node_modules: Path
    # The folders to put on PATH.
    programs: tuple[Path, ...]


def install() -> Installed:
    modules = toolbox.npm("pi", "@earendil-works/pi-coding-agent@~1.10.0", "typescript@7", "@types/node@22")
    programs = toolbox.conda("pi-programs", "ripgrep>=14,<16", "fd-find>=10,<11", "tmux>=3.5,<4")
    return Installed(modules, (modules / ".bin", toolbox.node(), programs))


if __name__ == "__main__":
    install()
