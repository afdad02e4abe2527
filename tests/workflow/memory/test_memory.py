"""Todos, the ledger, facts, sources and modes."""

import json
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.gated import unmet

BY_HAND = {"version": 1, "nextId": 2, "mine": 1, "todos": [{"id": 7, "text": "Café", "status": "pending", "by": "me"}]}


def test_todos_are_kept_in_their_documented_file(gated, agent, name):
    for text in ("First", "Second"):
        agent.call("todo", action="add", text=text)
    agent.call("todo", action="set_status", id=1, status="done")
    agent.call("todo", action="update", id=2, text="Later")
    stored = json.loads(gated.text(f".pi/sessions/{name}/todos.json"))
    assert (stored["version"], stored["nextId"]) == (1, 3)
    assert [list(each) for each in stored["todos"]] == [["id", "text", "status", "createdAt", "updatedAt"]] * 2
    assert agent.call("todo")["text"].splitlines()[1:] == ["[x] 1. First", "[ ] 2. Later"]
    assert gated.git("status", "--porcelain") == b""

    for params in ({"action": "remove", "id": 2}, {"action": "clear"}):
        assert "`force`" in agent.refusal("todo", **params).message
    assert len(agent.call("todo", action="clear", status="done")["todos"]) == 1
    assert agent.call("todo", action="remove", id=2, force=True)["todos"] == []
    assert agent.refusal("todo", action="remove", id=2).reason == "not_found"
    assert "`id`" in agent.refusal("todo", action="add", text="A", id=3).message


@pytest.mark.parametrize(("codec", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("utf-8", "\r")])
def test_a_file_that_a_person_saved_keeps_its_form(gated, agent, codec, ending):
    gated.write(
        {".pi/todos.json": json.dumps(BY_HAND, indent="\t", ensure_ascii=False).replace("\n", ending).encode(codec)}
    )
    assert agent.call("todo", action="add", text="Thé", scope="project")["todo"]["id"] == 8
    text = gated.bytes(".pi/todos.json").decode(codec)
    assert text.startswith(f'{{{ending}\t"version"')
    assert (json.loads(text)["mine"], json.loads(text)["todos"][0]) == (1, BY_HAND["todos"][0])


@pytest.mark.parametrize(
    "text",
    ["", "{", "[]", '{"version": 2, "todos": []}', '{"version": 1, "todos": [{"id": 1}]}', "\0", "[" * 9999],
    ids=len,
)
def test_a_malformed_todo_file_is_reported_and_kept(gated, agent, name, text):
    gated.write({(path := f".pi/sessions/{name}/todos.json"): text})
    for params in ({}, {"action": "add", "text": "A"}, {"action": "clear", "force": True}):
        refusal = agent.refusal("todo", **params)
        assert (refusal.reason, path in refusal.message) == ("malformed", True)
    assert "todos cannot be read" in unmet(agent.call("structuralGate"))
    assert path in agent.call("sessions")["text"]
    assert gated.text(path) == text


def test_own_files_are_never_written_through_a_link_or_a_session_name(gated, agent, tmp_path):
    assert "/.." not in agent.call("todo", action="add", text="A", session="../../escape")["path"]
    (gated.root / ".pi/todos.json").symlink_to(tmp_path / "victim")
    assert agent.refusal("todo", action="add", text="A", scope="project").reason == "outside_workspace"
    assert list(tmp_path.iterdir()) == []


def test_everything_survives_two_servers_at_once_and_a_restart(own_gated):
    clients = [own_gated.client(session="a"), own_gated.client("--standalone", session="b")]

    def remember(number):
        client = clients[number % 2]
        client.call("todo", action="add", text=f"Todo {number}", scope="project")
        client.call("memory", action="save", text=f"Fact {number}")
        client.call("ledger", action="add", kind="decision", text=f"Decision {number}")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(remember, range(20)))
    clients[0].call("mode", action="set", name="report", intensity="deep")
    clients[0].call("sourceRegistry", action="add", url="https://a.example/page")
    own_gated.stop()

    agent = own_gated.client(session="a")
    assert sorted(each["id"] for each in agent.call("todo", scope="project")["todos"]) == list(range(1, 21))
    assert (agent.call("memory")["total"], len(agent.call("ledger")["entries"])) == (20, 10)
    assert (agent.call("mode")["mode"], agent.call("mode", session="b")["mode"]) == ("report", "default")
    assert len(agent.call("sourceRegistry")["sources"]) == 1


