"""Compiles the kernel. Everything else about the package is in pyproject.toml.

The kernel is a plain C library, so it needs no Python headers, and one wheel serves every Python on its platform.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from glob import glob

from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext

FLAGS = ["-std=gnu11", "-O3", "-shared", "-fPIC", "-pthread", "-D_FILE_OFFSET_BITS=64"]
# Zig would otherwise use every instruction that the building machine has.
ZIG = [sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline", "-g0"]


def system_compiler() -> list[str] | None:
    """None unless it works: macOS has a `cc` that only offers to install one, and Debian's may lack its headers."""
    compiler = shlex.split(os.environ.get("CC") or "cc")
    with tempfile.TemporaryDirectory() as folder:
        command = [*compiler, *FLAGS, "-o", os.path.join(folder, "trial"), "base/kernel/files.c"]
        try:
            subprocess.run(command, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            return None
    return compiler


class BuildKernel(build_ext):
    """Compiles with the system's compiler, or else with Zig's."""

    def get_ext_filename(self, fullname: str) -> str:
        return os.path.join(*fullname.split(".")) + ".so"

    def build_extension(self, ext: Extension) -> None:
        target = self.get_ext_fullpath(ext.name)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        subprocess.run([*(COMPILER or ZIG), *FLAGS, "-o", target, *ext.sources], check=True)


class PlatformWheel(bdist_wheel):
    """A wheel that is tagged for its platform alone."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


COMPILER = system_compiler()
setup(
    ext_modules=[
        Extension("pillion.base.kernel.compiled", sorted(glob("base/kernel/*.c")), depends=glob("base/kernel/*.h"))
    ],
    cmdclass={"build_ext": BuildKernel, "bdist_wheel": PlatformWheel},
    setup_requires=[] if COMPILER else ["ziglang>=0.14,<0.18"],
)
