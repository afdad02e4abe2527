from playwright.sync_api import expect

from support.gated import checks


def test_the_verdict_the_todos_and_a_quest_are_shown(window, repository, folder):
    repository.configure(checks(test=["true"]))
    agent = folder.client(session="walrus")
    item = window.page.locator('[id="pillion.pillion.verdict"]')
    try:
        agent.call("todo", action="add", text="Feed the seals")
        agent.call("structuralGate")
        expect(item).to_contain_text("Feed the seals: failed · 0/1 todo")
        item.click()
        expect(window.rows("Sessions").filter(has_text="1. Feed the seals")).to_be_visible()
        expect(window.rows("Sessions").filter(has_text="Unmet: todo 1 is pending")).to_be_visible()
        expect(window.rows("Sessions").first).to_have_text("Live")
        agent.call("write", path="first.txt", content="x\n")
        expect(window.rows("Sessions").filter(has_text="Outdated verdict: failed")).to_be_visible()

        agent.call("todo", action="set_status", id=1, status="done")
        agent.call("structuralGate")
        expect(item).to_contain_text("passed · 1/1 todo")
        agent.call("write", path="later.txt", content="x\n")
        expect(item).to_contain_text("passed (outdated)")

        agent.call("quests", action="start")
        agent.call("find", query="later")
        expect(window.notifications.filter(has_text="Quest complete: Find a file")).to_be_visible()
        agent.call("event", name="session_end")
        expect(window.rows("Sessions").filter(has_text="Ended")).to_be_visible()
    finally:
        agent.call("quests", action="stop")
        repository.configure("")
