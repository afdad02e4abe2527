"""Bash's own word on a script in which the grammar finds an error."""

import os
import shutil
import subprocess

_MAX_SECONDS = 5


def faults(text: bytes) -> list[tuple[int, str]] | None:
    """None unless bash reads it with no complaint: an older one, such as that of macOS, refuses newer syntax.

    With `-n` it runs nothing. It is the system's own copy, and gets no variables.
    """
    bash = shutil.which("bash", path=os.defpath)
    if bash is None:
        return None
    command = [bash, "--norc", "--noprofile", "-O", "extglob", "-n"]
    try:
        result = subprocess.run(command, input=text, env={}, capture_output=True, timeout=_MAX_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if result.returncode or result.stderr else []
