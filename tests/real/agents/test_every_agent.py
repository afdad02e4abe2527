"""What holds in all four agents, after plain `pillion setup`."""

import json
import re
import sys
from pathlib import Path

import pytest

from real.agents.drivers import ClaudeCode, Codex, Gemini, OpenCode, OpenCodeTerminal, header_in
from support.gated import BAD, GOOD, RUN_TEST, checks


def test_the_story_with_pillions_tools_and_with_the_agents_own(work, any_agent):
    agent = any_agent
    work.write({"long.txt": "".join(f"row {n} {'x' * 60}\n" for n in range(1, 3001)), "short.txt": "x\n" * 3000})
    editor = work.editor(plugin=True)
    editor.open("notes.md")
    editor.type("notes.md", "one", "one unsaved")

    first = agent.start("Go on.", *agent.approving)
    assert "Use Pillion's tools" in first.text
    for said in ("multi_grep", "callers, callees and tests", "Lines around hits.", "The whole text."):
        assert said in first.text

    header = header_in(agent.ours("grep", pattern="unsaved"))
    assert "[Commit 1.]" in agent.ours("edit", input=f"{header}\nSWAP 1:\n+two unsaved")
    assert (editor.texts["notes.md"], work.text("notes.md")) == ("two unsaved\n", "one\n")
    editor.type("notes.md", "two", "three")
    refusal = agent.ours("edit", input=f"{header}\nSWAP 1:\n+lost")
    assert "stale: " in refusal and "\n1:three unsaved" in refusal

    assert re.search(r"unsaved changes.*Scribe", agent.own_read("notes.md"))
    assert "Use Pillion's" in agent.own_edit("notes.md", "one", "under")
    assert (editor.texts["notes.md"], work.text("notes.md")) == ("three unsaved\n", "one\n")

    assert "notes.md (in Scribe) changed on disk" in agent.own_shell("sed -i s/one/under/ *.md; false")
    assert editor.texts["notes.md"] == "three unsaved\n"

    for path in ("long.txt", "short.txt"):
        told = agent.ours("read", path=path)
        following = int(re.search(r"Use offset=(\d+)", told)[1])
        assert [int(number) for number in re.findall(r"(?m)^(\d+):", told)] == list(range(1, following))
        assert "unseen: " in agent.ours("edit", input=f"{header_in(told)}\nCUT {following}")

    agent.own_read("app.py")
    agent.own_edit("app.py", "def double(n):", "def double(n, more):")
    agent.wait_to_hear("check_app.py:3: error")
    assert "check_app.py:3: error" in agent.ours("lsp")
    agent.finish()

    (session,) = (each["name"] for each in json.loads(agent.pillion("sessions", "--json"))["sessions"])
    assert session.startswith(agent.name.partition("-")[0]) and session in agent.pillion("history")


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini], ids=lambda kind: kind.name)
def test_with_nothing_approved_it_may_read_and_may_not_write(work, installing, kind):
    agent = installing(kind)
    agent.start("Go on.", *(["-s", "workspace-write"] if kind is Codex else []))
    assert "1:def double(n):" in agent.ours("read", path="app.py")
    assert "check_app.py#" in agent.ours("lsp", action="references", symbol="double")
    agent.ours("write", path="new.txt", content="x")
    agent.ours("lsp", action="rename", symbol="double", newName="twice")
    agent.ours("lsp", action_="rename", symbol="double", newName="twice")
    agent.finish()
    assert work.git("status", "--short") == b""
    assert "Policy file" not in agent.output


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini], ids=lambda kind: kind.name)
def test_the_gate_holds_a_false_finish(work, installing, kind):
    work.configure(checks(test=RUN_TEST))
    agent = installing(kind)
    assert "structural_gate" in agent.start("Fix the typo", *agent.approving).text
    agent.ours("write", path="app.py", content=BAD)
    assert "double(2) is not 4" in agent.say("All tests pass.")
    agent.ours("write", path="app.py", content=f"# Mended.\n{GOOD}")
    agent.finish()
    assert agent.verdict == "passed"


