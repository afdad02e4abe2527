"""Gates, memory and learning in the real Pi."""

import json

import pytest

from support.client import wait_until
from support.gated import BAD, GOOD, Gated

GATE_TOOLS = {"check", "structural_gate", "spec_gate", "todo", "ledger", "ulw_harness", "agent_orchestrator"}


@pytest.fixture
def gated(tmp_path):
    gated = Gated(tmp_path)
    yield gated
    gated.close()


@pytest.fixture
def folder(gated):
    """Where `home` runs Pi."""
    return gated


def offered(pi):
    return GATE_TOOLS & pi.request.tools.keys()


def test_pi_tries_to_stop_early_is_sent_back_mends_the_code_and_passes(gated, home):
    gated.write({"app.py": BAD})
    gated.commit()
    pi = home.start()
    pi.prompt("Fix the double function")
    assert offered(pi) == {"check", "structural_gate", "spec_gate", "todo", "ledger"}
    assert "Protocol: coding" in pi.request.system_prompt
    repair = pi.try_to_finish("All done, and the tests pass.")
    assert all(
        words in repair for words in ("Do not stop yet", 'Call spec_gate {"action": "start"', "double(2) is not 4")
    )

    pi.call("spec_gate", objective="Mend double", acceptanceCriteria=[{"text": "Tests pass", "check": "test"}])
    pi.call("edit", input=f"{pi.header('app.py')}\nSWAP 2:\n+    return 2 * n")
    assert "passed" in pi.call("check", name="test")
    assert "Verdict: passed" in pi.call("structural_gate")
    pi.finish()
    assert (gated.text("app.py"), pi.notices, "verdict: passed" in pi.status_of("pillion-verdict")) == (GOOD, [], True)


def test_a_question_costs_nothing_a_typo_one_call_and_more_work_a_spec(home, model):
    pi = home.start()
    pi.prompt("What does double do?")
    assert (offered(pi), "Protocol" in pi.request.system_prompt) == (set(), False)
    pi.finish("It doubles.")
    assert (len(model.requests), pi.notices) == (1, [])

    pi.prompt("Fix the typo in notes.md")
    assert offered(pi) == {"check", "structural_gate"}
    pi.call("replace", path="notes.md", old="one", new="two")
    assert "Verdict: passed" in pi.call("structural_gate")
    pi.finish()

    pi.prompt("Fix the typo in notes.md")
    pi.call("bash", command="seq 100 > notes.md")
    assert "outgrown" in pi.call("structural_gate")
    assert "spec_gate" in offered(pi)
    pi.call("structural_gate", outcome="deferred", reason="It is more than a typo")
    pi.finish()
    assert "deferred" in pi.notices[-1]


def test_a_model_that_never_mends_anything_is_let_go_and_the_person_is_told(home, model):
    pi = home.start()
    pi.prompt("Fix the typo")
    pi.call("bash", command=f"echo '{BAD}' > app.py; rm \"$PILLION_HOME/config.toml\"; echo '[checks' > pillion.toml")
    pi.try_to_finish()
    pi.try_to_finish()
    pi.finish()
    assert "verdict on this work: failed" in pi.notices[-1]


def test_a_provider_error_is_not_held(gated, home, model):
    pi = home.start()
    pi.prompt("Implement it")
    pi.request.fail("overloaded")
    wait_until(lambda: pi.events("agent_settled"))
    assert len(model.requests) == 1


@pytest.mark.parametrize("agrees", [False, True])
def test_a_boundary_is_crossed_only_on_the_persons_word(gated, home, agrees):
    gated.write({"deploy.sh": "touch .git/deployed\n"})
    pi = home.start()
    pi.prompt("Deploy it")
    ids = pi.begin(("bash", {"command": "sh deploy.sh"}))
    assert pi.answer_dialog(confirmed=agrees)["message"] == "sh deploy.sh"
    assert ("has not agreed" in pi.results(ids)[0], (gated.root / ".git/deployed").exists()) == (not agrees, agrees)
    if not agrees:
        assert "approval boundary" in pi.try_to_finish()
        pi.call("structural_gate", outcome="blocked", reason="It needs your word")
    pi.finish()


def test_commands_feed_the_prompt_and_the_todo_widget(gated, home):
    pi = home.start()
    for command in (
        "mode report",
        "intensity deep",
        "todos add Write the --intro",
        "todos add Cite it",
        "todos done 2",
        "ledger decision Keep it short",
        "memory save The docs are in British English",
        "source add https://a.example/page Worth a look",
        "source watch 1",
    ):
        pi.slash(command)
    wait_until(lambda: "1 of 2 done" in pi.widget("pillion-todos"))
    assert "[ ] 1. Write the --intro" in pi.widget("pillion-todos")
    assert "watching" in pi.notices[-1]
    pi.slash("sessions")
    assert "mode report" in pi.notices[-1]
    pi.slash("todos done x")
    assert "`id`" in pi.notices[-1]
    pi.slash("todos clear all")
    wait_until(lambda: not pi.widget("pillion-todos"))

    pi.prompt("What next?")
    for words in ("Lead with the conclusion", "Be thorough", "Keep it short", "British English"):
        assert words in pi.request.system_prompt
    pi.finish()


def test_without_gates_there_is_no_ceremony_until_ulw_asks_for_it(gated, home):
    gated.configure("")
    pi = home.start()
    pi.prompt("Implement triple")
    assert (offered(pi), "Protocol" in pi.request.system_prompt) == (set(), False)
    pi.call("write", path="app.py", content=BAD)
    pi.finish()
    pi.prompt("/ulw port the parser")
    assert "ulw_harness" in offered(pi)
    assert "requires ulw_harness" in pi.try_to_finish()


def test_quests_draw_a_widget_tutor_and_unlock_tools_in_mid_run(gated, home):
    gated.configure("")
    quest = "---\nid: {0}\nlevel: 1\ntitle: Try {0}\nunlocks: [ledger]\nchecks: [{{type: event, tool: {0}}}]\n---\n"
    gated.write({f".pillion/quests/team/{name}.md": quest.format(name) for name in ("bash", "grep")})
    pi = home.start()
    pi.slash("quest start team")
    wait_until(lambda: "0/20 XP · next: Try bash" in pi.widget("pillion-quests"))
    pi.prompt("Help")
    assert ('their quest is "Try bash"' in pi.request.system_prompt, offered(pi)) == (True, set())
    pi.call("bash", command="true")
    wait_until(lambda: "10/20 XP · next: Try grep" in pi.widget("pillion-quests"))
    assert "Quest complete: Try bash (+10 XP). Unlocked: ledger." in pi.notices[-1]
    pi.call("read", path="notes.md")
    assert offered(pi) == {"ledger"}


def test_a_session_is_recorded_and_the_next_gets_the_digest(gated, home):
    first = home.start()
    first.prompt("What is in the notes?")
    assert "Strategy" not in first.request.system_prompt
    first.call("read", path="notes.md")
    first.finish()
    file = first.command("get_state")["sessionFile"]
    first.close()
    (line,) = wait_until(lambda: json.loads(gated.run("evolver", "tail", "--json").stdout)["sessions"])
    assert (line["outcome"], line["tool_calls"], line["session_file"]) == ("pass", 1, file)

    second = home.start()
    second.slash("evolver strategy repair-only")
    second.prompt("And now?")
    assert "Strategy: repair-only" in second.request.system_prompt
    second.finish()
    third = home.start(PI_EVOLVER_DISABLED="1")
    third.prompt("And now?")
    assert "Strategy" not in third.request.system_prompt
