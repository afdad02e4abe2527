"""A job's end is that of all its processes. The child here is a shell script in Pi's place."""

import os

import psutil

from support.servers import is_running

SCRIPT = """#!/bin/sh
(setsid env -i sleep 60 > /dev/null 2>&1 & echo $! > {notes}/hidden)
(sleep 0.1 & echo $! > {notes}/brief)
while kill -0 $(cat {notes}/brief); do sleep 0.05; done
"""


def test_an_orphan_with_no_environment_is_stopped_and_one_that_ends_is_seen_to(project, tmp_path):
    program = tmp_path / "bin/pi"
    program.parent.mkdir()
    program.write_text(SCRIPT.format(notes=tmp_path))
    program.chmod(0o755)
    project.env["PATH"] = f"{program.parent}{os.pathsep}{project.env['PATH']}"
    project.client().call("subagent", task="Work")
    if survived := is_running(pid := int((tmp_path / "hidden").read_text())):
        psutil.Process(pid).kill()
    assert not survived
