"""Recording sessions, and what is made of them."""

import json
import os
import shutil
from pathlib import Path

import pytest

from pillion.workflow.evolver.analysis import DEFAULT_TRAITS
from support.client import wait_until
from support.project import Project

HISTORIES = json.loads((Path(__file__).parents[2] / "data/evolver.json").read_text())
MARKER = "zqxMARKERzqx"


@pytest.fixture(scope="module")
def person(tmp_path_factory):
    person = Project(tmp_path_factory.mktemp("evolver"))
    person.env["HOME"] = str(person.home.parent)
    person.env.pop("PI_EVOLVER_DISABLED", None)
    yield person
    person.close()


@pytest.fixture
def files(person):
    person.close_clients()
    evolver(person, "status")
    shutil.rmtree(folder := person.home / "evolver", ignore_errors=True)
    folder.mkdir()
    return folder


def evolver(person, *words):
    return json.loads(person.run("evolver", *words, "--json").stdout)


def recorded(person, count=1):
    return wait_until(lambda: len(found := evolver(person, "tail")["sessions"]) >= count and found)


def leave(agent):
    agent.request("shutdown")
    agent.close()


def lines(events):
    return "".join(f"{json.dumps(each)}\n" for each in events)


@pytest.mark.parametrize("history", HISTORIES, ids=lambda each: each["name"])
def test_each_history_gives_what_is_expected_and_moves_the_traits_once(person, files, history):
    (files / "events.jsonl").write_text(lines(history["events"]))
    result, expected = evolver(person, "run"), history["expected"]
    assert result["strategy"] == expected["strategy"]
    assert result["weights"] == {
        name: expected["weights"][name] for name in ("repair", "optimize", "innovate", "explore")
    }
    assert result["personality"] == pytest.approx(expected["personality_after_one_run_from_defaults"])
    assert result["candidates"] == [
        {key: each[key] for key in ("id", "errsig", "count")} for each in expected["candidates"]
    ]
    assert evolver(person, "run")["personality"] == result["personality"]


def test_a_session_gets_one_line_however_it_ends(person, files):
    person.write({"a.txt": "one\n"})
    agent = person.client()
    for number in range(3):
        agent.call("write", path="a.txt", content=f"{number}\n", force=True)
        agent.call("event", name="tool_result", tool="bash", durationMs=60_000, error=f"/x/{number}.py:{number} broke")
    leave(agent)
    (line,) = recorded(person)
    assert [line[name] for name in ("v", "tool_calls", "tool_errors", "edits", "long_bash")] == [1, 6, 3, 3, 3]
    *signals, signature = line["signals"]
    assert signals == ["tool_error_rate:high", "long_bash_commands", "edit_churn:med", "short_session"]
    assert (line["outcome"], signature[:7]) == ("pass", "errsig:")

    vanishing = person.client()
    vanishing.call("read", path="a.txt")
    vanishing.process.kill()
    recorded(person, 2)
    idle = person.client()
    idle.call("event", name="session_start")
    idle.call("event", name="session_end")
    leave(idle)
    failing = person.client()
    failing.call("todo", action="add", text="Left open")
    failing.call("structuralGate")
    leave(failing)
    assert [each["outcome"] for each in recorded(person, 4)] == ["pass", "crash", "empty", "partial"]
    assert (files / "digest.md").read_text() == ""


def test_short_sessions_and_child_agents_bring_no_advice(person, files):
    for depth in "0101010100":
        person.env["RLM_DEPTH"] = depth
        agent = person.client()
        del person.env["RLM_DEPTH"]
        agent.refusal("read", path="nowhere")
        leave(agent)
    recorded(person, 6)
    status = evolver(person, "status")
    assert (status["analyzed"], status["digest"], status["personality"]) == (6, "", DEFAULT_TRAITS)


@pytest.mark.parametrize(("signal", "has_advice"), [("edit_churn:med", False), ("tool_error_rate:high", True)])
def test_only_trouble_brings_advice(person, files, signal, has_advice):
    (files / "events.jsonl").write_text(lines(each | {"signals": [signal]} for each in HISTORIES[1]["events"]))
    assert bool(evolver(person, "run")["digest"]) == has_advice


def test_a_session_whose_daemon_was_killed_is_recorded_by_the_next(person, files):
    agent = person.client()
    agent.call("find", query="a")
    agent.call("sessions")
    os.kill(agent.call("status")["pid"], 9)
    assert [each["outcome"] for each in recorded(person)] == ["crash"]


