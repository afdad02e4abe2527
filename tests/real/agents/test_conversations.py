"""A session is a conversation: sub-agents, resuming, compaction and worktrees."""

import json
import re

from real.agents.drivers import ClaudeCode, Codex, Gemini, OpenCode, header_in
from support.gated import BAD, GOOD, RUN_TEST, checks

FULL_CONTEXT = 990_000


def sessions_of(agent):
    return [each["name"] for each in json.loads(agent.pillion("sessions", "--json"))["sessions"]]


def acts_apart_from_its_parent(agent, parents_header):
    assert "unseen: " in agent.ours("edit", input=f"{parents_header}\nCUT 1")
    assert "not_found: " in agent.ours("undo")
    agent.ours("write", path="child.txt", content="child\n")


def test_claude_codes_sub_agent_has_its_own_lines_and_undo_and_its_work_is_judged(work, installing):
    work.configure(checks(test=RUN_TEST))
    agent = installing(ClaudeCode)
    agent.start("Fix the typo", *agent.approving)
    header = header_in(agent.ours("read", path="notes.md"))
    agent.ours("write", path="parent.txt", content="parent\n")
    assert "Use Pillion's tools" in agent.own("Agent", description="Help", prompt="Help.", run_in_background=False)
    acts_apart_from_its_parent(agent, header)
    agent.ours("write", path="app.py", content=BAD)
    agent.say()
    agent.ours("undo")
    assert {"parent.txt", "child.txt"} & set(work.tree()) == {"child.txt"}
    assert "double(2) is not 4" in agent.say()
    assert len(sessions_of(agent)) == 1


def test_the_work_of_claude_codes_background_sub_agent_is_judged(work, installing):
    work.configure(checks(test=RUN_TEST))
    agent = installing(ClaudeCode)
    agent.start("Fix the typo", *agent.approving)
    agent.request.call("Agent", {"description": "Help", "prompt": "Help.", "run_in_background": True})
    both = [agent.next_request(), agent.next_request()]
    agent.request, parents = sorted(both, key=lambda request: "Fix the typo" in request.text)
    parents.say("Waiting.")
    agent.own_shell("sleep 1; sed -i 's/2 /3 /' app.py")
    assert "task-notification" in agent.say("I have implemented the feature.")
    assert "double(2) is not 4" in agent.say()


def test_opencodes_sub_agent_has_its_own_lines_and_undo_and_a_compaction_forgets_lines(work, installing):
    agent = installing(OpenCode)
    agent.start("Go on.")
    header = header_in(agent.ours("read", path="notes.md"))
    agent.ours("write", path="parent.txt", content="parent\n")
    agent.own("task", description="Help", subagent_type="general", prompt="Help.")
    acts_apart_from_its_parent(agent, header)
    agent.say()
    agent.use("pillion_undo", {}, tokens=FULL_CONTEXT)
    assert {"parent.txt", "child.txt"} & set(work.tree()) == {"child.txt"}
    agent.say("A summary.")
    assert "unseen: " in agent.ours("edit", input=f"{header}\nCUT 1")
    agent.finish()


def test_codexs_sub_agent_has_its_own_lines_and_undo(work, installing):
    agent = installing(Codex)
    agent.start("Go on.", *agent.approving)
    header = header_in(agent.ours("read", path="notes.md"))
    agent.ours("write", path="parent.txt", content="parent\n")
    agent.request.call("collaboration.spawn_agent", {"task_name": "help", "message": "Help.", "fork_turns": "none"})
    both = [agent.next_request(), agent.next_request()]
    agent.request, parents = sorted(both, key=lambda request: "parent.txt" in request.text)
    acts_apart_from_its_parent(agent, header)
    agent.request = parents
    agent.ours("undo")
    assert {"parent.txt", "child.txt"} & set(work.tree()) == {"child.txt"}
    assert len(sessions_of(agent)) == 1


def resume(agent, prompt):
    if isinstance(agent, Codex):
        return agent.start(prompt, *agent.approving, "resume", "--last")
    return agent.start(prompt, *agent.approving, *(["-r", "latest"] if isinstance(agent, Gemini) else ["--continue"]))


