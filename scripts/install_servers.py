"""Installs the real language servers that `tests/real/servers` drives. ty and basedpyright come with the dev extra."""

import shlex
import subprocess
import sys
from pathlib import Path

import toolbox

_CLANGD = (
    "clangd-19 libclang-cpp19 libclang-common-19-dev libllvm19 libz3-4 libedit2 libxml2 libabsl20220623 "
    "libgrpc++1.51 libgrpc29 libprotobuf32 libprotoc32 libc-ares2 libre2-9"
)
_RUST = (
    "rust-web-analyzer rust-web-src rustc-web cargo-web libstd-rust-web-1.96 libstd-rust-web-dev libllvm22 libz3-4 "
    "libedit2 libxml2 libgit2-1.5 libhttp-parser2.9 libmbedcrypto7 libmbedtls14 libmbedx509-1 libssh2-1 libcurl4"
)
_FROM_NPM = (
    "intelephense@1 bash-language-server@5 yaml-language-server@2 vscode-langservers-extracted@4 "
    "svelte-language-server@0.18 typescript@5"
)


def python() -> list[Path]:
    """Each of these functions installs one server, and gives the folders that put it on PATH."""
    return [Path(sys.executable).parent]


def pylsp() -> list[Path]:
    folder = toolbox.TOOLS / "pylsp"
    if not (folder / "bin" / "pylsp").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        packages = "python-lsp-server>=1.15,<2", "pyflakes>=3,<4"
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", *packages], check=True)
    return [folder / "bin"]


def pyright() -> list[Path]:
    return [toolbox.npm("pyright", "pyright@1.1") / ".bin", toolbox.node()]


def typescript_language_server() -> list[Path]:
    return [toolbox.npm("typescript-6", "typescript-language-server@6", "typescript@6") / ".bin", toolbox.node()]


def typescript_7() -> list[Path]:
    return [toolbox.npm("typescript-7", "typescript@7") / ".bin", toolbox.node()]


def gopls() -> list[Path]:
    return [toolbox.conda("go", "gopls>=0.20,<1", "go-nocgo>=1.25,<2")]


def lua() -> list[Path]:
    return [toolbox.conda("lua", "lua-language-server>=3.17,<4")]


def clangd() -> list[Path]:
    return [_launchers(toolbox.debian("clangd", *_CLANGD.split()), {"clangd": "usr/lib/llvm-19/bin/clangd"})]


def rust() -> list[Path]:
    programs = {name: f"usr/bin/{name}" for name in ("rust-analyzer", "cargo", "rustc")}
    return [_launchers(toolbox.debian("rust", *_RUST.split()), programs)]


def jdtls() -> list[Path]:
    folder = toolbox.conda("jdtls", "jdtls>=1.57,<2", "openjdk>=21,<22")
    # The launcher in `bin` works only in an activated environment.
    return [folder.parent / "libexec/jdtls/bin", folder]


def dart() -> list[Path]:
    folder = toolbox.conda("dart", "dart-sdk=3.12.1")
    # The package leaves out this file of the SDK's, without which the analyser does not start.
    if not (version := folder.parent / "version").exists():
        version.write_text("3.12.1\n")
    return [folder]


def kotlin() -> list[Path]:
    return [toolbox.conda("kotlin", "kotlin-language-server>=1.3,<2", "openjdk>=21,<22")]


def from_npm() -> list[Path]:
    """Those for PHP, Bash, YAML, JSON, CSS, HTML and Svelte."""
    return [toolbox.npm("web-servers", *_FROM_NPM.split()) / ".bin", toolbox.node()]


def _launchers(unpacked: Path, programs: dict[str, str]) -> Path:
    """Unpacked programs find their libraries only when told where to look."""
    folder = unpacked / "launchers"
    folder.mkdir(exist_ok=True)
    libraries = ":".join(map(str, [unpacked / "usr/lib", *unpacked.glob("usr/lib/*-linux-gnu")]))
    for name, program in programs.items():
        script = (
            f'#!/bin/sh\nLD_LIBRARY_PATH={shlex.quote(libraries)} exec {shlex.quote(str(unpacked / program))} "$@"\n'
        )
        if not (folder / name).exists() or (folder / name).read_text() != script:
            (folder / name).write_text(script)
            (folder / name).chmod(0o755)
    return folder


if __name__ == "__main__":
    for install in (pylsp, pyright, typescript_language_server, typescript_7, gopls, lua, clangd, rust):
        install()
    for install in (jdtls, kotlin, dart, from_npm):
        install()
