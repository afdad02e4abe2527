"""What `lsp diagnostics` takes for a session's work where no gate has a baseline."""

import asyncio
import json
import shutil
import sys
from pathlib import Path

import pytest

from support.gated import checks
from support.mcp_agent import mcp_agent
from support.servers import switch_on


def test_a_move_by_the_shell_counts_and_what_was_broken_before_does_not(project):
    switch_on(project, Path(sys.executable).parent)
    sources = {"util.py": "size = 1\n", "main.py": "from util import size\n\nprint(size)\n", "other.py": "n = 1\n"}
    project.write({"pyproject.toml": "", "draft.py": "", **sources})
    project.git("add", "--all")
    project.git("commit", "--quiet", "--message", "Start")
    project.write({"draft.py": "print(unfinished)\n"})
    agent = project.client(session="mover")
    agent.call("replace", path="other.py", old="1", new="2")
    project.git("mv", "util.py", "utils.py")
    reply = agent.call("lsp")
    items = reply["diagnostics"]["items"]
    assert [(item["path"], item["line"], item["new"]) for item in items] == [("main.py", 1, True)]
    assert "draft.py" in reply["text"]


def test_the_gate_names_what_the_shell_changed_before_the_first_request(project):
    switch_on(project, Path(sys.executable).parent)
    project.configure(checks(test=["true"]) + '[access]\ndeny = ["secret.py"]\n')
    project.write({"early.py": "print(unfinished)\n", "secret.py": ""})
    agent = project.client(session="late")
    agent.call("write", path="notes.md", content="one\n")
    (warning,) = agent.call("structuralGate")["warnings"]
    for text in warning, agent.call("lsp")["text"]:
        assert ("early.py" in text, "secret.py" in text) == (True, False)


@pytest.mark.parametrize(("is_committed", "edited"), [(False, "n.py"), (True, "n.py"), (False, "util.py")])
def test_the_shells_work_counts_from_the_first_request_on(project, is_committed, edited):
    switch_on(project, Path(sys.executable).parent)
    project.write({"pyproject.toml": "", "util.py": "size = 1\n", "main.py": "from util import size\n", "n.py": "1\n"})
    project.git("add", "--all")
    project.git("commit", "--quiet", "--message", "Start")
    agent = project.client(session="shell")
    agent.call("grep", pattern="size")
    project.write({"util.py": "length = 1\n"})
    if is_committed:
        project.git("commit", "--quiet", "--all", "--message", "Rename")
    agent.call("replace", path=edited, old="1", new="2")
    items = agent.call("lsp")["diagnostics"]["items"]
    assert [(item["path"], item["line"], item["new"]) for item in items] == [("main.py", 1, True)]


def committed(project, files):
    switch_on(project, Path(sys.executable).parent)
    project.write({"pyproject.toml": "", "n.py": "1\n", **files})
    project.git("add", "--all")
    project.git("commit", "--quiet", "--message", "Start")


def dated(diagnostics):
    return [(item["path"], item["line"], item["new"]) for item in diagnostics["items"]]


@pytest.mark.parametrize("deed", ["rewrite", "revert", "remove"])
def test_the_shells_work_is_held_against_what_was_uncommitted_at_the_start(project, deed):
    committed(project, {"util.py": "n = 1\n"})
    project.write({"util.py": "n = 1\nsize = 1\n", "more.py": "", "main.py": "import more\nfrom util import size\n"})
    agent = project.client(session="s")
    agent.call("replace", path="n.py", old="1", new="2")
    if deed == "rewrite":
        project.write({"util.py": "n = 1\nlength = 1\n"})
    elif deed == "revert":
        project.git("checkout", "util.py")
    else:
        (project.root / "more.py").unlink()
    assert dated(agent.call("lsp")["diagnostics"]) == [("main.py", 1 if deed == "remove" else 2, True)]


@pytest.mark.parametrize("lacks", [".git", ".git/logs"])
def test_the_shells_work_that_git_does_not_record_is_never_clean(project, lacks):
    committed(project, {"util.py": "size = 1\n", "main.py": "from util import size\n"})
    project.git("config", "core.logAllRefUpdates", "false")
    shutil.rmtree(project.root / lacks)
    agent = project.client(session="s")
    agent.call("replace", path="n.py", old="1", new="2")
    project.write({"util.py": "length = 1\n"})
    if lacks != ".git":
        project.git("commit", "--quiet", "--all", "--message", "Rename")
    assert dated(agent.call("lsp")["diagnostics"]) == [("main.py", 1, None)]


def test_a_session_begins_with_the_prompt_that_an_agents_hook_reports(project):
    committed(project, {"util.py": "size = 1\n", "main.py": "from util import size\n"})
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": str(project.root), "prompt": "Rename"}
    project.run("hook", "claude-code", "--session", "s", input=json.dumps(prompt))
    project.write({"util.py": "length = 1\n"})
    project.git("commit", "--quiet", "--all", "--message", "Rename")
    assert dated(project.client(session="s").call("lsp")["diagnostics"]) == [("main.py", 1, True)]


@pytest.mark.parametrize("has_gates", [False, True])
@pytest.mark.parametrize("kind", ["file", "folder", "removed"])
def test_a_link_that_the_shell_turns_elsewhere_is_never_clean(project, kind, has_gates):
    project.configure(checks(test=["true"]) if has_gates else "")
    link, name = project.root / ("util" if kind == "folder" else "util.py"), "" if kind == "folder" else "/__init__.py"
    link.symlink_to(f"one{name}")
    committed(project, {"one/__init__.py": "size = 1\n", "two/__init__.py": "", "main.py": "from util import size\n"})
    agent = project.client(session="s")
    agent.call("replace", path="n.py", old="1", new="2")
    link.unlink()
    if kind != "removed":
        link.symlink_to(f"two{name}")
    assert dated(agent.call("lsp")["diagnostics"]) in ([("main.py", 1, True)], [("main.py", 1, None)])


async def test_with_no_hooks_a_conversation_begins_as_its_mcp_server_starts(project):
    committed(project, {"util.py": "size = 1\n", "main.py": "from util import size\n"})
    async with mcp_agent(project, client="claude-code", CLAUDE_CODE_SESSION_ID="one") as mcp:
        await mcp.client.list_tools()
        # The times in git's log are whole seconds.
        await asyncio.sleep(1)
        project.write({"util.py": "length = 1\n"})
        project.git("commit", "--quiet", "--all", "--message", "Rename")
        assert "main.py:1" in await mcp.call("lsp")


def test_what_an_earlier_task_committed_by_shell_is_named_as_not_counted(project):
    project.configure(checks(test=["true"]))
    committed(project, {"util.py": "size = 1\n", "main.py": "from util import size\n"})
    agent = project.client(session="s")
    agent.call("route", prompt="Rename size")
    project.write({"util.py": "length = 1\n"})
    project.git("commit", "--quiet", "--all", "--message", "Rename")
    agent.call("structuralGate", outcome="blocked", reason="Stuck")
    agent.call("route", prompt="Fix the typo in n.py")
    agent.call("replace", path="n.py", old="1", new="2")
    reply = agent.call("lsp")
    assert (dated(reply["diagnostics"]), "util.py" in reply["text"]) == ([], True)
