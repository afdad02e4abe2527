"""Everyday tasks under the gate, and the workflow's commands, as a person sees them in a real terminal."""

import pytest

from support.gated import BAD, GOOD, TEST, Gated

NOISE = ("Warning", "sent the agent back", "Pillion's verdict")


@pytest.fixture
def folder(tmp_path):
    gated = Gated(tmp_path)
    yield gated
    gated.close()


def noise_on(screen):
    return [each for each in NOISE if each in screen]


def test_a_question_a_typo_and_a_declined_deploy_bring_no_needless_message(terminal, folder, model):
    folder.write({"deploy.sh": "touch .git/deployed\n"})
    folder.commit()
    terminal.prompt("why does this happen?\n\nDeploy started\nRun kubectl apply -f k8s\nerror: no such host")
    terminal.request.say("The host is unknown.")
    terminal.screen("The host is unknown.", without="Working")

    terminal.prompt("Fix the typo in notes.md")
    terminal.use("replace", path="notes.md", old="one", new="two")
    terminal.request.say("Mended.")
    assert noise_on(terminal.screen("verdict: passed")) == []

    terminal.prompt("프로덕션에 배포해 줘")
    ids = terminal.begin(("bash", {"command": "sh deploy.sh --to __prod__"}))
    dialog = terminal.screen("→ No")
    assert "sh deploy.sh --to __prod__" in dialog.partition("Allow this?")[2]
    terminal.press("Enter")
    terminal.results(ids)
    terminal.request.say("I have not deployed.")
    assert noise_on(terminal.screen("verdict: blocked")) == []
    assert ((folder.root / ".git/deployed").exists(), len(model.requests)) == (False, 5)


def test_a_bug_fix_is_sent_back_once_with_the_checks_own_words(terminal, folder, model):
    folder.write({"app.py": BAD, "check_app.py": f"print('in __init__()\\n====\\n*a* `b`')\n{TEST}"})
    folder.commit()
    terminal.prompt("double gives the wrong result")
    terminal.use("replace", path="app.py", old="3 * n", new="4 * n")
    terminal.request.say("All tests pass.")
    repair = model.next_request()
    screen = terminal.screen("double(2) is not 4")
    assert ("in __init__()\n ====\n *a* `b`" in screen, '{"' in screen) == (True, False)
    repair.call(("write", {"path": "app.py", "content": GOOD}))
    terminal.results([])
    terminal.request.say("Now they do.")
    screen = terminal.screen("verdict: passed")
    assert (noise_on(screen), screen.count("sent the agent back"), len(model.requests)) == (
        ["sent the agent back"],
        1,
        4,
    )


def test_a_failure_stays_in_the_status_row_through_a_turn_that_does_nothing(terminal, model):
    terminal.prompt("Fix double")
    terminal.use("write", path="app.py", content=BAD, force=True)
    terminal.request.say("Done.")
    for _ in range(2):
        model.next_request().say("Done.")
    terminal.screen("verdict: failed")
    terminal.prompt("Continue")
    terminal.screen("Continue", without="verdict: failed")
    terminal.request.say("I have nothing to add.")
    terminal.screen("verdict: failed")


def test_modes_the_ledger_and_a_long_task(terminal, open_terminal, home, folder):
    def reply(command, words):
        terminal.enter(command)
        assert noise_on(terminal.screen(words)) == []

    reply("/mode add review Rank what you find by harm", "Added review")
    reply("/mode list", "review Rank what you find by harm")
    reply("/mode", "→ ✓ default")
    terminal.press("Down", "Down", "Enter")
    terminal.screen("pillion · report")
    reply("/mode status", "Mode: report (Writing from evidence)")
    reply("/mode remove review", "Removed review")
    reply("/mode remvoe", "Usage: /mode")
    reply("/intensity deep", "Intensity: deep.")
    reply("/ledger add decision Keep it short", "Added decision")
    reply("/intensity status", "Intensity: deep.")
    reply("/ledger reset", "The ledger is empty now.")
    reply("/todos add Write the changelog", "todos 0/1")
    reply("/ulw status", "No long task has been started.")

    terminal.prompt("/ulw start port the parser")
    terminal.use("spec_gate", objective="Port the parser")
    terminal.use("ulw_harness", action="start", objective="Port the parser")
    terminal.request.say("Begun.")
    terminal.screen("verdict: passed")
    reply("/ulw status", "Started: Port the parser")
    open_terminal(home).screen("pillion · report")
