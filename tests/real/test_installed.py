"""Pillion as users get it: outside the checkout, with only its declared dependencies."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def run(*command, cwd=None, env=None):
    return subprocess.run(command, cwd=cwd, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def assert_serves_a_project_with_pillions_folder_names(tmp_path, pillion):
    root, environment = tmp_path / "namesakes", os.environ | {"PILLION_HOME": str(tmp_path / "home")}
    for package in ("server", "search"):
        (root / package).mkdir(parents=True, exist_ok=True)
        (root / package / "__init__.py").write_text("raise SystemExit('this must never be imported')\n")
    run("git", "init", "--quiet", cwd=root)
    try:
        assert run(pillion, "grep", "SystemExit", cwd=root, env=environment).count("never be imported") == 2
    finally:
        run(pillion, "stop", cwd=root, env=environment)


@pytest.mark.timeout(900)
def test_a_wheel_and_a_git_url_both_do_the_main_job(tmp_path):
    source, venv = tmp_path / "source", tmp_path / "venv"
    for name in run("git", "ls-files", "-coz", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, source / name)
    run("git", "init", "--quiet", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Copy", cwd=source)
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", source)
    run(sys.executable, "-m", "venv", venv)

    (wheel,) = (tmp_path / "dist").glob("*.whl")
    assert wheel.name.endswith(f"-py3-none-{re.sub('[-.]', '_', sysconfig.get_platform())}.whl")
    # With no C compiler on the path, the build fetches Zig's.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    bare = os.environ | {"PATH": str(tmp_path / "bin"), "CC": "", "ZIG_GLOBAL_CACHE_DIR": str(tmp_path / "zig")}

    for origin in (wheel, f"git+{source.as_uri()}"):
        run(venv / "bin/pip", "install", "--quiet", origin, env=bare)
        assert (tmp_path / "zig").exists() == (origin != wheel)
        assert not list(venv.glob("lib/*/site-packages/numpy"))
        story = run(sys.executable, CHECKOUT / "scripts/demo.py", venv / "bin/pillion", cwd=tmp_path, env=bare)
        assert "stale" in story and "Left out: no language server" in story
        assert_serves_a_project_with_pillions_folder_names(tmp_path, venv / "bin/pillion")
        (listing,) = venv.glob("lib/*/site-packages/pillion-*.dist-info/RECORD")
        tops = {line.partition("/")[0] for line in listing.read_text().splitlines()}
        assert tops == {"pillion", listing.parent.name, ".."}
        run(venv / "bin/pip", "uninstall", "--quiet", "--yes", "pillion")
