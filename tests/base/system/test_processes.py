"""A child cannot outlive its starter, and psutil's errors stay inside this folder."""

import subprocess
import sys

import psutil
import pytest

from pillion.base.system.processes.process import living_process, this_process
from pillion.base.waiting import wait_until

DIES_AS_THE_CHILD_STARTS = """
import os, subprocess
from pillion.base.system.processes.children import ProcessGroup

def start_and_die(command, start=subprocess.Popen, **options):
    process = start(command, **options)
    if command[0] == "sleep":
        print(process.pid, flush=True)
        os._exit(7)
    return process

subprocess.Popen = start_and_die
ProcessGroup(["sleep", "20"], "/", os.environ, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
"""


def test_a_child_is_killed_even_if_its_starter_dies_the_moment_it_exists():
    done = subprocess.run([sys.executable, "-P", "-c", DIES_AS_THE_CHILD_STARTS], capture_output=True)
    assert (done.returncode, done.stderr) == (7, b"")
    assert wait_until(lambda: not living_process(int(done.stdout)), 10)


def test_a_system_that_does_not_list_this_process_gives_an_os_error(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ProcessLookupError):
        patch.setattr(psutil, "PROCFS_PATH", str(tmp_path))
        this_process()
