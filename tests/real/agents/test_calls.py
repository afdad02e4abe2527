"""Habits of real models, long calls, and a list of tools that changes."""

import sys

import pytest

from real.agents.drivers import ClaudeCode, Codex, Gemini, OpenCode
from support.gated import checks


def test_habitual_names_and_stringified_values_are_understood(work, main_agent):
    agent = main_agent
    agent.start("Go on.", *agent.approving)
    assert "2:    return 2 * n" in agent.ours("read", file_path=str(work.root / "app.py"), offset="2", symbol="")
    found = agent.ours("multi_grep", patterns='["double", "one"]', word="true", path=str(work.root), glob="*.md")
    assert "1:one" in found and "app.py" not in found
    agent.ours("edit", file_path="notes.md", old_string="one", new_string="two", replace_all="true")
    assert work.text("notes.md") == "two\n"
    assert "'colour'" in agent.ours("read", path="notes.md", colour="red")


def test_geminis_own_param_is_passed_over(installing):
    agent = installing(Gemini)
    agent.start("Go on.")
    assert "1:one" in agent.ours("read", path="notes.md", wait_for_previous=True)


@pytest.mark.parametrize("kind", [ClaudeCode, OpenCode, Gemini], ids=lambda kind: kind.name)
def test_tools_that_gates_need_arrive_when_they_are_switched_on_and_a_slow_one_ends(work, installing, kind):
    agent = installing(kind)
    assert "structural_gate" not in agent.start("Go on.", *agent.approving).text
    work.configure(checks(test=[sys.executable, "-c", "import time; time.sleep(5)"]))
    agent.wait_to_hear("structural_gate")
    assert "passed" in agent.ours("check", name="test")


def test_codex_has_them_when_it_resumes_and_a_slow_one_ends(work, installing):
    agent = installing(Codex)
    agent.start("Go on.", *agent.approving)
    work.configure(checks(test=[sys.executable, "-c", "import time; time.sleep(5)"]))
    agent.finish()
    agent.start("What is this?", *agent.approving, "resume", "--last")
    assert "passed" in agent.ours("check", name="test")


def test_hooks_fail_open_with_one_notice(work, installing):
    agent = installing(ClaudeCode)
    work.stop()
    work.home.rename(work.home.with_name("moved"))
    work.home.write_text("in the way")
    agent.start("Go on.", *agent.approving, "--output-format", "stream-json", "--verbose")
    agent.own_read("notes.md")
    agent.own_edit("notes.md", "one", "two")
    assert "server_failed: " in agent.ours("read", path="notes.md")
    agent.finish()
    work.home.unlink()
    assert (work.text("notes.md"), agent.output.count("Pillion's hooks cannot")) == ("two\n", 1)


def test_codex_starts_though_pillion_cannot(work, installing):
    agent = installing(Codex)
    work.stop()
    work.home.rename(work.home.with_name("moved"))
    work.home.write_text("in the way")
    agent.start("Go on.", *agent.approving)
    assert "server_failed: " in agent.ours("read", path="notes.md")
    agent.finish()
    work.home.unlink()
