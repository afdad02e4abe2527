"""Gates, memory and learning in the real Pi."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.client import wait_until
from support.gated import BAD, GOOD, RUN_TEST, Gated, checks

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


def test_a_question_costs_nothing_a_typo_one_call_and_more_work_a_spec(home, model):
    pi = home.start()
    pi.prompt("What does double do?")
    assert (offered(pi), "Protocol" in pi.request.system_prompt) == ({"todo"}, False)
    pi.finish("It doubles.")
    assert (len(model.requests), pi.notices) == (1, [])

    pi.prompt("Fix the typo in notes.md")
    assert offered(pi) == {"check", "structural_gate", "todo"}
    pi.call("replace", path="notes.md", old="one", new="two")
    assert "Verdict: passed" in pi.call("structural_gate")
    pi.finish()

    pi.prompt("Fix the typo in notes.md")
    pi.call("bash", command="seq 100 > notes.md")
    assert "requires spec_gate" in pi.call("structural_gate")
    assert "spec_gate" in offered(pi)
    pi.call("structural_gate", outcome="deferred", reason="It is more than a typo")
    pi.finish()
    wait_until(lambda: "deferred (It is more than a typo)" in "".join(pi.notices))


def test_a_model_that_never_mends_anything_is_let_go_and_the_person_is_told(home, model):
    pi = home.start()
    pi.prompt("Fix the typo")
    pi.call("bash", command=f"echo '{BAD}' > app.py; rm \"$PILLION_HOME/config.toml\"; echo '[checks' > pillion.toml")
    pi.try_to_finish()
    pi.try_to_finish()
    pi.finish()
    wait_until(lambda: "verdict on this work: failed" in "".join(pi.notices))


def test_a_provider_error_is_not_held(gated, home, model):
    pi = home.start()
    pi.prompt("Implement it")
    pi.request.fail("overloaded")
    wait_until(lambda: pi.events("agent_settled"))
    assert len(model.requests) == 1


def test_secret_files_and_commands_wait_for_the_persons_word_in_any_language(gated, home):
    gated.write({"deploy.sh": "echo once >> .git/deployed\n"})
    pi = home.start()
    pi.prompt("Richte bitte die Umgebung ein")
    for call in (("write", {"path": ".env", "content": "K=1"}), ("bash", {"command": "echo K=1 > .env"})):
        ids = pi.begin(call)
        dialog = pi.choose("No")
        assert (dialog["options"][0], ".env" in dialog["title"], "declined" in pi.results(ids)[0]) == ("No", True, True)
    assert not (gated.root / ".env").exists()
    pi.call("write", path=".env.example", content="K=")
    ids = pi.begin(("write", {"path": ".env", "content": "K=1"}))
    pi.choose("Yes")
    pi.results(ids)
    ids = pi.begin(("bash", {"command": "sh deploy.sh"}))
    pi.choose("others of its kind")
    pi.results(ids)
    pi.call("bash", command="sh deploy.sh")
    ids = pi.begin(("bash", {"command": "sh deploy.sh; echo K=2 > .env"}))
    assert "secrets" in pi.choose("No")["title"]
    pi.results(ids)
    pi.call("write", path=".env.example", content="K=\n", force=True)
    assert (gated.text(".env"), gated.text(".git/deployed")) == ("K=1", "once\nonce\n")
    pi.finish()
    wait_until(lambda: "passed" in pi.status_of("pillion-verdict"))


def test_a_fact_can_be_saved_and_a_missed_protocol_taken_up(home):
    pi = home.start()
    pi.prompt("Remember that we always use tabs")
    pi.call("memory", action="save", text="We use tabs")
    pi.call("todo", action="add", text="Write the changelog")
    assert "agent_orchestrator" not in offered(pi)
    pi.call("protocol", kind="parallel-work")
    assert "agent_orchestrator" in offered(pi)
    pi.finish()
    assert pi.notices == []


def test_a_steering_message_is_routed(home, model):
    pi = home.start()
    pi.prompt("What does double do?")
    pi.command("prompt", message="새 브랜치에서 고쳐 줘", streamingBehavior="steer")
    pi.call("read", path="app.py")
    assert ("branch_switch_guard" in pi.request.tools, "Protocol: single-branch" in pi.request.text("user")) == (
        True,
        True,
    )
    pi.finish()
    assert len(model.requests) == 2


@pytest.mark.parametrize(("answer", "verdict"), [("Yes", "passed"), ("No", "unverified")])
def test_trust_in_the_checks_is_asked_for_before_the_work(gated, home, model, answer, verdict):
    gated.configure("")
    gated.write({"pillion.toml": checks(test=RUN_TEST)})
    pi = home.start()
    pi.prompt("What does double do?")
    pi.finish()
    with ThreadPoolExecutor() as pool:
        prompting = pool.submit(pi.prompt, "Fix the typo")
        assert "check_app.py" in pi.choose(answer)["title"]
        prompting.result()
    pi.call("replace", path="notes.md", old="one", new="two")
    pi.finish()
    wait_until(lambda: verdict in pi.status_of("pillion-verdict"))


def test_an_answer_is_sent_back_once_and_only_in_a_chosen_mode(gated, home, model):
    gated.configure('[agent]\nlanguage = "ko"\n')
    pi = home.start()
    pi.prompt("Write a report on caches")
    assert "`ko`" in pi.request.system_prompt
    pi.finish("They are fast.")
    pi.reply_to("mode set report")
    pi.prompt("Write a report on caches")
    assert "Critical review" in pi.request.system_prompt
    assert "no section Summary" in pi.try_to_finish("They are fast.")
    assert "report_research_gate" in pi.request.tools
    pi.finish("They are very fast.")
    assert len(model.requests) == 3


def test_an_answer_is_held_to_its_prompt_across_a_reload(gated, home):
    gated.run("mode", "set", "report", "--scope", "project")
    pi = home.start()
    pi.prompt("Write a report on caches")
    pi.use("reload_runtime")
    assert "no section Summary" in pi.try_to_finish("They are fast.")


def test_without_a_screen_a_failed_rewrite_hides_no_answer(gated, home, model):
    gated.run("mode", "set", "report", "--scope", "project")
    model.responders["main"] = lambda each: each.fail("no") if model.requests[1:] else each.say("They are fast.")
    command = ["pi", "--model", "mock/main", "--print", "Write a report on caches"]
    done = subprocess.run(command, cwd=gated.root, env=home.env, input="", capture_output=True, text=True, timeout=120)
    assert ("They are fast." in done.stdout + done.stderr, len(model.requests)) == (True, 2)


def test_a_mistyped_command_gets_its_usage_and_is_no_error(gated, home, model):
    pi = home.start()
    slips = ["mode stauts", "mode set", "mode set nothing", "mode add Bad! x", "mode add review", "mode remove coding"]
    slips += ["intensity huge", "ulw stauts", "ulw start", "ledger add", "ledger add wish x", "todos done x"]
    slips += [
        *("ulw stop", "ulw --help", "btw help"),
        "memory forget x",
        "source watch",
        "quest stat",
        "evolver tail x",
        "evolver strategy wild",
        "sessions all",
    ]
    assert [each for each in slips if not pi.reply_to(each).startswith("Usage: ")] == []
    assert pi.reply_to("todos done 9") == "/todos: The session's list has no todo 9. It is empty."
    assert (model.requests, json.loads(gated.run("evolver", "status", "--json").stdout)["weeks"]) == ([], [])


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
    wait_until(lambda: pi.widget("pillion-todos") == "[ ] 1. Write the --intro")
    wait_until(lambda: "watching" in pi.notices[-1])
    assert "1 of 2 todos" in pi.reply_to("sessions")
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
    assert (offered(pi), "Protocol" in pi.request.system_prompt) == ({"todo"}, False)
    pi.call("write", path="app.py", content=BAD)
    pi.finish()
    pi.prompt("/ulw port the parser")
    assert "ulw_harness" in offered(pi)
    pi.finish()
    pi.slash("test-reload")
    pi.prompt("go on")
    pi.call("write", path="app.py", content=GOOD)
    assert "requires ulw_harness" in pi.try_to_finish()


def test_quests_draw_a_widget_tutor_and_unlock_tools_in_mid_run(gated, home):
    gated.configure("")
    quest = "---\nid: {0}\nlevel: 1\ntitle: Try {0}\nunlocks: [ledger]\nchecks: [{{type: event, tool: {0}}}]\n---\n"
    gated.write({f".pillion/quests/team/{name}.md": quest.format(name) for name in ("bash", "grep")})
    pi = home.start()
    pi.slash("quest start team")
    wait_until(lambda: "0/20 XP · next: Try bash" in pi.widget("pillion-quests"))
    pi.prompt("Help")
    assert ('their quest is "Try bash"' in pi.request.system_prompt, offered(pi)) == (True, {"todo"})
    pi.call("bash", command="true")
    wait_until(lambda: "10/20 XP · next: Try grep" in pi.widget("pillion-quests"))
    assert "Quest complete: Try bash (+10 XP). Unlocked: ledger." in pi.notices[-1]
    pi.call("read", path="notes.md")
    assert offered(pi) == {"ledger", "todo"}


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
    assert "no advice" in second.reply_to("evolver show-digest")
    second.slash("evolver strategy repair-only")
    second.prompt("And now?")
    assert "Strategy: repair-only" in second.request.system_prompt
    second.finish()
    third = home.start(PI_EVOLVER_DISABLED="1")
    third.prompt("And now?")
    assert "Strategy" not in third.request.system_prompt