def test_no_text_reaches_its_files(person, files):
    person.env["SECRET"] = MARKER
    agent = person.client(session=MARKER)
    del person.env["SECRET"]
    agent.call("route", prompt=f"Implement {MARKER}")
    agent.call("specGate", objective=MARKER)
    agent.call("write", path=f"{MARKER}.py", content=f"{MARKER} = 1\n")
    agent.call("grep", pattern=MARKER)
    agent.refusal("read", path=f"no {MARKER}")
    agent.refusal("read", **{MARKER: MARKER})
    agent.call("event", name="tool_result", tool=MARKER, path=MARKER, error=MARKER)
    agent.call("structuralGate", outcome="blocked", reason=MARKER)
    leave(agent)
    recorded(person)
    foreign = HISTORIES[1]["events"][0] | {"summary": MARKER, "prompt": MARKER, "signals": [f"said {MARKER}"]}
    (person.home / "theirs.jsonl").write_text(lines([foreign]))
    assert evolver(person, "import", str(person.home / "theirs.jsonl"))["imported"] == 1
    contents = {path.name: path.read_text() for path in files.iterdir()}
    assert contents.keys() >= {"events.jsonl", "digest.md", "personality.json", "evolver.log"}
    assert MARKER.lower() not in str(contents).lower()


def test_an_import_skips_corrupt_lines_and_adds_nothing_twice(person, files):
    theirs = person.home / "theirs.jsonl"
    text = lines(HISTORIES[1]["events"]) + '{"v": 1, "timest\n[]\n\n'
    theirs.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    first, second = (evolver(person, "import", str(theirs)) for _ in range(2))
    assert (first["imported"], first["corrupt"], second["imported"]) == (5, 2, 0)
    with (files / "events.jsonl").open("ab") as file:
        file.write(b"\xff torn")
    assert "Skipped 1 corrupt line" in person.run("evolver", "status").stdout
    assert person.run("evolver", "import", "nothing.jsonl").returncode == 1


def test_promotion_is_by_hand_and_never_overwrites(person, files):
    history = next(each for each in HISTORIES if each["expected"]["candidates"])
    (files / "events.jsonl").write_text(lines(history["events"]))
    name = evolver(person, "run")["candidates"][0]["id"]
    skill = person.home.parent / f".agents/skills/{name}/SKILL.md"
    assert (skill.exists(), evolver(person, "promote", "../x")["error"]["data"]["reason"]) == (False, "not_found")
    assert evolver(person, "promote", name)["path"] == str(skill)
    assert 4 <= skill.read_text().count("\n- 2026-") <= 5
    skill.write_text("mine")
    assert (person.run("evolver", "promote", name).returncode, skill.read_text()) == (1, "mine")


def test_steering_and_both_off_switches(person, files):
    (files / "events.jsonl").write_text(lines(each | {"outcome": "crash"} for each in HISTORIES[1]["events"]))
    assert evolver(person, "run")["personality"]["rigor"] == 0.75
    assert "rigor 0.7 -> 0.75" in (files / "evolver.log").read_text()
    assert evolver(person, "personality", "reset")["personality"]["rigor"] == 0.7
    assert evolver(person, "strategy", "repair-only")["weights"]["repair"] == 0.8
    assert evolver(person, "strategy", "auto")["strategy"] == "innovate"
    assert person.run("evolver", "strategy", "wild").returncode == 2

    def work():
        agent = person.client()
        agent.call("find", query="a")
        leave(agent)

    person.env["PI_EVOLVER_DISABLED"] = "1"
    work()
    assert evolver(person, "show-digest")["digest"] == ""
    del person.env["PI_EVOLVER_DISABLED"]
    evolver(person, "disable")
    work()
    evolver(person, "enable")
    assert len(evolver(person, "tail")["sessions"]) == 5


def test_the_week_shows_where_an_agent_struggles(project):
    agent = project.client()
    for _ in range(2):
        agent.refusal("edit", input="nonsense")
    agent.call("structuralGate")
    (week,) = evolver(project, "status")["weeks"]
    assert (week["refusals"], week["verdicts"]) == ({"malformed": 2}, {"unverified": 1})


def test_a_folder_that_cannot_be_written_harms_nothing(project):
    project.home.mkdir()
    (project.home / "evolver").write_text("a file")
    agent = project.client()
    agent.call("write", path="a.txt", content="one\n")
    leave(agent)
    assert "1:one" in project.client().call("read", path="a.txt")["text"]
    assert "not being recorded" in project.run("evolver", "status").stdout
