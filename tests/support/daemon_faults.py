"""What goes wrong around an agent's client: a change that stays in flight, and a daemon that dies."""

import os
import signal
import threading
from contextlib import suppress

from support.client import TIMEOUT_SECONDS


class HeldEditor:
    """An editor whose unsaved text has 2 for the file's 1. It sits on every edit until it is released."""

    def __init__(self, project, path):
        self._asked, self._released = threading.Event(), threading.Event()
        self.editor = project.editor()
        self.editor.open(path)
        self.editor.type(path, "1", "2")
        self.editor.handlers["workspace/applyEdit"] = self._hold

    def wait_until_asked(self):
        assert self._asked.wait(TIMEOUT_SECONDS)

    def release(self):
        self._released.set()

    def _hold(self, params):
        self._asked.set()
        self._released.wait(TIMEOUT_SECONDS)
        with suppress(OSError, ValueError):
            return self.editor.apply_edit(params)


def kill_daemon(project):
    witness = project.client()
    os.kill(witness.call("status")["pid"], signal.SIGKILL)
    witness.process.wait(TIMEOUT_SECONDS)
