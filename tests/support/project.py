"""A scratch repository with its own Pillion home, and the clients that a test starts in it."""

import copy
import os
import subprocess
from pathlib import Path

from support.client import PILLION, TIMEOUT_SECONDS, Client
from support.editor import Editor


class Project:
    def __init__(self, base, git=True):
        self.root = Path(base).resolve() / "work"
        self.home = Path(base).resolve() / "home"
        self.root.mkdir(parents=True)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PILLION_", "GIT_"))}
        self.env = inherited | {
            "PILLION_HOME": str(self.home),
            "PILLION_LSP": "off",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self._clients = []
        if git:
            self.git("init", "--quiet", "--initial-branch=main")

    def subfolder(self, name):
        """The same repository and daemon, seen from a new folder in it."""
        inner = copy.copy(self)
        inner.root, inner._clients = self.root / name, []
        inner.root.mkdir()
        return inner

    def write(self, files):
        """Text or bytes by path, exactly as given."""
        for path, content in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def bytes(self, path):
        return (self.root / path).read_bytes()

    def text(self, path):
        return self.bytes(path).decode()

    def tree(self):
        """Every file's bytes by path, version control's aside."""
        paths = (path.relative_to(self.root) for path in self.root.rglob("*") if path.is_file())
        return {str(path): self.bytes(path) for path in paths if path.parts[0] != ".git"}

    def configure(self, toml):
        """The user's settings."""
        self.home.mkdir(exist_ok=True)
        (self.home / "config.toml").write_text(toml)

    def git(self, *words, input=None):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        command = ["git", *identity, *words]
        return subprocess.run(command, cwd=self.root, env=self.env, input=input, check=True, stdout=-1).stdout

    def client(self, *flags, folder="", session=None, **options):
        if session:
            options["options"] = {"session": session}
        self._clients.append(Client(self.root / folder, self.env, *flags, **options))
        return self._clients[-1]

    def editor(self, *flags, folder="", **options):
        self._clients.append(Editor(self.root / folder, self.env, *flags, **options))
        return self._clients[-1]

    def run(self, *words, input="", folder=""):
        """The installed command."""
        data = input.encode() if isinstance(input, str) else input
        done = subprocess.run(
            [PILLION, *words],
            cwd=self.root / folder,
            env=self.env,
            input=data,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def doctor(self, *flags):
        """It looks for agents and editors in a scratch folder, and never among the machine's own."""
        places = "CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME PI_CODING_AGENT_DIR XDG_CONFIG_HOME XDG_DATA_HOME"
        apart = copy.copy(self)
        apart.env = self.env | {name: str(self.home.parent / "clients" / name) for name in places.split()}
        return apart.run("doctor", *flags)

    def close_clients(self):
        while self._clients:
            self._clients.pop().close()

    def stop(self):
        """End every client and the daemon. The next client starts a new one."""
        self.close_clients()
        self.run("stop")

    def close(self):
        self.stop()
        for log in self.home.glob("state/*/daemon.log"):
            assert "Traceback" not in log.read_text(), log.read_text()
