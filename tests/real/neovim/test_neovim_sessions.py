from support.client import wait_until
from support.gated import checks


def test_the_verdict_the_todos_and_a_quest_are_shown(project, start_neovim):
    project.write({"a.txt": "a\n"})
    project.git("add", "a.txt")
    project.git("commit", "--quiet", "--message", "Start")
    project.configure(checks(test=["true"]))
    neovim = start_neovim(project)
    neovim.open("a.txt")
    agent = project.client(session="walrus")

    def wait_status(text):
        wait_until(lambda: neovim.value("require('pillion').status()") == f"pillion: {text}")

    agent.call("todo", action="add", text="Feed the\n%s seals")
    agent.call("structuralGate")
    gone = project.client(session="gone")
    gone.call("todo", action="add", text="Later")
    gone.call("agentOrchestrator", action="start", items=[{"id": "a", "files": ["a.txt"]}])
    gone.close()
    wait_until(lambda: sum(each["live"] for each in agent.call("sessions")["sessions"]) == 1)
    wait_status("failed · 0/1 todo")
    neovim.keys(":Pillion sessions<CR>")
    wait_until(lambda: neovim.picker()[2]["lines"][-1] == "[ ] 1. Feed the %s seals")
    assert [row.split()[0] for row in neovim.listed()] == ["live", "lanes", "ended"]
    assert " ".join(neovim.listed()[0].split()) == "live Feed the %s seals failed · 0/1 todo walrus"
    neovim.keys("<CR>")
    assert neovim.wait_notice("Feed the %s seals\n").endswith("\n[ ] 1. Feed the %s seals")

    agent.call("write", path="b.txt", content="b\n")
    wait_status("failed (outdated) · 0/1 todo")
    agent.call("todo", action="set_status", id=1, status="done")
    agent.call("structuralGate")
    wait_status("passed · 1/1 todo")
    neovim.keys("ix<Esc>:write<CR>")
    wait_status("passed (outdated) · 1/1 todo")

    agent.call("quests", action="start")
    agent.call("find", query="a")
    neovim.wait_notice("Quest complete: Find a file")
