"""The program in a tmux pane: it runs one check, says how that ended, and stays until the pane is closed.

It runs as a script, on the standard library alone. The check reaches it in a file, since tmux reads meaning into
arguments, and a shell could not tell a signal from an exit code.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

JOB, OUTCOME = "job.json", "outcome.json"
LAST_TITLE = "pillion: ended"


def _main(scratch: Path) -> None:
    def hang_up(_signal: int, _frame: object) -> None:
        """Pillion has died, and tmux with it."""
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)

    signal.signal(signal.SIGHUP, hang_up)
    command, folder = json.loads((scratch / JOB).read_text())
    outcome: int | str
    try:
        # A check that signals its own group, as `kill 0` does, must not end this program.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT):
            signal.signal(number, lambda _signal, _frame: None)
        outcome = subprocess.call(command, cwd=folder, env={**os.environ, "PWD": folder})
    except (OSError, ValueError) as error:
        outcome = str(error)
    # Once tmux shows this title, it has drawn all that came before.
    os.write(1, f"\x1b\\\x1b]2;{LAST_TITLE}\x07".encode())
    (scratch / "staged").write_text(json.dumps(outcome))
    (scratch / "staged").rename(scratch / OUTCOME)
    while True:
        signal.pause()


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
