"""The hooks around an agent's own tools. `tests/real/agents` has the real agents send these events."""

import json
import os
import secrets
import signal

import pytest

from support.client import PILLION
from support.servers import switch_on

LIBRARY = "def area(width: int) -> int:\n    return width\n"


class Hooks:
    def __init__(self, project, agent="claude-code"):
        self._project, self._agent, self._id = project, agent, secrets.token_hex(8)
        project.env = {name: value for name, value in project.env.items() if not name.startswith("CLAUDE")}
        project.env |= {"TMPDIR": str(project.home.parent), "CLAUDE_CONFIG_DIR": str(project.home / "claude")}

    def send(self, event, tool=None, **fields):
        given = {"hook_event_name": event, "session_id": self._id, "cwd": str(self._project.root), "tool_name": tool}
        done = self._project.run("hook", self._agent, input=json.dumps(given | fields))
        assert (done.returncode, done.stderr) == (0, "")
        answer = json.loads(done.stdout or "{}")
        return answer | answer.get("hookSpecificOutput", {})

    def on_file(self, event, tool, path):
        return self.send(event, tool, tool_input={"file_path": str(self._project.root / path)})


@pytest.fixture
def editor(folder):
    folder.write({"a b.txt": "one\ntwo\n", "saved.txt": "x\n"})
    editor = folder.editor(plugin=True)
    editor.open("a b.txt")
    editor.open("saved.txt")
    editor.type("a b.txt", "two", "unsaved")
    return editor


def test_only_an_edit_under_unsaved_text_is_turned_down_by_whichever_name(folder, editor):
    hooks = Hooks(folder)
    (folder.root / "link").symlink_to("a b.txt")
    editor.open("new.txt", "not yet on disk\n")
    editor.type("new.txt", "not", "Not")
    for path in "a b.txt", "link", "new.txt":
        assert hooks.on_file("PreToolUse", "Write", path)["permissionDecision"] == "deny"
    for path in "saved.txt", "missing/file.txt", "/nowhere/else.txt", ".git/config":
        assert hooks.on_file("PreToolUse", "Edit", path) == {}


def test_every_file_of_a_codex_patch_counts(folder, editor):
    patch = "*** Begin Patch\r\n*** Update File: saved.txt\r\n*** Move to: a b.txt\r\n@@\r\n-x\r\n+y\r\n*** End Patch"
    answer = Hooks(folder, "codex").send("PreToolUse", "apply_patch", tool_input={"command": patch})
    assert "a b.txt has unsaved" in answer["permissionDecisionReason"]


def test_a_read_shows_the_unsaved_lines_and_a_shell_names_their_file(folder, editor):
    hooks = Hooks(folder)
    assert "\n-two\n2:unsaved" in hooks.on_file("PostToolUse", "Read", "a b.txt")["additionalContext"]
    assert hooks.on_file("PostToolUse", "Read", "saved.txt") == {}
    found = hooks.send(
        "PostToolUse", "Bash", tool_input={"command": "grep -r o"}, tool_response={"stdout": "a b.txt:one"}
    )
    assert "a b.txt (in Scribe)" in found["additionalContext"]
    assert hooks.send("PostToolUse", "Bash", tool_input={"command": "cat saved.txt"}) == {}


def test_an_edit_is_told_what_it_broke_at_the_latest_when_the_agent_stops(project):
    project.write({"lib.py": LIBRARY, "main.py": "from lib import area\n\narea(1)\nprint(older)\n"})
    switch_on(project, os.path.dirname(PILLION))
    project.configure("[lsp]\nedit_wait_seconds = 0\n")
    hooks = Hooks(project)
    hooks.send("UserPromptSubmit", prompt="Go on.")
    hooks.on_file("PreToolUse", "Edit", "lib.py")
    project.write({"lib.py": LIBRARY.replace("width: int", "width: int, height: int") + "def broken(:\n"})
    told = hooks.on_file("PostToolUse", "Edit", "lib.py")["additionalContext"]
    assert "Warning: lib.py" in told
    told += hooks.send("Stop").get("reason", "")
    assert ("main.py:3: error" in told, "older" in told) == (True, False)
    assert hooks.send("Stop", stop_hook_active=True) == {}


def test_where_no_daemon_runs_it_starts_none_and_leaves_nothing_in_the_repository(project):
    project.write({"a.txt": "one\n"})
    hooks = Hooks(project)
    assert hooks.on_file("PreToolUse", "Edit", "a.txt") == hooks.on_file("PostToolUse", "Read", "a.txt") == {}
    assert not list(project.home.glob("state/*/owner")) and not (project.root / ".git/pillion-id").exists()


def test_a_suspended_daemon_lets_the_edit_through_with_one_notice(project):
    project.write({"a.txt": "one\n"})
    hooks, pid = Hooks(project), project.client().call("status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        answers = [hooks.on_file("PreToolUse", "Edit", "a.txt") for _ in range(3)]
    finally:
        os.kill(pid, signal.SIGCONT)
    assert [list(each) for each in answers] == [["systemMessage"], [], []]
    assert hooks.on_file("PreToolUse", "Edit", "a.txt") == {}


@pytest.mark.parametrize(
    ("tool", "arguments", "is_allowed"),
    [
        ("grep", {"pattern": "../", "constraints": "*.py src/"}, True),
        ("lsp", {}, True),
        ("lsp", {"action": "hover", "symbol": "a"}, True),
        ("lsp", {"action": "rename"}, False),
        ("write", {"path": "a.txt"}, False),
        ("check", {}, False),
        ("read", {"paths": '["a.txt", "/etc/passwd"]'}, False),
        ("read", {"file_path": "~/a.txt"}, False),
        ("find", {"query": "a {b,/etc}/"}, False),
    ],
)
def test_only_reading_within_the_project_needs_no_approval(folder, tool, arguments, is_allowed):
    answer = Hooks(folder).send("PreToolUse", f"mcp__pillion__{tool}", tool_input=arguments, tool_use_id="one")
    assert answer.get("permissionDecision") == ("allow" if is_allowed else None)
