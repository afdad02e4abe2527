"""Dogfood, with real Pi in a real terminal."""

import pytest

from real.pi.driver import PiHome
from support.client import wait_until
from support.gated import BAD, GOOD, Gated


@pytest.fixture
def repo(tmp_path, model, installed_pi):
    repo = Gated(tmp_path)
    repo.pi = PiHome(tmp_path, repo, model, installed_pi)
    yield repo
    repo.pi.close()
    repo.close()


def test_prompts_become_cases_and_their_markers_reach_no_file(repo, model, open_terminal):
    pi, watcher = open_terminal(repo.pi, CHOCO_PI_IMPROVEMENT_MODE="auto"), repo.client()

    def write(text):
        pi.use("write", path="app.py", content=text, force=True)

    def finish(cases):
        pi.request.say("Done.")
        wait_until(lambda: sum(watcher.call("dogfood")["counts"].values()) == cases)

    pi.prompt("Fix the typo MARKER-1")
    write(f"{GOOD}# 1\n")
    pi.use("reload_runtime")
    finish(1)

    pi.prompt("Fix the typo MARKER-2")
    write(BAD)
    pi.request.say("All tests pass.")
    pi.results([])
    write(f"{GOOD}# 2\n")
    finish(2)

    pi.prompt("Fix the typo MARKER-3")
    pi.enter("No, use a comment MARKER-4")
    pi.screen("Steering: No, use")
    write(f"{GOOD}# 3\n")
    finish(3)

    pi.prompt("What is MARKER-5?")
    pi.paste("And what is MARKER-6?")
    pi.press("M-Enter")
    pi.screen("Follow-up: And what")
    pi.request.say("A marker.")
    pi.results([])
    finish(5)

    asked = len(model.requests)
    for words, shown in {
        "": "5 cases in the last 12 weeks: 20% clean, 40% assisted, 0% miss, 40% review.",
        "queue": "2 cases for review.",
        "weekly": "Week of",
        "explain 2": "the check `test` failed",
        "report": "Week of",
        "explain 9": "There is no case 9.",
        "wekly": "Usage: /dogfood",
    }.items():
        pi.enter(f"/dogfood {words}".strip())
        pi.screen(shown)
    # No reply has taken the place of the one before it.
    assert (pi.text().count("Week of"), "2 cases for review." in pi.text()) == (2, True)
    assert len(model.requests) == asked
    repo.stop()
    files = [path for path in repo.home.rglob("*") if path.is_file()]
    assert "dogfood-salt" in [path.name for path in files]
    assert [path for path in files if b"MARKER" in path.read_bytes()] == []
