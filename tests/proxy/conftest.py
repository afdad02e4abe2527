import json
import secrets
import shutil
import sys
from pathlib import Path

import pytest

from support.project import Project
from support.servers import SCRIPTED, Script, switch_on


class Toys(Project):
    """A repository whose `.toy` files have the scripted server, and whose Python files have ty."""

    def __init__(self, base):
        super().__init__(base)
        self.scripts = self.home.parent / "scripts"
        switch_on(self, Path(sys.executable).parent)
        self.env["TOY_SCRIPTS"] = str(self.scripts)
        self.settings()

    def settings(self, server="", **lsp):
        # Long waits keep the tests true on a loaded machine. Those about a limit set a short one.
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in ({"edit_wait_seconds": 60} | lsp).items())
        toy = (
            f"command = {json.dumps(SCRIPTED)}\nextensions = ['.toy']\nmarkers = ['toy.project']\nneeds_trust = false\n"
        )
        self.configure(f"[lsp]\n{''.join(lines)}[lsp.servers.toy]\n{toy}{server}")

    @property
    def script(self):
        return Script(self.scripts / self.root.name)

    def warm(self, agent, path="a.toy"):
        """Start the server, so that an edit waits for it."""
        return agent.call("lsp", path=path)["diagnostics"]

    def pids(self, agent):
        """Of the servers within this folder. Other tests leave theirs on a shared daemon, at its root too."""
        status = agent.call("status")
        return [
            each["pid"] for each in status["servers"] if Path(status["root"], each["root"]).is_relative_to(self.root)
        ]


@pytest.fixture(scope="session")
def shared_toys(tmp_path_factory):
    toys = Toys(tmp_path_factory.mktemp("toys"))
    toys.client()
    yield toys
    toys.close()


@pytest.fixture
def toys(shared_toys):
    """A project of its own, and so a server of its own, in a repository whose daemon is running."""
    shared_toys.settings()
    toys = shared_toys.subfolder(secrets.token_hex(4))
    toys.write({"toy.project": "", "a.toy": "def apple\nuse apple\n"})
    yield toys
    toys.script.set().release()
    toys.close_clients()
    # References and renames search the whole repository.
    shutil.rmtree(toys.root)


@pytest.fixture
def agent(toys):
    return toys.client()


@pytest.fixture
def own_toys(tmp_path):
    """For tests of the whole pool, the daemon or the repository."""
    toys = Toys(tmp_path)
    toys.write({"a.toy": "def apple\nuse apple\n"})
    yield toys
    toys.close()
