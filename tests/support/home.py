"""A scratch home folder in which to run `pillion setup`."""

import os
import subprocess

from support.client import PILLION, TIMEOUT_SECONDS


class Home:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, content):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self / name

    def setup(self, *words, program=PILLION, code=0, stdin=subprocess.DEVNULL, **variables):
        environment = {"HOME": str(self.folder), "PATH": os.defpath} | variables
        done = subprocess.run(
            [program, "setup", *words],
            cwd=self.folder,
            env=environment,
            stdin=stdin,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
        return done

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}
