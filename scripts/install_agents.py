"""Installs the coding agents that the tests drive, and the ssh server through which one reaches another machine."""

import shutil
from pathlib import Path

import toolbox

_PACKAGES = "@anthropic-ai/claude-code@2.1", "@openai/codex@0.177", "opencode-ai@1.19", "@google/gemini-cli@0.72"


def agents() -> list[Path]:
    """The folders to put on PATH."""
    return [toolbox.npm("agents", *_PACKAGES) / ".bin", toolbox.node()]


def sshd() -> Path:
    """The folder that stands for `/`. It is only unpacked, since an installed server would listen on the network."""
    if not shutil.which("ssh"):
        toolbox.debian_installed("openssh-client")
    return toolbox.debian("sshd", "openssh-server", "libwrap0", "libnsl2")


if __name__ == "__main__":
    agents()
    sshd()