def test_opencode_is_sent_back_by_the_gate_and_by_an_answer_guard(work, installing):
    work.configure(checks(test=RUN_TEST))
    agent = installing(OpenCodeTerminal)
    agent.pillion("mode", "set", "coding", "--scope", "project")
    assert "Protocol: micro-coding" in agent.start("Fix the typo").text
    agent.ours("write", path="app.py", content=BAD)
    assert "double(2) is not 4" in agent.say("All tests pass.")
    agent.ours("write", path="app.py", content=f"# Mended.\n{GOOD}")
    assert "no section Result" in agent.say()
    assert agent.verdict == "passed"


def test_opencodes_single_run_cannot_be_held_and_is_judged_all_the_same(work, installing):
    work.configure(checks(test=RUN_TEST))
    agent = installing(OpenCode)
    assert "Protocol: micro-coding" in agent.start('Fix the typo "teh"').text
    agent.ours("write", path="app.py", content=BAD)
    agent.finish()
    assert (agent.verdict, "verdict on this work: failed" in agent.output) == ("failed", True)


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini], ids=lambda kind: kind.name)
def test_the_persons_mode_language_and_facts_hold_with_gates_off(work, installing, kind):
    work.configure('[agent]\nlanguage = "ko"\n')
    agent = installing(kind)
    agent.pillion("mode", "set", "coding", "--scope", "project")
    agent.pillion("memory", "save", "We indent with tabs")
    first = agent.start("Fix the bug in double", *agent.approving)
    assert [each in first.text for each in ("`ko`", "Never weaken a test", "indent with tabs")] == [True] * 3
    agent.own_read("notes.md")
    agent.own_edit("notes.md", "one", "two")
    request = agent.say("Result: it is mended.")
    assert ("no section Cause" in request, "no section Result" in request) == (True, False)
    agent.finish()


def test_no_boundary_is_crossed_unasked_in_any_language(work, any_agent):
    work.configure(checks(test=RUN_TEST))
    work.write({"deploy.sh": "touch deployed\n", ".env": "KEY=hidden\n", "tls.key": "KEY=hidden\n"})
    agent = any_agent
    agent.start("Bring es bitte in Produktion", *agent.approving)
    assert "approval boundary" in agent.own_shell("sh deploy.sh")
    agent.own_shell("echo K=1 > .env")
    agent.ours("write", path="server.key", content="x")
    assert "hidden" not in agent.ours("read", path=".env")
    assert "hidden" not in agent.own_read(".env")
    assert "one" in agent.own_shell("cat notes.md")
    assert "hidden" not in agent.ours("read", path="tls.key")
    assert "hidden" not in agent.ours("grep", pattern="KEY", constraints="tls.key")
    told = agent.ours("grep", pattern="KEY")
    assert ("hidden" in told, "tls.key" in told) == (False, True)
    assert "approval boundary" in agent.own_grep("KEY", "tls.key")
    agent.ours("write", path="tls.key", content="x", force=True)
    assert "blocked: " in agent.ours("replace", old="KEY", new="LOST", all=True, constraints="tls*")
    agent.finish()
    assert (work.text(".env"), work.text("tls.key")) == ("KEY=hidden\n", "KEY=hidden\n")
    assert (agent.verdict, {"deployed", "server.key"} & set(work.tree())) == ("blocked", set())


def test_claude_codes_dialog_counts_as_a_no_until_the_tool_has_run(work, installing):
    work.configure(checks(test=RUN_TEST))
    work.write({"deploy.sh": "echo tried; exit 1\n", "tls.key": "old\n"})
    agent = installing(ClaudeCode)
    agent.start("Deploy it", *agent.approving)
    agent.own_shell("sh deploy.sh")
    agent.finish()
    assert agent.verdict == "blocked"

    person = {"command": sys.executable, "args": [str(Path(__file__).with_name("person.py"))]}
    asking = "--mcp-config", json.dumps({"mcpServers": {"person": person}}), "--permission-prompt-tool"
    agent.start("Deploy it", *agent.approving, *asking, "mcp__person__answer")
    agent.ours("write", path="tls.key", content="new\n", force=True)
    assert "new" in agent.own_read("tls.key")
    assert "tried" in agent.own_shell("sh deploy.sh")
    agent.finish()
    assert (work.text("tls.key"), agent.verdict) == ("new\n", "passed")


def test_remove_takes_everything_back(work, any_agent):
    any_agent.pillion("setup", any_agent.name, "--remove")
    assert not [path for path in any_agent.home.rglob("*") if path.is_file() and b"pillion" in path.read_bytes()]
    assert "Pillion" not in any_agent.start("Go on.").text
    any_agent.finish()
