"""Scripted faults for a server process, loaded through PYTHONPATH.

Every system call that a commit makes is a numbered step. The JSON file named by FAULT_PLAN says what
happens `at` which one: `kill`, or an errno name. The steps taken are listed in the file beside it.
Python only warns if this module fails, so the tests check that list after every attempt.
"""

import errno
import json
import os
import signal
import sys
import threading

PLAN = os.environ["FAULT_PLAN"]
STEPS = PLAN + ".steps"
_lock = threading.Lock()
_plan = {}


def _wrap(owner, name):
    original = getattr(owner, name)

    def step(*arguments, **options):
        with _lock:
            if name == "begin" and os.path.exists(PLAN):
                with open(PLAN) as file:
                    _plan.update(json.load(file), taken=0)
                os.unlink(PLAN)
                open(STEPS, "w").close()
            if _plan:
                _plan["taken"] += 1
                with open(STEPS, "a") as file:
                    file.write(name + "\n")
            due = _plan and _plan["taken"] == _plan["at"]
        if due and _plan["fault"] == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if due:
            number = getattr(errno, _plan["fault"])
            raise OSError(number, os.strerror(number))
        return original(*arguments, **options)

    setattr(owner, name, step)


if "serve" not in sys.orig_argv or "--standalone" in sys.orig_argv:
    from pillion.base.system import swap
    from pillion.workspace.commit import journal, leftovers

    for name in ("fsync", "mkdir", "rmdir", "link", "symlink", "rename", "replace", "pwrite", "ftruncate"):
        _wrap(os, name)
    if os.environ.get("FAULT_AT_CHMOD"):
        _wrap(os, "chmod")
    _wrap(swap, "_rename")
    _wrap(leftovers, "remove_staged")
    _wrap(journal.Journal, "begin")
    _wrap(journal.Journal, "finish")
    if os.environ.get("FAULT_NO_RENAMEAT2"):
        swap._renameat2 = None
