"""Quests, through the real server."""

import json
import sys
from pathlib import Path

import pytest

from support.client import wait_until
from support.gated import python
from support.servers import switch_on

PACK = ".pillion/quests/team"
EVENTS = ["quest_completed", "level_completed", "tool_unlocked", "quest"]


def quest(name, checks="[{type: event, tool: find}]", more="", level=1):
    return f"---\nid: {name}\nlevel: {level}\ntitle: Do {name}\n{more}checks: {checks}\n---\nGo on.\n## Hint\nLook.\n"


def told(listener, name):
    return [each["params"]["data"] for each in listener.notifications if each["params"].get("name") == name]


def test_a_newcomer_finishes_the_built_in_pack_with_two_clients_and_a_restart(own_gated):
    switch_on(own_gated, Path(sys.executable).parent)
    own_gated.write({"pyproject.toml": ""})
    own_gated.commit()
    listeners = [own_gated.client(options={"events": EVENTS})]
    agent = own_gated.client(session="newcomer")

    def completes(name):
        wait_until(lambda: name in [each.get("id") for each in told(listeners[-1], "quest")])

    def run(*words, input=""):
        return own_gated.run(*words, input=input)

    agent.call("find", query="app")
    assert (agent.call("quests")["state"], "Next: Find a file" in run("quests", "start").stdout) == ("off", True)
    assert agent.call("quests")["xp"] == 0
    both = [client.start("pillion/find", {"query": "app"}) for client in (agent, own_gated.client("--standalone"))]
    assert all(each.result(60)["files"] for each in both)
    wait_until(lambda: agent.call("quests")["xp"] == 10)
    run("grep", "double")
    completes("grep")
    run("read", "notes.md")
    completes("read")
    header = run("write", "scratch.txt", "one").stdout.partition("\n")[0]
    run("edit", input=(patch := f"{header}\nSWAP 1:\n+two\n"))
    completes("edit")
    assert "fail: 0 of 1 events" in run("quests", "hint").stdout
    assert "stale" in run("edit", input=patch).stderr
    completes("stale")

    own_gated.stop()
    listeners.append(own_gated.client(options={"events": EVENTS}))
    agent = own_gated.client(session="newcomer")
    agent.call("undo", id=agent.call("history")["commits"][0]["id"])
    completes("undo")
    assert agent.call("quests")["unlocked"] == ["todo", "memory"]
    names = [each["params"]["name"] for each in listeners[-1].notifications]
    assert names == ["quest_completed", "level_completed", "tool_unlocked", "tool_unlocked", "quest"]
    agent.call("lsp", action="rename", symbol="double", newName="twice", dryRun=True)
    assert agent.call("quests")["next"]["id"] == "rename"
    agent.call("lsp", action="rename", symbol="double", newName="twice")
    completes("rename")
    run("check", "test")
    completes("check")
    run("structural-gate")
    completes("gate")
    run("agent-orchestrator", "start", "--items", '[{"id": "try", "files": ["scratch.txt"]}]')
    run("agent-orchestrator", "activate_lane")
    run("write", "scratch.txt", "mine", "--force")
    assert run("agent-orchestrator", "update", "--status", "verified").returncode == 0
    completes("lane")
    assert agent.call("quests")["finished"]
    agent.call("outline", path="app.py")
    completes("outline")

    status = agent.call("quests")
    completed = [each["id"] for listener in listeners for each in told(listener, "quest_completed")]
    assert (len(completed), status["xp"]) == (len(set(completed)), status["totalXp"])
    assert len(completed) >= len(status["quests"]) - 1


def test_a_repositorys_own_pack(project):
    command = json.dumps(python("open('.git/ran', 'a').write('x')"))
    files = {
        "a.md": b"\xef\xbb\xbf" + quest("a", "[{type: file_exists, path: .env}]").replace("\n", "\r\n").encode(),
        "b.md": quest("b", f"[{{type: command, command: {command}}}]", "prereqs: [a]\nunlocks: [ledger]\n"),
        "README.md": "No quest.",
    }
    project.write({f"{PACK}/{name}": text for name, text in files.items()})
    assert "valid: 2 quests" in project.run("quests", "validate").stdout
    assert "pillion trust" in project.run("quests", "start", "team").stdout
    listener = project.client(options={"events": EVENTS})
    project.write({".env": ""})
    listener.call("event", name="turn_end")
    wait_until(lambda: told(listener, "quest"))
    assert "not trusted" in listener.call("quests", action="hint")["text"]
    assert not (project.root / ".git/ran").exists()
    project.run("trust", "--yes")
    assert listener.call("quests")["unlocked"] == ["ledger"]

    assert listener.call("quests", action="stop")["state"] == "off"
    assert listener.call("quests", action="start")["xp"] == 20
    (project.root / ".env").unlink()
    assert listener.call("quests", action="start", reset=True)["xp"] == 0


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (quest("b", more="colour: red\n"), "colour"),
        (quest("a"), "`id` a is also that of a.md"),
        (quest("b", more="prereqs: [z]\n"), "`prereqs` has z"),
        (quest("b", more="prereqs: [b]\n"), "cycle"),
        (quest("b", more="unlocks: [trust]\n"), "`unlocks` has trust"),
        (quest("b", more="xp: lots\n"), "xp"),
        (quest("b", "[]"), "`checks` is empty"),
        (quest("b", "[{type: grep}]"), "checks[0]"),
        (quest("b", "[{"), "not valid YAML"),
        (quest("b", "[&a {type: event}, *a]"), "aliases"),
        ("No front matter", "front matter"),
    ],
)
def test_a_broken_pack_names_its_file_and_field(folder, text, said):
    folder.write({"pack/a.md": quest("a"), "pack/b.md": text})
    done = folder.run("quests", "validate", "pack")
    assert (done.returncode, "b.md: " in done.stderr, said in done.stderr) == (1, True, True), done.stderr


