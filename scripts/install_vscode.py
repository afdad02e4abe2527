"""Installs what type-checks the VS Code extension, and the editor and browser in which it is tested."""

import json
import shutil
from pathlib import Path

import toolbox

EXTENSION = Path(__file__).resolve().parent.parent / "editors" / "vscode"


def node_modules() -> Path:
    """TypeScript, and the types that the extension's comments name."""
    versions: dict[str, str] = json.loads((EXTENSION / "package.json").read_text())["devDependencies"]
    return toolbox.npm("vscode-types", *(f"{name}@{version}" for name, version in versions.items()))


def code_server() -> list[Path]:
    """The command. The package's own launcher splits arguments at spaces."""
    programs = toolbox.conda("code-server", "code-server>=4.114,<5")
    return [programs / "node", programs.parent / "share" / "code-server" / "out" / "node" / "entry.js"]


def chromium() -> str:
    if not shutil.which("chromium"):
        toolbox.debian_installed("chromium", "fonts-dejavu-core")
    return shutil.which("chromium") or "chromium"


if __name__ == "__main__":
    node_modules()
    code_server()
    chromium()