def test_the_ledger_takes_changes_and_verifications_from_the_log(gated, agent):
    agent.call("specGate", objective="Say two", risks="It may be three")
    number = agent.call("ledger", action="add", kind="blocker", text="No network")["entry"]["id"]
    agent.edit("notes.md", "SWAP 1:", "+two")
    agent.call("check", name="test")
    page = agent.call("ledger")
    assert (page["objective"], page["changedFiles"]) == ("Say two", ["notes.md"])
    assert [each["kind"] for each in page["entries"]] == ["objective", "blocker", "risk"]
    assert [(each["passed"], each["current"]) for each in page["verifications"]] == [(True, True)]
    gated.write({"notes.md": "three\n"})
    agent.call("ledger", action="remove", id=number)
    text = agent.call("ledger")["text"]
    assert ("lapsed as notes.md changed" in text, "No network" in text) == (True, False)


def test_facts_are_bounded_and_the_briefing_stays_short(project):
    agent = project.client()
    assert agent.refusal("memory", action="save", text="x" * 2001).reason == "too_large"
    assert agent.refusal("memory", action="save", text=" ").code == -32602
    ids = [agent.call("memory", action="save", text=f"{n}\n{'word ' * 399}")["memory"]["id"] for n in range(30)]
    assert len(agent.call("briefing")["text"]) < 2200
    agent.call("memory", action="forget", id=ids[0])
    assert (agent.call("memory")["total"], agent.call("memory", text="29 WORD")["total"]) == (29, 1)


def test_a_git_source_is_asked_only_on_request(project, tmp_path):
    upstream = tmp_path / "up stream"
    project.git("init", "--quiet", str(upstream))

    def advance():
        project.git("-C", str(upstream), "commit", "--quiet", "--allow-empty", "--message", "More")

    def sources(action, **params):
        return agent.call("sourceRegistry", action=action, **params)["sources"]

    advance()
    agent = project.client()
    (added,) = sources("add", url=str(upstream))
    assert (added["status"], added["revision"]) == ("candidate", None)
    (first,) = sources("check")
    assert (first["baseline"], first["changed"]) == (first["revision"], False)
    advance()
    assert sources("changed") == []
    assert sources("check") == sources("changed") != []
    assert (sources("adopt", id=added["id"])[0]["status"], sources("changed"), sources("due")) == ("adopted", [], [])

    (state,) = project.home.glob("state/*/state.sqlite3")
    with closing(sqlite3.connect(state)) as database, database:
        database.execute("UPDATE sources SET checked = checked - 7 * 86400")
    assert len(sources("due")) == 1
    subprocess.run(["rm", "-rf", upstream], check=True)
    assert project.run("source-registry", "check").returncode == 1
    assert (len(sources("due")), sources("reject", id=added["id"])[0]["due"]) == (1, False)


@pytest.mark.parametrize(
    "url", ["--upload-pack=touch ran", "ext::sh -c id", "https://me:key@a.example/r.git", "no/where"]
)
def test_an_address_that_is_no_source_is_refused(agent, url):
    assert "`url`" in agent.refusal("sourceRegistry", action="add", url=url).message


def test_modes_are_texts_that_do_not_alter_each_other(gated, agent):
    names = [each["name"] for each in agent.call("mode", action="list")["modes"]]
    assert names == ["default", "coding", "report", "design", "web-analysis", "adoption-analysis"]
    policies = {each: agent.call("mode", action="set", name=each)["policy"] for each in reversed(names)}
    assert len(set(policies.values())) == 6

    overlaid = agent.call("mode", action="overlay", name="design")["policy"]
    assert overlaid.splitlines()[0] == policies["design"].splitlines()[0]
    assert agent.call("mode", session="another")["policy"] == policies["default"]
    agent.call("route", prompt="What is this?")
    assert agent.call("mode")["mode"] == "default"

    scaffold = {"description": "Reviewing", "policy": "Change nothing."}
    agent.call("modeScaffold", name="review", **scaffold)
    assert agent.refusal("modeScaffold", name="review", **scaffold).reason == "conflict"
    assert agent.refusal("modeScaffold", name="coding", **scaffold).reason == "blocked"
    assert agent.refusal("modeScaffold", name="../up", **scaffold).code == -32602
    assert "Change nothing." in agent.call("mode", action="set", name="review", intensity="micro")["policy"]
    assert agent.refusal("mode", action="overlay", name="design").reason == "blocked"
    (gated.root / ".pi/modes/review.md").unlink()
    assert "There is no mode 'review'" in agent.call("briefing")["text"]


def test_a_damaged_state_file_is_reported_and_kept(own_gated):
    own_gated.client().call("memory", action="save", text="A fact")
    own_gated.stop()
    (state,) = own_gated.home.glob("state/*/state.sqlite3")
    state.write_bytes(b"damaged" * 999)
    assert "damaged" in own_gated.client().call("memory")["text"]
    assert [path.read_bytes()[:7] for path in state.parent.glob("*.damaged-*")] == [b"damaged"]
