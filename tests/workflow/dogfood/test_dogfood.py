"""Cases from a real daemon's log, and their weeks from made-up events."""

import sqlite3
import time

import pytest

from pillion.workflow.dogfood.cases import CASES, KEPT_SECONDS, MAX_CASES, PROMPTED
from pillion.workflow.dogfood.outcomes import case_of, weeks_of
from pillion.workspace.state.events import Event
from support.client import wait_until
from support.gated import BAD, GOOD

WEEK = 7 * 86400
FAILED, PASSED = ({"name": "test", "success": each} for each in (False, True))


def folded(*events):
    state = {}
    for number, (seconds, name, data) in enumerate(events, 1):
        CASES.step(state, Event(number, seconds, "s", name, data))
    return [case_of(each) for each in state["cases"].values()]


def prompt(seconds=0):
    return seconds, PROMPTED, {"hash": "h", "mode": "default"}


def holders(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        ([], "review"),
        ([("receipt", PASSED)], "clean"),
        ([("receipt", PASSED), ("commit", {})], "review"),
        ([("receipt", PASSED), ("verdict", {"verdict": "unverified"})], "review"),
        ([("receipt", PASSED | {"root": "/a/lane"})], "review"),
        ([("receipt", FAILED), ("receipt", PASSED)], "assisted"),
        ([("verdict", {"verdict": "passed"}), ("answer", {})], "assisted"),
        ([("receipt", FAILED), ("receipt", PASSED | {"name": "lint"})], "miss"),
        ([("verdict", {"verdict": "blocked"})], "miss"),
        ([("agent_end", {}), ("receipt", FAILED)], "review"),
        ([("session_end", {}), ("receipt", FAILED)], "review"),
        ([("session_end", {}), ("turn_start", {}), ("receipt", PASSED)], "clean"),
    ],
)
def test_outcomes(events, outcome):
    assert [each.outcome for each in folded(prompt(), *((0, *event) for event in events))] == [outcome]


def test_a_trouble_is_reported_from_its_third_case_in_a_week():
    def failing(seconds):
        return [prompt(seconds), (seconds, "receipt", FAILED), (seconds, "receipt", FAILED)]

    later, earlier = weeks_of(folded(*failing(WEEK) * 2, *failing(2 * WEEK) * 3, prompt(2 * WEEK)))
    assert (later.counts, [count for _, count in later.troubles]) == (
        {"clean": 0, "assisted": 0, "miss": 3, "review": 1},
        [3],
    )
    assert (earlier.troubles, earlier.monday.weekday()) == ([], 0)


def test_the_fold_is_bounded():
    assert [each.id for each in folded(prompt(), prompt(WEEK), prompt(KEPT_SECONDS + 1))] == [2, 3]
    assert len(folded(*[prompt()] * (MAX_CASES + 9), (0, "agent_end", {}))) == MAX_CASES


def test_cases_are_kept_with_no_word_of_their_prompts(own_gated):
    own_gated.env["CHOCO_PI_IMPROVEMENT_MODE"] = "auto"
    agent = own_gated.client(session="a")

    def work(text, *versions, steers=False):
        agent.call("route", prompt=text)
        agent.call("dogfood", action="record", prompt=text)
        agent.call("event", name="tool_result", tool=text, success=False, error=text)
        if steers:
            agent.call("dogfood", action="record", prompt="No, MARKER", steering=True)
        for version in versions:
            agent.call("write", path="app.py", content=version, force=True)
            agent.call("structuralGate")
        agent.call("event", name="agent_end")

    work("Fix the typo MARKER", f"{GOOD}# 1\n")
    work("Fix the typo MARKER", BAD, f"{GOOD}# 2\n")
    work("Fix the typo MARKER 비밀", f"{GOOD}# 3\n", steers=True)
    work("Fix the typo MARKER 4", BAD)
    work("What is MARKER?")
    agent.call("dogfood", action="record", prompt="MARKER, which is still being worked on")
    cases = agent.call("dogfood")["cases"][::-1]
    assert [each["outcome"] for each in cases] == ["clean", "assisted", "assisted", "miss", "review"]
    assert (cases[1]["tools"], len({each["promptHash"] for each in cases})) == (
        {"other": 1, "write": 2, "structural_gate": 2},
        4,
    )
    assert [each["id"] for each in agent.call("dogfood", action="queue")["cases"]] == [5]
    assert agent.call("dogfood", action="explain", id=2)["cases"] == [cases[1]]
    assert agent.refusal("dogfood", action="explain", id=9).reason == "not_found"
    assert sum(week["counts"]["assisted"] for week in agent.call("dogfood", action="report")["weeks"]) == 2
    for words in ("status", "weekly", "report", "queue", "explain 2"):
        done = own_gated.run("dogfood", *words.split(), "--json")
        assert (done.returncode, "MARKER" in done.stdout) == (0, False)


def test_a_marker_is_in_no_file_and_old_cases_leave_none_of_theirs(own_gated):
    own_gated.configure("[dogfood]\nenabled = true\n")

    def record():
        agent = own_gated.client(session="a")
        agent.call("dogfood", action="record", prompt="Remember MARKER")
        agent.call("event", name="agent_end")
        (case,) = agent.call("dogfood")["cases"]
        own_gated.stop()
        return case

    first = record()
    (database,) = holders(own_gated.home, first["promptHash"])
    assert holders(own_gated.home.parent, "MARKER") == []
    with sqlite3.connect(database) as state:
        state.execute("UPDATE events SET time = ?", (time.time() - KEPT_SECONDS - 1,))
    state.close()
    (database.parent / "dogfood-salt").unlink()
    second = record()
    assert (second["id"], second["promptHash"] == first["promptHash"]) == (2, False)
    with sqlite3.connect(database) as state:
        assert first["promptHash"] not in "".join(state.iterdump())
    state.close()


def test_the_case_of_an_agent_that_vanishes_is_counted(own_gated):
    own_gated.configure("[dogfood]\nenabled = true\n")
    agent, watcher = own_gated.client(session="a"), own_gated.client()
    agent.call("read", path="app.py")
    agent.call("dogfood", action="record", prompt="Hello")
    assert watcher.call("dogfood")["cases"] == []
    agent.close()
    wait_until(lambda: watcher.call("dogfood")["cases"])


def test_it_is_off_unless_the_person_asks(own_gated):
    def is_on():
        own_gated.run("dogfood", "record", "Hello")
        return own_gated.client().call("dogfood")["enabled"]

    own_gated.write({"pillion.toml": "[dogfood]\nenabled = true\n"})
    assert not is_on()
    own_gated.configure("[dogfood]\nenabled = true\n")
    own_gated.env["CHOCO_PI_IMPROVEMENT_MODE"] = "off"
    assert (is_on(), list(own_gated.home.rglob("dogfood-salt"))) == (False, [])
    assert [own_gated.run("dogfood", *words).returncode for words in (["wekly"], ["explain"], ["explain", "x"])] == [
        2
    ] * 3
