"""Programs that a repository supplies, and that leave a mark if they are run."""

import shlex


class Trap:
    def __init__(self, project):
        self.mark = project.home.parent / "sprung"
        self.command = f"echo >> {shlex.quote(str(self.mark))}"
        self._project = project

    @property
    def is_sprung(self):
        return self.mark.exists()

    def program(self, path, then=""):
        """Returns its absolute path."""
        self._project.write({path: f"#!/bin/sh\n{self.command}\n{then}\n"})
        (file := self._project.root / path).chmod(0o755)
        return file
