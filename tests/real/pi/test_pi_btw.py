"""Side threads. The test answers for the child, whose model is `side`."""

import subprocess

import pytest

from real.pi.scripted_model import DOLLARS_PER_ANSWER, ScriptedModel
from support.client import TIMEOUT_SECONDS, wait_until


@pytest.fixture
def model():
    model = ScriptedModel(text_only=("main", "side"))
    yield model
    model.close()


@pytest.fixture
def home(own_home):
    own_home.env["RLM_CHILD_MODEL"] = "mock/side"
    return own_home


def heard(request):
    return request.text("user", "assistant", "tool")


def answered(pi, line, answer):
    """All that the child was told."""
    pi.slash(line)
    request = pi.model.next_request("side")
    request.say(answer)
    wait_until(lambda: answer in pi.notices)
    return heard(request)


def test_a_side_question_is_answered_while_the_agent_works(terminal, model, project):
    project.write({"a.txt": "one\n"})
    terminal.prompt("The password is swordfish")
    terminal.enter("/btw What is in a.txt?")
    terminal.enter("/btw And why?")
    side = model.next_request("side")
    assert "swordfish" in heard(side)
    assert not {"edit", "write", "replace", "bash", "reload_runtime"} & side.tools.keys()
    terminal.screen("/btw:clear cancels btw And why?")
    side.call(("read", {"path": "a.txt"}))
    side = model.next_request("side")
    assert "1:one" in side.last_text
    side.say("It has **one** line:\n\n* `one` \x1b[2J")
    terminal.screen("btw What is in a.txt? It has one line: - one \\x1B[2J")

    side = model.next_request("side")
    assert "It has **one** line" in side.last_text
    side.say("For the test.")
    terminal.screen("btw And why? For the test.", without="cancels")
    terminal.use("bash", command="true")
    assert "a.txt" not in heard(terminal.request)
    terminal.request.say("Main is done.")
    terminal.screen("Main is done.", without="Working")

    terminal.enter("/reload-runtime")
    terminal.screen("Reloaded")
    terminal.enter("/btw")
    wait_until(lambda: terminal.text().count("For the test.") == 2)
    terminal.enter("/btw:inject Act on it.")
    handed = model.next_request().last_text
    assert all(part in handed for part in ("> Question: What is in a.txt?", "> Answer: For the test.", "\nAct on it."))
    assert "`one` \\x1B[2J" in handed

    terminal.enter("/btw:new Why not?")
    model.next_request("side")
    terminal.enter("/btw:clear")
    terminal.screen("btw Why not? Cancelled.", without="cancels")


def test_each_question_sees_what_it_should(home):
    # With no session file the conversation is forked all the same.
    pi = home.start("--no-session")
    pi.prompt("swordfish")
    pi.finish()

    def seen(line, answer):
        told = answered(pi, line, answer)
        return [word for word in ("swordfish", "apple", "berry", "cherry", "damson") if word in told]

    assert seen("btw first", "apple") == ["swordfish"]
    assert seen("btw:tangent second", "berry") == []
    assert seen("btw:tangent third", "cherry") == ["berry"]
    assert seen("btw fourth", "damson") == ["swordfish", "apple", "berry", "cherry"]
    assert seen("btw:new fifth", "elder") == ["swordfish"]
    assert pi.command("get_session_stats")["cost"] == pytest.approx(6 * DOLLARS_PER_ANSWER)
    assert "1 question" in pi.reply_to("btw:clear")
    assert all("is empty" in pi.reply_to(line) for line in ("btw", "btw:inject", "btw:summarize", "btw:clear"))


def test_a_summary_waits_for_the_agent_and_a_failure_keeps_the_thread(home, model):
    pi = home.start()
    answered(pi, "btw Which fruit?", "apple")
    pi.slash("btw:summarize")
    model.next_request("side").fail("out of ink")
    wait_until(lambda: "out of ink" in pi.notices[-1])

    pi.prompt("Work")
    pi.slash("btw:summarize Use it.")
    side = model.next_request("side")
    assert "apple" in side.last_text
    side.say("We chose a fruit.")
    wait_until(lambda: pi.command("get_state")["pendingMessageCount"])
    handed = pi.try_to_finish()
    assert ("> We chose a fruit.\n\nUse it." in handed, "apple" in handed) == (True, False)
    assert "is empty" in pi.reply_to("btw")


@pytest.mark.parametrize("line", ["btw:clear", "reload-runtime"])
def test_an_open_question_ends_with_its_child(home, model, project, line):
    pi = home.start()
    pi.slash("btw Slow?")
    pi.slash("btw Slower?")
    model.next_request("side")
    # Pi still takes prompts.
    pi.prompt("Hello")
    pi.finish()
    pi.slash(line)
    client = project.client()
    wait_until(lambda: [job["state"] for job in client.call("jobs")["jobs"]] == ["cancelled"])
    assert [notice.startswith("Cancelled") for notice in pi.notices[:2]] == [True, True]
    assert pi.widget("pillion-btw") == ""


def test_with_no_interface_pi_waits_for_the_answer(home, model, project):
    model.responders["side"] = lambda request: request.say("An aside.")
    command = ["pi", "--model", "mock/main", "--print", "/btw Well?"]
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": TIMEOUT_SECONDS}
    assert subprocess.run(command, cwd=project.root, env=home.env, check=True, **options).stderr == "An aside.\n"
