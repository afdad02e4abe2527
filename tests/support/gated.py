"""A committed repository with one check, which passes while `app.py` doubles its argument."""

import json
import sys

from support.project import Project

GOOD = "def double(n):\n    return 2 * n\n"
BAD = "def double(n):\n    return 3 * n\n"
TEST = "from app import double\n\nassert double(2) == 4, 'double(2) is not 4'\n"
RUN_TEST = [sys.executable, "-B", "check_app.py"]


def python(code):
    return [sys.executable, "-B", "-c", code]


def checks(**commands):
    """The settings' table. A value is a command, or a table's fields. In `config.toml` they need no trust."""

    def spelled(value):
        fields = {"needs_trust": False} | (value if isinstance(value, dict) else {"command": value})
        return f"{{{', '.join(f'{key} = {json.dumps(each)}' for key, each in fields.items())}}}"

    return "[checks]\n" + "".join(f"{name} = {spelled(value)}\n" for name, value in commands.items())


class Gated(Project):
    def __init__(self, base):
        super().__init__(base)
        self.write({"app.py": GOOD, "check_app.py": TEST, "notes.md": "one\n"})
        self.configure(checks(test=RUN_TEST))
        self.commit()

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Work")

    def start_over(self):
        """As it was made, with its daemon still running."""
        self.close_clients()
        self.git("reset", "--quiet", "--hard", self.git("rev-list", "--max-parents=0", "HEAD").decode().strip())
        self.git("clean", "--quiet", "-fdx")
        self.configure(checks(test=RUN_TEST))


def unmet(verdict):
    return "\n".join(each["what"] for each in verdict["unmet"])
