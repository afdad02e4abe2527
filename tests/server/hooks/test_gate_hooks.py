"""Claude Code's hook protocol. This process stands where Claude Code does, as the parent of the hook and of MCP."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters

from support.client import PILLION
from support.gated import BAD, GOOD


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
        reason = (await asyncio.to_thread(hook, own_gated, "Stop"))["reason"]
        assert ("That of the agent" in reason, "shared session" in reason) == (True, False)
        await mcp.call_tool("structural_gate", {"outcome": "blocked", "reason": "It needs a key"})
        assert "decision" not in await asyncio.to_thread(hook, own_gated, "Stop", stop_hook_active=True)


def test_without_gates_it_says_nothing(project):
    assert hook(project, "UserPromptSubmit", prompt="Implement it") == hook(project, "Stop") == {}


@pytest.mark.parametrize("text", ["", "{", "[]", '{"hook_event_name": "PreToolUse"}'])
def test_bad_input_never_holds_the_agent(folder, text):
    done = folder.run("structural-gate", "--hook", input=text)
    assert (done.returncode, list(json.loads(done.stdout))) == (0, ["systemMessage"])
