"""The real agents, each with a scratch home and a made-up key, in a network that has only loopback."""

import json
import os
import queue
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import install_agents
from real.agents.model import Model
from real.agents.network import Network
from support.client import PILLION

_SECONDS = 120
_KEY = "made-up-key"
# The program stays in the process group, so that `close` ends it.
_IN_TERMINAL = """
import os, subprocess, sys, termios
screen, terminal = os.openpty()
termios.tcsetwinsize(terminal, (40, 120))
subprocess.Popen(sys.argv[1:], stdin=terminal, stdout=terminal, stderr=terminal)
os.close(terminal)
while True:
    os.write(1, os.read(screen, 65536).decode(errors="replace").encode())
"""


class RealAgent:
    """One installation. After `start`, `request` is what its model has been sent and has yet to answer."""

    name = ""

    def __init__(self, project):
        self.project = project
        self.network = Network()
        self.model = Model(self.network.listener)
        self.home = project.home.parent / "person"
        (self.home / "tmp").mkdir(parents=True)
        self.log = self.home / "output"
        kept = {name: value for name, value in project.env.items() if name.startswith(("PILLION_", "GIT_CONFIG"))}
        programs = [*install_agents.agents(), Path(PILLION).parent, "/usr/bin", "/bin"]
        self.env = kept | {"HOME": str(self.home), "TMPDIR": str(self.home / "tmp"), "LANG": "C.UTF-8"}
        self.env |= {"PATH": os.pathsep.join(map(str, programs)), "SHELL": "/bin/sh"}
        self.process = self.request = None
        self.configure()

    def write(self, path, text):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text if isinstance(text, str) else json.dumps(text))

    def pillion(self, *words):
        """The command, as the person runs it. A daemon that it starts is in the namespace too."""
        command = [*self.network.entering, PILLION, *words]
        return subprocess.run(
            command, cwd=self.project.root, env=self.env, capture_output=True, text=True, check=True, input=""
        ).stdout

    def set_up(self, *flags):
        self.pillion("setup", self.name, *flags)
        self.pillion("status")
        return self

    def start(self, prompt, *flags):
        with open(self.log, "wb") as log:
            self.process = subprocess.Popen(
                [*self.network.entering, *self.command(prompt, flags)],
                cwd=self.project.root,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self.next_request()

    def next_request(self):
        """None if the agent has ended instead."""
        deadline = time.monotonic() + _SECONDS
        self.request = None
        while self.process.poll() is None:
            assert time.monotonic() < deadline, f"{self.name} is silent: {self.output}"
            with suppress(queue.Empty):
                self.request = self.model.unanswered.get(timeout=0.05)
                break
        return self.request

    @property
    def output(self):
        return self.log.read_text()

    @property
    def verdict(self):
        """That of the session which was active last."""
        return json.loads(self.pillion("sessions", "--json"))["sessions"][0]["verdict"]

    def use(self, name, arguments, **options):
        """Calls a tool, and gives what the model is told next."""
        self.request.call(name, arguments, **options)
        assert self.next_request(), self.output
        return self.request.news

    def own(self, name, /, **arguments):
        return self.use(name, arguments)

    def ours(self, name, /, **arguments):
        return self.use(self.prefix + name, arguments)

    def wait_to_hear(self, words):
        """Each command is another, or the agent would take them for a loop."""
        for number in range(20):
            if words not in self.request.text:
                self.own_shell(f"sleep {(number + 1) / 4}")
        assert words in self.request.text

    def say(self, text="Done."):
        """What the model is told next, or None if the agent has ended."""
        self.request.say(text)
        return self.next_request() and self.request.news

    def finish(self):
        assert self.say() is None
        assert self.process.returncode == 0, self.output

    def close(self):
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self.model.close()
        self.network.close()


class ClaudeCode(RealAgent):
    name, prefix = "claude-code", "mcp__pillion__"
    approving = "--allowedTools", "mcp__pillion,Edit,Write,Grep,Bash,EnterWorktree,ExitWorktree"

    def configure(self):
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": _KEY, "DISABLE_AUTOUPDATER": "1"}
        # Tool search, which hides a server's tools, is on by default only for Anthropic's own address.
        self.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "ENABLE_TOOL_SEARCH": "true"}

    def command(self, prompt, flags):
        return ["claude", "-p", prompt, *flags]

    def own_shell(self, command):
        return self.own("Bash", command=command)

    def own_read(self, path):
        return self.own("Read", file_path=str(self.project.root / path))

    def own_grep(self, pattern, path):
        return self.own("Grep", pattern=pattern, path=path, output_mode="content")

    def own_edit(self, path, old, new):
        return self.own("Edit", file_path=str(self.project.root / path), old_string=old, new_string=new)


