"""Installs the programs that tests and benchmarks drive into `.tools/`, once per list of versions."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

TOOLS = Path(os.environ.get("PILLION_TOOLS") or Path(__file__).resolve().parent.parent / ".tools")


def conda(name: str, *packages: str) -> Path:
    """A conda-forge environment. Returns its `bin` folder."""

    def install(folder: Path) -> None:
        options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix", folder]
        _run(_program("micromamba"), "create", *options, *packages)

    return _once(name, packages, install) / "bin"


def node() -> Path:
    """The `bin` folder of a Node.js that is new enough for every npm package here."""
    return conda("node", "nodejs>=22.19,<25")


def npm(name: str, *packages: str) -> Path:
    """Returns the `node_modules` folder."""
    node_folder = node()

    def install(folder: Path) -> None:
        folder.mkdir()
        options = ["--prefix", folder, "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"]
        _run(node_folder / "npm", "install", *options, *packages, path=node_folder)

    return _once(name, packages, install) / "node_modules"


def wheel(name: str, package: str) -> Path:
    """A package from PyPI, unpacked without its dependencies. Returns the folder that holds it."""

    def install(folder: Path) -> None:
        _run(
            sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", folder, package
        )

    return _once(name, (package,), install)


def debian(name: str, *packages: str) -> Path:
    """Debian packages, unpacked and not installed. Returns the folder that stands for `/`."""

    def install(folder: Path) -> None:
        folder.mkdir()
        _update_package_lists()
        _run(_program("apt-get"), "download", "-qq", *packages, cwd=folder)
        for archive in folder.glob("*.deb"):
            _run("dpkg-deb", "--extract", archive, folder)
            archive.unlink()

    return _once(name, packages, install)


def debian_installed(*packages: str) -> None:
    """For programs with too many dependencies to unpack. This needs root."""
    query = subprocess.run(["dpkg-query", "-Wf", "${db:Status-Status}\n", *packages], capture_output=True, text=True)
    if query.stdout.split() != ["installed"] * len(packages):
        if os.geteuid():
            raise SystemExit(f"Run this first: sudo apt-get install {' '.join(packages)}")
        _update_package_lists()
        _run("apt-get", "install", "-qq", "--yes", "--no-install-recommends", *packages)


def _update_package_lists() -> None:
    if os.geteuid() == 0:
        _run(_program("apt-get"), "update", "-qq")


def _once(name: str, packages: tuple[str, ...], install: Callable[[Path], None]) -> Path:
    folder, stamp = TOOLS / name, TOOLS / f"{name}.installed"
    wanted = "\n".join(packages)
    if not (stamp.exists() and stamp.read_text() == wanted):
        print(f"Installing {', '.join(packages)}", flush=True)
        TOOLS.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        install(folder)
        stamp.write_text(wanted)
    return folder


def _program(name: str) -> str:
    if (found := shutil.which(name)) is None:
        raise SystemExit(f"This target installs its tools with `{name}`, which is not on PATH.")
    return found


def _run(*command: str | Path, cwd: Path | None = None, path: Path | None = None) -> None:
    environment = dict(os.environ, DEBIAN_FRONTEND="noninteractive")
    if path:
        environment["PATH"] = f"{path}{os.pathsep}{environment['PATH']}"
    subprocess.run(command, cwd=cwd, env=environment, check=True, stdin=subprocess.DEVNULL)
