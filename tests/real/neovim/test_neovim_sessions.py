from support.client import wait_until
from support.gated import checks


def test_the_verdict_the_todos_and_a_quest_are_shown(project, start_neovim):
    project.write({"a.txt": "a\n"})
    project.configure(checks(test=["true"]))
    neovim = start_neovim(project)
    neovim.open("a.txt")
    agent = project.client(session="walrus")

    def wait_status(text):
        wait_until(lambda: neovim.value("require('pillion').status()") == f"pillion: {text}")

    agent.call("todo", action="add", text="Feed the\n%s seals")
    agent.call("structuralGate")
    wait_status("failed · 0/1 todos")
    neovim.keys(":Pillion sessions<CR>")
    wait_until(lambda: neovim.picker()[2]["lines"][-1] == "[ ] 1. Feed the %s seals")
    assert neovim.listed()[0].split()[:2] == ["walrus", "failed"]
    neovim.keys("<CR>")
    assert neovim.wait_notice("walrus\n").endswith("\n[ ] 1. Feed the %s seals")

    agent.call("todo", action="set_status", id=1, status="done")
    agent.call("structuralGate")
    wait_status("passed · 1/1 todos")
    neovim.keys("ix<Esc>:write<CR>")
    wait_status("pass revoked · 1/1 todos")

    agent.call("quests", action="start")
    agent.call("find", query="a")
    neovim.wait_notice("Quest complete: Find a file")
