"""An MCP agent on a workspace that it reaches through Debian's sshd, on loopback in a network of its own."""

import asyncio
import getpass
import json
import os
import shlex
import subprocess

import psutil
import pytest

import install_agents
from real.agents.drivers import ClaudeCode, Codex, header_in
from real.agents.network import Network
from support.client import PILLION, wait_until
from support.daemon_faults import HeldEditor
from support.mcp_agent import mcp_agent
from support.project import Project

# As root it wants a user and a folder of its own, which only its own mounts get.
AS_ROOT = 'mount --bind "$0" /etc/passwd && mount -t tmpfs none /run && mkdir /run/sshd && exec "$@"'


class Sshd:
    """`path` has an `ssh` that knows the host `far`, whose login prints a greeting and uses the project's home."""

    def __init__(self, network, project):
        self.folder = folder = project.home.parent / "ssh"
        (folder / "bin").mkdir(parents=True)
        for key in "host", "person":
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        forced = f'echo Welcome; export PILLION_HOME={project.home} PILLION_LSP=off; eval "$SSH_ORIGINAL_COMMAND"'
        (folder / "server").write_text(
            f"ListenAddress 127.0.0.1:2222\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/person.pub\n"
            f"StrictModes no\nPidFile none\nForceCommand {forced}\n"
        )
        (folder / "known").write_text(f"[127.0.0.1]:2222 {(folder / 'host.pub').read_text()}")
        (folder / "client").write_text(
            f"Host *\nHostName 127.0.0.1\nPort 2222\nUser {getpass.getuser()}\nIdentityFile {folder}/person\n"
            f"UserKnownHostsFile {folder}/known\n"
        )
        ssh = shlex.join([*network.entering, "/usr/bin/ssh", "-F", str(folder / "client")])
        (folder / "bin/ssh").write_text(f'#!/bin/sh\nexec {ssh} "$@"\n')
        (folder / "bin/ssh").chmod(0o755)
        (folder / "passwd").write_text(f"root:x:0:0::{folder}:/bin/sh\nsshd:x:101:65534::/run/sshd:/bin/false\n")
        self.path = str(folder / "bin")
        self._network = network
        self.start()

    def start(self):
        unpacked = install_agents.sshd()
        own_mounts = ["unshare", "--mount", "sh", "-c", AS_ROOT, self.folder / "passwd"] if os.geteuid() == 0 else []
        libraries = os.pathsep.join(map(str, unpacked.glob("usr/lib/*-linux-gnu")))
        command = [
            *self._network.entering,
            *own_mounts,
            unpacked / "usr/sbin/sshd",
            "-D",
            "-e",
            "-f",
            self.folder / "server",
        ]
        with open(self.folder / "log", "wb") as log:
            self._process = subprocess.Popen(command, env=os.environ | {"LD_LIBRARY_PATH": libraries}, stderr=log)
        wait_until(lambda: "listening" in (self.folder / "log").read_text() or self._process.poll())
        assert self._process.poll() is None, (self.folder / "log").read_text()

    def drop_links(self):
        for each in psutil.Process(self._process.pid).children():
            if each.name() == "sshd":
                each.kill()

    def stop(self):
        if self._process.poll() is None:
            self.drop_links()
            self._process.kill()
            self._process.wait()


@pytest.fixture
def far(tmp_path):
    far = Project(tmp_path / "far it's $here")
    far.home = tmp_path / "far" / "home"
    far.env["PILLION_HOME"] = str(far.home)
    far.write({"a.txt": "one\ntwo\n", "held.txt": "1\n"})
    yield far
    far.close()


@pytest.fixture
def sshd(far):
    network = Network()
    sshd = Sshd(network, far)
    yield sshd
    sshd.stop()
    network.close()


def reaching(project, sshd, folder, program=PILLION):
    path = f"{sshd.path}:{project.env['PATH']}"
    return mcp_agent(project, "--ssh", f"far:{folder}", "--ssh-program", program, PATH=path)


async def test_a_dropped_link_loses_nothing_and_the_next_call_reconnects(project, far, sshd):
    async with reaching(project, sshd, far.root) as mcp:
        header = await mcp.header("a.txt")
        await mcp.call("write", path="made.txt", content="x\n")
        sshd.drop_links()
        assert "1:x" in await mcp.call("read", path="made.txt")

        held = HeldEditor(far, "held.txt")
        edit = asyncio.create_task(mcp.refusal("edit", input=f"{await mcp.header('held.txt')}\nSWAP 1:\n+3"))
        await asyncio.to_thread(held.wait_until_asked)
        sshd.stop()
        assert "not sent again" in await edit
        held.release()
        assert "Connection refused" in await mcp.refusal("read", path="a.txt")

        sshd.start()
        await mcp.call("undo")
        assert held.editor.texts["held.txt"] != "3\n"
        await mcp.call("undo")
        await mcp.call("edit", input=f"{header}\nSWAP 2:\n+2")
    assert far.tree() == {"a.txt": b"one\n2\n", "held.txt": b"1\n"}
    assert not list(project.home.glob("state/*/daemon.log"))


@pytest.mark.parametrize(
    ("folder", "program", "cause"), [("/nowhere", PILLION, "nowhere"), ("~", "missing", "not installed")]
)
async def test_a_missing_folder_or_program_is_named(project, sshd, folder, program, cause):
    async with reaching(project, sshd, folder, program) as mcp:
        assert cause in await mcp.refusal("read", path="a.txt")


@pytest.mark.parametrize("kind", [ClaudeCode, Codex], ids=lambda kind: kind.name)
def test_a_real_agent_works_there_under_its_own_rules(work, far, sshd, kind):
    far.write({".env": "secret\n"})
    work.write({".claude/settings.json": json.dumps({"permissions": {"deny": ["Read(/.env)"]}})})
    agent = kind(work)
    try:
        agent.env["PATH"] = f"{sshd.path}:{agent.env['PATH']}"
        agent.pillion("setup", agent.name, "--ssh", f"far:{far.root}", "--ssh-program", PILLION)
        if kind is Codex:
            agent.prefix = "mcp__pillion_far__"
            approving = "-s", "workspace-write", "-c", 'mcp_servers.pillion-far.default_tools_approval_mode="approve"'
        else:
            agent.prefix, approving = "mcp__pillion-far__", ("--allowedTools", "mcp__pillion-far")
        assert "These tools work on far" in agent.start("Go on.", *approving).text
        agent.ours("edit", input=f"{header_in(agent.ours('grep', pattern='two'))}\nCUT 2")
        assert far.text("a.txt") == "one\n"
        assert "denied: " in agent.ours("write", path=".codex/a" if kind is Codex else ".env", content="x")
        agent.finish()
    finally:
        agent.close()
