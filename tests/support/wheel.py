"""Pillion as a user has it: a wheel, installed in an environment of its own."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]


def install_wheel(folder, strays=(), env=None):
    """Returns the program and its site-packages. `strays` are files that a working checkout might also hold."""
    source, prefix = folder / "source", folder / "venv"
    # Tests that run beside this one make and rename files in __pycache__.
    left_out = shutil.ignore_patterns(".*", "__pycache__", "node_modules", "build", "*.egg-info")
    shutil.copytree(REPOSITORY, source, ignore=left_out)
    for stray in strays:
        (source / stray).parent.mkdir(parents=True, exist_ok=True)
        (source / stray).touch()

    def run(*words):
        subprocess.run([sys.executable, "-m", *words], env=env, check=True)

    options = ["--quiet", "--no-deps", "--no-index"]
    run("venv", "--without-pip", prefix)
    run("pip", "wheel", *options, "--no-build-isolation", "--wheel-dir", folder, source)
    run("pip", "--python", prefix / "bin/python", "install", *options, "--no-compile", *folder.glob("*.whl"))
    shutil.rmtree(source)
    (packages,) = prefix.glob("lib/*/site-packages")
    # Lends the dependencies. A folder named here has its own .pth files ignored, so the checkout stays out of reach.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return str(prefix / "bin/pillion"), packages