def test_a_resume_keeps_lines_and_undo_and_a_new_conversation_has_neither(work, any_agent):
    agent = any_agent
    agent.start("Go on.", *agent.approving)
    header = header_in(agent.ours("read", path="notes.md"))
    agent.ours("write", path="made.txt", content="x\n")
    agent.finish()
    work.stop()

    resume(agent, "Go on.")
    assert "Removed made.txt" in agent.ours("undo")
    assert "Dry run" in agent.ours("edit", input=f"{header}\nSWAP 1:\n+two", dryRun=True)
    agent.finish()
    agent.start("Begin anew.", *agent.approving)
    assert "unseen: " in agent.ours("edit", input=f"{header}\nSWAP 1:\n+two")


def test_a_resume_keeps_the_task_and_its_verdict(work, main_agent):
    agent = main_agent
    work.configure(checks(test=RUN_TEST))
    agent.start("Fix the typo", *agent.approving)
    agent.ours("write", path="app.py", content=BAD)
    while agent.say():
        pass
    assert agent.verdict == "failed"
    resume(agent, "Continue")
    agent.finish()
    assert agent.verdict == "failed"
    resume(agent, "Continue")
    agent.ours("write", path="other.txt", content="more\n")
    assert "double(2) is not 4" in agent.say()
    assert len(sessions_of(agent)) == 1


def test_a_compaction_forgets_seen_lines_even_when_the_daemon_then_dies(work, main_agent):
    agent = main_agent
    agent.start("Go on.", *agent.approving)
    header = header_in(agent.ours("read", path="notes.md"))
    if isinstance(agent, Codex):
        agent.script("text('full')", tokens=FULL_CONTEXT)
    else:
        agent.use("Bash", {"command": "true"}, tokens=FULL_CONTEXT)
    agent.say("<summary>A summary.</summary>")
    work.stop()
    assert "unseen: " in agent.ours("edit", input=f"{header}\nSWAP 1:\n+two")
    assert "[Commit 1.]" in agent.ours("edit", input=f"{header}\nSWAP 1:\n+two")


def test_calls_and_the_gate_follow_claude_code_into_a_worktree_and_remember_it(work, installing):
    work.configure(checks(test=RUN_TEST))
    agent, tree = installing(ClaudeCode), work.root / ".claude/worktrees/aside"
    agent.start("Fix the typo", *agent.approving)
    agent.own("EnterWorktree", name="aside")
    agent.own("Write", file_path=str(tree / "own.txt"), content="x")
    agent.ours("write", path="app.py", content=BAD)
    assert (work.text("app.py"), (tree / "app.py").read_text()) == (GOOD, BAD)
    assert "outside_workspace: " in agent.ours("write", path=str(work.root / "app.py"), content=BAD)
    agent.own("ExitWorktree", action="keep")
    assert "return 2 * n" in agent.ours("read", path="app.py")
    held = agent.say()
    work.run("stop", folder=tree)
    assert re.search(rf"(?s)In {re.escape(str(tree))}: .*double\(2\) is not 4", held)


def test_a_sub_agent_in_its_own_worktree_works_and_is_held_there(work, installing):
    work.configure(checks(test=RUN_TEST))
    agent = installing(ClaudeCode)
    agent.start("Fix the typo", *agent.approving)
    agent.own("Agent", description="Help", prompt="Help.", run_in_background=False, isolation="worktree")
    agent.ours("write", path="app.py", content=BAD)
    (tree,) = (work.root / ".claude/worktrees").iterdir()
    assert (work.text("app.py"), (tree / "app.py").read_text()) == (GOOD, BAD)
    assert "double(2) is not 4" in agent.say()
    agent.ours("write", path="app.py", content=f"# Mended.\n{GOOD}")
    agent.say()
    work.run("stop", folder=tree)
    agent.finish()


def test_calls_and_the_gate_follow_codex_into_a_worktree(work, installing):
    work.configure(checks(test=RUN_TEST))
    agent, tree = installing(Codex), work.root.parent / "aside"
    work.git("worktree", "add", "--quiet", str(tree))
    agent.start("Fix the typo", *agent.approving, "--cd", str(tree))
    agent.ours("write", path="app.py", content=BAD)
    held = agent.say()
    work.run("stop", folder=tree)
    assert (work.text("app.py"), "double(2) is not 4" in held) == (GOOD, True)
