"""The hooks around an agent's own tools. `tests/real/agents` has the real agents send these events."""

import json
import os
import signal

import pytest

from support.client import PILLION
from support.hooks import Hooks
from support.servers import switch_on

LIBRARY = "def area(width: int) -> int:\n    return width\n"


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


def test_a_shell_that_writes_under_unsaved_text_is_told_once_and_loses_none_of_it(folder, editor):
    hooks, command = Hooks(folder), {"command": "make format"}
    for text in "formatted\n", "again\n":
        folder.write({"a b.txt": text, "saved.txt": text})
        told = hooks.send("PostToolUse", "Bash", tool_input=command)["additionalContext"]
        assert ("a b.txt (in Scribe) changed on disk" in told, "saved.txt" in told.split()) == (True, False)
        assert hooks.send("PostToolUse", "Bash", tool_input=command) == {}
    assert "2:unsaved" in folder.client().call("read", path="a b.txt")["text"]


@pytest.mark.parametrize(("stop", "who"), [("Stop", {}), ("SubagentStop", {"agent_id": "a"})])
def test_an_edit_is_told_what_it_broke_at_the_latest_when_the_agent_stops(project, stop, who):
    project.write({"lib.py": LIBRARY, "main.py": "from lib import area\n\narea(1)\nprint(older)\n"})
    switch_on(project, os.path.dirname(PILLION))
    project.configure("[lsp]\nedit_wait_seconds = 0\n")
    hooks = Hooks(project)
    hooks.send("UserPromptSubmit", prompt="Go on.")
    hooks.on_file("PreToolUse", "Edit", "lib.py", **who)
    project.write({"lib.py": LIBRARY.replace("width: int", "width: int, height: int") + "def broken(:\n"})
    told = hooks.on_file("PostToolUse", "Edit", "lib.py", **who)["additionalContext"]
    assert "Warning: lib.py" in told
    told += hooks.send(stop, **who).get("reason", "")
    assert ("main.py:3: error" in told, "older" in told) == (True, False)
    assert hooks.send(stop, stop_hook_active=True, **who) == {}


def test_long_diagnostics_are_told_in_what_an_agent_passes_on_from_a_hook(project):
    project.write({"lib.py": ""})
    switch_on(project, os.path.dirname(PILLION))
    project.configure("[lsp]\nedit_wait_seconds = 60\n")
    hooks = Hooks(project)
    hooks.send("UserPromptSubmit", prompt="Go on.")
    hooks.on_file("PreToolUse", "Edit", "lib.py")
    project.write({"lib.py": "".join(f"print({'x' * 500}{number})\n" for number in range(30))})
    told = hooks.on_file("PostToolUse", "Edit", "lib.py")["additionalContext"]
    assert "lib.py:1: error" in told and len(told) < 10_000


@pytest.mark.parametrize("gates", ["false", "true"])
def test_no_hook_quotes_a_file_that_the_agent_may_not_read(project, gates):
    project.write({"lib.py": LIBRARY, "secret.py": "from lib import area\n\narea(7041776)\n"})
    project.write({".claude/settings.json": json.dumps({"permissions": {"deny": ["Read(secret.py)"]}})})
    switch_on(project, os.path.dirname(PILLION))
    project.configure(f"[lsp]\nedit_wait_seconds = 0\n[gates]\nenabled = {gates}\n")
    hooks = Hooks(project)
    hooks.send("UserPromptSubmit", prompt="Fix the typo")
    hooks.on_file("PreToolUse", "Edit", "lib.py")
    project.write({"lib.py": LIBRARY.replace("int", "str")})
    told = json.dumps([hooks.on_file("PostToolUse", "Edit", "lib.py"), hooks.send("Stop")])
    assert ("secret.py:3" in told, "7041776" in told) == (True, False)


def test_a_file_that_the_person_was_asked_about_shows_its_unsaved_lines(folder, editor):
    folder.write({".claude/settings.json": json.dumps({"permissions": {"ask": ["Read(*.txt)"]}})})
    assert "2:unsaved" in Hooks(folder).on_file("PostToolUse", "Read", "a b.txt")["additionalContext"]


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