class Codex(RealAgent):
    name, prefix = "codex", "mcp__pillion__"
    trusting = ("--dangerously-bypass-hook-trust",)
    approving_tools = "-c", 'mcp_servers.pillion.default_tools_approval_mode="approve"'
    approving = *trusting, *approving_tools, "-c", 'sandbox_mode="workspace-write"'

    def configure(self):
        self.env["MADE_UP_KEY"] = _KEY
        self.write(
            ".codex/config.toml",
            'model_provider = "scripted"\ncheck_for_update_on_startup = false\n'
            "[analytics]\nenabled = false\n[feedback]\nenabled = false\n"
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{self.model.url}/v1"\n'
            'wire_api = "responses"\nenv_key = "MADE_UP_KEY"\n',
        )

    def command(self, prompt, flags):
        return ["codex", "exec", *flags, prompt]

    def own_shell(self, command):
        return self.script(f"text((await tools.exec_command({json.dumps({'cmd': command})})).output)")

    def own_read(self, path):
        return self.own_shell(f"cat {path}")

    def own_grep(self, pattern, path):
        return self.own_shell(f"grep {pattern} {path}")

    def own_edit(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
        return self.script(f"text(await tools.apply_patch({json.dumps(patch)}))")

    def script(self, source, **options):
        """Its default model calls tools from JavaScript."""
        return self.use("exec", source, **options)

    def ours(self, name, /, **arguments):
        return self.script(
            f"const r = await tools.{self.prefix}{name}({json.dumps(arguments)}); text(r.content[0].text)"
        )


class OpenCode(RealAgent):
    name, prefix = "opencode", "pillion_"
    approving = ()

    def configure(self):
        quiet = "AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"
        self.env |= {f"OPENCODE_DISABLE_{each}": "1" for each in quiet}
        # It fetches a package wherever there is a plugin, and would retry that for a minute.
        self.env["npm_config_offline"] = "true"
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": _KEY},
            "models": {"main": {"limit": {"context": 200_000, "output": 8000}}},
        }
        self.write(".config/opencode/opencode.json", {"provider": {"scripted": provider}, "model": "scripted/main"})

    def command(self, prompt, flags):
        return ["opencode", "run", "--title", "Test", *flags, prompt]

    def own_shell(self, command):
        return self.own("bash", command=command, description="Run it.")

    def own_read(self, path):
        return self.own("read", filePath=path)

    def own_grep(self, pattern, path):
        return self.own("grep", pattern=pattern, include=path)

    def own_edit(self, path, old, new):
        return self.own("edit", filePath=path, oldString=old, newString=new)


class OpenCodeTerminal(OpenCode):
    """OpenCode in a terminal, where it outlives a turn."""

    def configure(self):
        super().configure()
        # A request for a title would come among the others.
        self.env |= {"TERM": "xterm-256color", "OPENCODE_CONFIG_CONTENT": '{"agent": {"title": {"disable": true}}}'}

    def command(self, prompt, flags):
        return [sys.executable, "-c", _IN_TERMINAL, "opencode", *flags, "--prompt", prompt]


class Gemini(RealAgent):
    name, prefix = "gemini", "mcp_pillion_"
    approving = "--approval-mode", "yolo"

    def configure(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": _KEY}
        self.env |= {"METADATA_SERVER_DETECTION": "none", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.write(".gemini/settings.json", settings)

    def command(self, prompt, flags):
        return ["gemini", "-m", "gemini-2.5-pro", *flags, "-p", prompt]

    def own_shell(self, command):
        return self.own("run_shell_command", command=command)

    def own_read(self, path):
        return self.own("read_file", file_path=path)

    def own_grep(self, pattern, path):
        return self.own("grep_search", pattern=pattern, include_pattern=path)

    def own_edit(self, path, old, new):
        return self.own("replace", file_path=path, old_string=old, new_string=new, instruction="Change it.")


def header_in(text):
    return re.search(r"\[[^][\n]+#[0-9A-F]{16}\]", text)[0]
