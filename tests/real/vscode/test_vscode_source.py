"""What can be checked of the extension without an editor."""

import os
import shutil
import subprocess
from pathlib import Path

import install_vscode
import toolbox


def run_with_node(*command, cwd=None):
    env = os.environ | {"PATH": f"{toolbox.node()}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, [line for line in (done.stdout + done.stderr).splitlines() if not line.startswith("/")]
    return done.stdout.splitlines()


def test_the_extension_type_checks(tmp_path):
    copy = tmp_path / "extension"
    shutil.copytree(install_vscode.EXTENSION, copy, ignore=shutil.ignore_patterns("node_modules"))
    (copy / "node_modules").symlink_to(install_vscode.node_modules())
    checked = run_with_node(copy / "node_modules/.bin/tsc", "--listFiles", cwd=copy)
    assert {str(path) for path in copy.glob("src/*")} <= set(checked)


def test_the_connection_and_the_comparison_of_words():
    run_with_node("node", "--test", *Path(__file__).parent.glob("*.test.js"))
