"""Running jj."""

import os
import shutil
import subprocess
from collections.abc import Mapping

from ..errors import Refusal

_TIMEOUT_SECONDS = 600


def find_jj(environment: Mapping[str, str]) -> str | None:
    return shutil.which("jj", path=environment.get("PATH", os.defpath))


def run_jj(root: str, environment: Mapping[str, str], *words: str) -> str:
    command = [find_jj(environment) or "jj", "--color=never", "--no-pager", "--quiet", *words]
    try:
        done = subprocess.run(
            command, cwd=root, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal("io", f"Cannot run jj: {error}.") from None
    if done.returncode:
        raise Refusal("io", f"jj failed in {root}: {' '.join(done.stderr.decode(errors='replace').split())}")
    return done.stdout.decode(errors="replace")
