"""From a built wheel to a working editor, on a machine with no Node.js but the editor's own."""

import json
import os
import shlex
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pillion.server.setup import vsix
from pillion.server.version import VERSION
from real.vscode.workbench import CodeServer, Window, wait_for_unsaved
from support.client import PILLION, TIMEOUT_SECONDS
from support.project import Project
from support.wheel import install_wheel


@pytest.fixture
def programs(tmp_path):
    """A folder to be the whole PATH: the system's programs, less Node.js, Pillion and any editor."""
    folder = tmp_path / "bin"
    folder.mkdir()
    found = {path.name: path for each in os.defpath.split(os.pathsep) for path in Path(each).iterdir()}
    for name, path in (found | {"git": shutil.which("git")}).items():
        if not name.startswith(("node", "npm", "npx", "pillion", "code", "codium", "cursor")):
            (folder / name).symlink_to(path)
    return folder


@pytest.mark.timeout(600)
def test_setup_upgrades_the_extension_which_then_finds_its_program(browser, programs, tmp_path):
    with (
        closing(Project(tmp_path)) as project,
        closing(CodeServer(tmp_path / "editor", project.env, programs)) as server,
    ):
        project.write({"a.txt": "a\n"})
        program, _ = install_wheel(tmp_path, env=server.env)
        (programs / "code-server").write_text(f'#!/bin/sh\nexec {shlex.join(map(str, server.command))} "$@"\n')
        (programs / "code-server").chmod(0o755)

        def setup(*words, program=program):
            command = [program, "setup", "vscode", *words]
            done = subprocess.run(command, env=server.env, capture_output=True, text=True, timeout=TIMEOUT_SECONDS * 3)
            assert done.returncode == 0, done.stderr
            return done.stdout

        def installed():
            return server.run("--list-extensions", "--show-versions").split()

        files = vsix.extension_files()
        server.install(files | {"package.json": files["package.json"].replace(VERSION.encode(), b"0.0.1", 1)})
        assert installed() == ["pillion.pillion@0.0.1"]
        setup(program=PILLION)
        assert installed() == [f"pillion.pillion@{VERSION}"]

        # The same version, from another installation. After that there is nothing to do.
        setup()
        record = server.extensions / f"pillion.pillion-{VERSION}/installed.json"
        assert json.loads(record.read_text()) == {"command": program}
        before = record.stat().st_ctime_ns
        assert "already" in setup()
        assert record.stat().st_ctime_ns == before

        server.start()
        with closing(Window(browser, server, folder=project.root)) as window:
            window.trust()
            window.wait_until_connected()
            window.open(project.root / "a.txt")
            window.type("x")
            agent = project.client(session="agent")
            wait_for_unsaved(agent, "a.txt", "1:xa")
            agent.edit("a.txt", "INS.TAIL:", "+b")
            window.expect_lines("xa", "b", "")
            assert project.text("a.txt") == "a\n"
            window.run("Pillion: Check Health")
            expect(window.editor).to_contain_text(f"program: {program}")

            # The setting wins, even when it is the bare name.
            project.write({".vscode/settings.json": json.dumps({"pillion.path": "pillion"})})
            expect(window.notifications).to_contain_text('"pillion" is not on PATH')

        setup("--remove")
        assert installed() == []
        assert not list(tmp_path.glob("editor/pillion/*"))
