"""Claude Code's hook protocol. This process stands where Claude Code does, as the parent of the hook and of MCP."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters

from support.client import PILLION
from support.gated import BAD, GOOD, checks
from support.hooks import Hooks

FEATURE = "Implement a new function with tests across the modules"
NOTIFICATION = "<task-notification>\n<result>I have implemented the feature.</result>\n</task-notification>"


def hook(gated, event, **fields):
    given = {"hook_event_name": event, "session_id": "one", "cwd": str(gated.root), **fields}
    done = gated.run("structural-gate", "--hook", input=json.dumps(given))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout or "{}")


def test_it_holds_a_false_finish_and_lets_the_mended_one_go(own_gated):
    assert hook(own_gated, "UserPromptSubmit", prompt="What is this?") == hook(own_gated, "Stop") == {}
    context = hook(own_gated, "UserPromptSubmit", prompt="Fix the typo")["hookSpecificOutput"]["additionalContext"]
    assert "structural_gate" in context
    own_gated.write({"app.py": BAD})
    held = hook(own_gated, "Stop")
    assert (held["decision"], "double(2) is not 4" in held["reason"]) == ("block", True)
    own_gated.write({"app.py": f"# Mended.\n{GOOD}"})
    assert hook(own_gated, "Stop", stop_hook_active=True) == {}


def test_it_cannot_loop(own_gated):
    hook(own_gated, "UserPromptSubmit", prompt="Fix the typo")
    answers = []
    for attempt in range(6):
        own_gated.write({"app.py": f"{BAD}# {attempt}\n"})
        answers.append(hook(own_gated, "Stop", stop_hook_active=attempt > 0))
    assert [each.get("decision") for each in answers] == ["block"] * 5 + [None]
    assert "failed" in answers[-1]["systemMessage"]


async def test_it_judges_the_session_of_the_agents_mcp_server(own_gated):
    own_gated.run("todo", "add", "That of the shared session")
    server = StdioServerParameters(command=PILLION, args=["mcp"], env=own_gated.env, cwd=own_gated.root)
    async with Client(server) as mcp:
        await asyncio.to_thread(hook, own_gated, "UserPromptSubmit", prompt="Fix the typo")
        await mcp.call_tool("todo", {"action": "add", "text": "That of the agent"})
        own_gated.write({"notes.md": "two\n"})
        reason = (await asyncio.to_thread(hook, own_gated, "Stop"))["reason"]
        assert ("That of the agent" in reason, "shared session" in reason) == (True, False)
        await mcp.call_tool("structural_gate", {"outcome": "blocked", "reason": "It needs a key"})
        assert "decision" not in await asyncio.to_thread(hook, own_gated, "Stop", stop_hook_active=True)


def test_a_background_sub_agents_work_is_judged_when_it_has_woken_its_parent(own_gated):
    hooks = Hooks(own_gated)
    hooks.send("UserPromptSubmit", prompt="Fix the typo")
    assert hooks.send("Stop", background_tasks=[{"type": "subagent"}]) == {}
    own_gated.write({"app.py": BAD})
    assert hooks.send("UserPromptSubmit", prompt=NOTIFICATION) == {}
    reason = hooks.send("Stop", background_tasks=[{"type": "shell"}])["reason"]
    assert ("double(2) is not 4" in reason, "spec_gate" in reason) == (True, False)


def test_an_edit_after_the_stop_is_the_agents_and_the_persons_before_it_is_not(own_gated):
    hooks = Hooks(own_gated)
    hooks.send("UserPromptSubmit", prompt="Fix the typo")
    hooks.send("Stop")
    own_gated.write({"notes.md": "the person's\n"})
    hooks.on_file("PreToolUse", "Edit", "app.py")
    own_gated.write({"app.py": BAD})
    hooks.send("UserPromptSubmit", prompt="Go on")
    hooks.send("PreToolUse", "Bash", tool_input={"command": "true"})
    assert "double(2) is not 4" in hooks.send("Stop")["reason"]
    (session,) = own_gated.client().call("sessions")["sessions"]
    assert own_gated.client(session=session["name"]).call("structuralGate")["changed"] == ["app.py"]


@pytest.fixture
def tree(own_gated):
    tree = own_gated.root.parent / "aside"
    own_gated.git("worktree", "add", "--quiet", str(tree))
    yield tree
    own_gated.run("stop", folder=tree)


def test_boundaries_follow_codex_into_a_worktree(own_gated, tree):
    hooks = Hooks(own_gated, "codex")
    hooks.send("UserPromptSubmit", prompt=FEATURE)
    place = {"cwd": str(tree), "workspace_cwd": str(own_gated.root), "agent_id": "a"}
    answer = hooks.send("PreToolUse", "Bash", tool_input={"command": "cat .env"}, **place)
    assert answer.get("permissionDecision") == "deny"


def test_in_worktrees_the_work_is_judged_where_it_was_done(own_gated, tree):
    hooks = Hooks(own_gated)
    own_gated.env["CLAUDE_PROJECT_DIR"] = str(own_gated.root)
    hooks.send("UserPromptSubmit", prompt=FEATURE)
    hooks.send("SubagentStart", agent_id="a", cwd=str(tree))
    (tree / "app.py").write_text(BAD)
    hooks.send("UserPromptSubmit", prompt="Go on")
    assert "double(2) is not 4" in hooks.send("SubagentStop", agent_id="a", cwd=str(tree))["reason"]

    hooks.send("PostToolUse", "EnterWorktree", cwd=str(tree))
    (tree / "notes.md").write_text("three\n")
    assert hooks.send("Stop", cwd=str(tree))["reason"].startswith(f"In {tree}: ")
    own_gated.write({"app.py": BAD})
    assert hooks.send("Stop", cwd=str(tree))["reason"].startswith(f"In {own_gated.root}: ")


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_an_agent_that_may_change_nothing_is_not_held_and_no_check_is_run(own_gated, agent):
    own_gated.configure(checks(test=["touch", "ran"]))
    transcript = own_gated.root.parent / "transcript.jsonl"
    turns = (
        {"type": "turn_context", "payload": {"sandbox_policy": {"type": mode}}}
        for mode in ("workspace-write", "read-only")
    )
    transcript.write_text("".join(json.dumps(each, separators=",:") + "\n" for each in turns))
    fields = {"transcript_path": str(transcript)} if agent == "codex" else {"permission_mode": "plan"}
    hooks = Hooks(own_gated, agent)
    hooks.send("UserPromptSubmit", prompt=FEATURE)
    assert hooks.send("Stop", **fields) == {}
    hooks.send("UserPromptSubmit", prompt="Go on")
    own_gated.write({"app.py": BAD})
    assert list(hooks.send("Stop", **fields)) == ["systemMessage"]
    assert not (own_gated.root / "ran").exists()
    assert hooks.send("Stop")["decision"] == "block"


def test_claude_code_is_made_to_ask_at_a_boundary_whatever_the_prompt(own_gated):
    hooks = Hooks(own_gated)
    hooks.send("UserPromptSubmit", prompt="Deploy it")
    assert hooks.send("PreToolUse", "Bash", tool_input={"command": "ls"}) == {}
    answers = [
        hooks.send("PreToolUse", "Bash", tool_input={"command": "./deploy.sh"}),
        hooks.on_file("PreToolUse", "Write", ".env"),
        hooks.on_file("PreToolUse", "Read", "tls/a.key"),
        hooks.send("PreToolUse", "mcp__pillion__read", tool_input={"path": ".env"}, tool_use_id="a"),
    ]
    assert [each.get("permissionDecision") for each in answers] == ["ask"] * 4, answers
    assert hooks.on_file("PreToolUse", "Write", ".env.example") == {}


@pytest.mark.parametrize("has_worked", [False, True])
def test_claude_code_is_not_sent_back_for_a_dialog_that_was_declined(own_gated, has_worked):
    hooks = Hooks(own_gated)
    hooks.send("UserPromptSubmit", prompt="Fix the typo and deploy it")
    own_gated.write({"notes.md": "two\n"} if has_worked else {})
    assert hooks.send("PreToolUse", "Bash", tool_input={"command": "./deploy.sh"})["permissionDecision"] == "ask"
    stopped = hooks.send("Stop")
    assert ("decision" in stopped, "blocked (the person declined" in stopped["systemMessage"]) == (False, True)
    hooks.send("UserPromptSubmit", prompt="yes")
    assert hooks.send("PreToolUse", "Bash", tool_input={"command": "./deploy.sh"})["permissionDecision"] == "ask"


@pytest.mark.parametrize("after", ["PostToolUse", "PostToolUseFailure"])
def test_a_tool_that_has_run_was_not_declined(own_gated, after):
    hooks, call = Hooks(own_gated), {"tool_input": {"command": "./deploy.sh"}, "tool_use_id": "a"}
    hooks.send("UserPromptSubmit", prompt="Deploy it")
    hooks.send("PreToolUse", "Bash", **call)
    hooks.send(after, "Bash", **call)
    assert hooks.send("Stop") == {}


def test_an_answer_is_sent_back_once_in_each_turn_and_only_in_a_chosen_mode(project):
    def answers(hooks, text):
        return [hooks.send("Stop", last_assistant_message=text, stop_hook_active=again) for again in (False, True)]

    hooks, prompt = Hooks(project), "Write a report on https://example.com/given"
    text = "Summary: a\nSources: https://example.com/given, reliable\nCritical review: b\nConfidence: low"
    assert (hooks.send("UserPromptSubmit", prompt=prompt), answers(hooks, "Short.")) == ({}, [{}, {}])
    project.run("mode", "set", "report", "--scope", "project")
    for answer, is_held in ("Short.", True), (text, False), (text.replace("given", "invented"), True):
        assert "Critical review" in hooks.send("UserPromptSubmit", prompt=prompt)["additionalContext"]
        assert [bool(each) for each in answers(hooks, answer)] == [is_held, False]
    assert not [path for path in project.home.rglob("*") if path.is_file() and b"com/given" in path.read_bytes()]


@pytest.mark.parametrize(
    ("agent", "prompt", "before", "shell", "stop"),
    [
        ("codex", "UserPromptSubmit", "PreToolUse", "Bash", "Stop"),
        ("gemini", "BeforeAgent", "BeforeTool", "run_shell_command", "AfterAgent"),
    ],
)
def test_an_agent_that_cannot_ask_ends_blocked_until_a_yes(own_gated, agent, prompt, before, shell, stop):
    hooks, push = Hooks(own_gated, agent), {"command": "git push"}
    hooks.send(prompt, prompt="Bitte veröffentliche das")
    refused = hooks.send(before, shell, tool_input=push)
    assert refused.get("permissionDecision", refused.get("decision")) in ("deny", "block")
    stopped = hooks.send(stop)
    assert ("decision" in stopped, "blocked" in stopped["systemMessage"]) == (False, True)
    hooks.send(prompt, prompt="yes")
    assert hooks.send(before, shell, tool_input=push) == {}
    assert hooks.send(before, shell, tool_input={"command": "git reset --hard"})


def test_checks_that_lack_trust_are_told_of_at_the_first_prompt(own_gated):
    own_gated.write({"pillion.toml": checks(theirs=["true"])})
    hooks = Hooks(own_gated)
    assert "pillion trust" in hooks.send("UserPromptSubmit", prompt="Fix the typo")["systemMessage"]
    assert "systemMessage" not in hooks.send("UserPromptSubmit", prompt="Fix the typo")


def test_without_gates_it_says_nothing(project):
    assert hook(project, "UserPromptSubmit", prompt="Implement it") == hook(project, "Stop") == {}
    assert hook(project, "PreToolUse", tool_name="Bash", tool_input={"command": "git push"}) == {}


@pytest.mark.parametrize("text", ["", "{", "[]", '{"hook_event_name": "PreToolUse"}'])
def test_bad_input_never_holds_the_agent(folder, text):
    done = folder.run("structural-gate", "--hook", input=text)
    assert (done.returncode, list(json.loads(done.stdout))) == (0, ["systemMessage"])