@pytest.mark.parametrize("fault", ["pack", "version"])
def test_a_fault_pauses_quests_with_one_notice_and_harms_nothing(project, fault):
    project.write({f"{PACK}/a.md": quest("a", "[{type: event, tool: undo}]"), "a.txt": "one\n"})
    agent = project.client(options={"events": ["quest"]})
    agent.call("quests", action="start", id="team")
    if fault == "pack":
        project.write({f"{PACK}/a.md": "broken"})
    for _ in range(3):
        assert agent.call("read", path="a.txt")["text"].endswith("1:one")
        assert agent.call("quests", **{"clientVersion": "0.0.0"} if fault == "version" else {})["state"] == "paused"
    assert [each["kind"] for each in told(agent, "quest")] == ["on", "paused"]
    matching = agent.call("quests", clientVersion=agent.call("status")["version"])
    assert matching["state"] == ("on" if fault == "version" else "paused")


def test_what_a_child_or_a_sub_agent_does_completes_no_quest(project):
    grep, commit = "[{type: event, tool: grep}]", "[{type: event, name: commit}]"
    project.write({f"{PACK}/a.md": quest("a", grep), f"{PACK}/b.md": quest("b", commit)})
    person = project.client(session="person")
    person.call("quests", action="start", id="team")
    project.env["RLM_DEPTH"] = "1"
    child = project.client(session="job-1")
    child.call("event", name="session_start")
    child.call("grep", pattern="x")
    child.call("write", path="new.txt", content="x")
    person.call("grep", pattern="x", session="person > helper")
    assert person.call("quests")["xp"] == 0
    person.call("grep", pattern="x")
    assert [each["state"] for each in person.call("quests")["quests"]] == ["done", "active"]


@pytest.mark.parametrize(
    ("tool", "params"),
    [("write", {"path": "c.txt", "content": "three\n"}), ("event", {"name": "tool_result", "tool": "bash"})],
)
def test_a_command_has_the_environment_of_the_session_whose_work_led_to_it(project, tool, params):
    script = (
        "import os, sys, time\n"
        "while os.path.exists('.git/hold'):\n"
        "    open('.git/held', 'w').close()\n"
        "    time.sleep(0.02)\n"
        "sys.exit(os.environ['WHO'] != 'worker')\n"
    )
    check = f"[{{type: command, command: {json.dumps(python(script))}}}]"
    project.write({f"{PACK}/a.md": quest("a", check), "a.txt": "one\n"})
    project.env["WHO"] = "other"
    other = project.client(options={"session": "other", "events": EVENTS})
    project.run("trust", "--yes")
    assert other.call("quests", action="start", id="team")["xp"] == 0
    project.env["WHO"] = "worker"
    worker = project.client(session="worker")

    # While one run is held, the worker works, and then the other session has the last word.
    project.write({".git/hold": ""})
    other.call("write", path="b.txt", content="two\n")
    wait_until((project.root / ".git/held").exists)
    worker.call(tool, **params)
    other.call("read", path="a.txt")
    (project.root / ".git/hold").unlink()

    wait_until(lambda: told(other, "quest_completed"))
    events = [each["params"] for each in other.notifications]
    assert [each["session"] for each in events if each.get("name") == "quest_completed"] == ["worker"]


def test_a_slow_quest_holds_up_no_request(project):
    command = json.dumps(python("import time; open('.git/ran', 'w'); time.sleep(600)"))
    project.write({f"{PACK}/a.md": quest("a", f"[{{type: command, command: {command}}}]"), "a.txt": "one\n"})
    agent = project.client()
    agent.call("quests", action="start", id="team")
    project.run("trust", "--yes")
    agent.call("write", path="b.txt", content="two\n")
    wait_until((project.root / ".git/ran").exists)
    agent.edit("a.txt", "SWAP 1:", "+three")
    assert agent.call("grep", pattern="three")["matches"]
    assert agent.call("quests", housekeeping=True)["state"] == "on"
    assert agent.call("quests", action="stop")["state"] == "off"
