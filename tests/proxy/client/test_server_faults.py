"""Servers that are missing, hang, crash or babble, and the pool that holds them."""

import os
import signal
from pathlib import Path

import pytest

from support.client import wait_until
from support.servers import SCRIPTED, Script, is_running, settled, switch_on

REFERENCES = {"action": "references", "path": "a.toy", "line": 1, "symbol": "apple"}


def test_missing_server_names_the_install_command_once_and_edits_go_on(toys):
    toys.write({"build.zig": "", "main.zig": "const a = 1;\n"})
    agent = toys.client()
    refusal = agent.refusal("lsp", action="hover", path="main.zig", line=1, symbol="a")
    assert refusal.reason == "no_server" and "install zls" in refusal.message
    first, second = (agent.edit("main.zig", "SWAP 1:", f"+const a = {n};") for n in (2, 3))
    assert first["diagnostics"]["state"] == second["diagnostics"]["state"] == "no_server"
    assert "install zls" in first["text"] and "zls" not in second["text"]


def test_file_of_no_known_language(toys, agent):
    toys.write({"notes.txt": "apple\n"})
    assert agent.refusal("lsp", action="hover", path="notes.txt", line=1, symbol="apple").reason == "no_server"
    assert agent.call("lsp", path="notes.txt")["diagnostics"]["state"] == "no_server"


def test_zls_is_found_by_its_table_row(toys):
    toys.write({"bin/zls": f"#!/bin/sh\nexec {' '.join(SCRIPTED)}\n", "app/build.zig": "", "app/src/m.zig": "BAD\n"})
    programs = (toys.root / "bin").rename(toys.home.parent / toys.root.name)
    (programs / "zls").chmod(0o755)
    switch_on(toys, programs)
    assert toys.client().call("lsp", path="app/src/m.zig")["servers"] == []
    assert "build.zig" in toys.run("trust", "--yes").stdout
    reply = toys.client().call("lsp", path="app/src/m.zig")
    assert [(each["name"], each["root"]) for each in reply["servers"]] == [("zls", f"{toys.root.name}/app")]
    assert reply["diagnostics"]["items"][0]["message"] == "BAD is bad"
    opened = Script(toys.scripts / "app").heard("textDocument/didOpen")
    assert opened[-1]["params"]["textDocument"]["languageId"] == "zig"


def test_stub_that_fails_at_start_gives_way_to_the_next_server(toys):
    stubs = toys.home.parent / toys.root.name
    stubs.mkdir()
    (stubs / "pylsp").write_text("#!/bin/sh\necho 'error: unknown binary' >&2\nexit 1\n")
    (stubs / "pylsp").chmod(0o755)
    toys.env = toys.env | {"PATH": f"{stubs}:{toys.env['PATH']}"}
    toys.settings("[lsp.servers.pylsp]\nneeds_trust = false\n", prefer=["pylsp"])
    toys.write({"pyproject.toml": "", "m.py": "x = 1\n"})
    agent = toys.client()
    assert agent.call("lsp", path="m.py")["servers"][0]["name"] == "ty"
    assert "unknown binary" in agent.call("status")["text"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crash", "out of marbles"),
        ("panic", "out of marbles"),
        ("garbage", "Traceback, or some such"),
        ("error", "not today"),
        ("hang", "within 1 s"),
    ],
)
def test_server_that_fails_at_start(toys, agent, fault, cause):
    toys.script.set(faults={"initialize": fault})
    toys.settings(timeout_seconds=1 if fault == "hang" else 60)
    refusal = agent.refusal("lsp", **REFERENCES)
    assert refusal.reason == "server_failed" and cause in refusal.message
    diagnostics = settled(agent, agent.edit("a.toy", "SWAP 2:", "+BAD"))
    assert diagnostics["state"] == "failed" and cause in diagnostics["reason"]
    assert toys.text("a.toy") == "def apple\nBAD\n"


def test_death_during_references_gives_the_cause_then_a_bounded_restart(toys, agent):
    toys.script.set(faults={"textDocument/references": "crash"})
    refusal = agent.refusal("lsp", **REFERENCES)
    assert refusal.reason == "server_failed"
    assert "exited with code 1" in refusal.message and "out of marbles" in refusal.message
    toys.script.set()
    assert len(agent.call("lsp", **REFERENCES)["locations"]) == 2
    toys.script.set(faults={"textDocument/references": "crash"})
    messages = [agent.refusal("lsp", **REFERENCES).message for _ in range(6)]
    assert len(toys.script.heard("initialize")) == 3
    assert "not restarted" in messages[-1] and "out of marbles" in messages[-1]
    assert agent.edit("a.toy", "CUT 2")["diagnostics"]["state"] == "failed"


def test_hanging_request_holds_up_no_read_or_edit_and_can_be_cancelled(toys, agent):
    toys.settings(edit_wait_seconds=0.05)
    toys.script.set(faults={"textDocument/references": "hang"})
    hanging = agent.start("pillion/lsp", REFERENCES)
    wait_until(lambda: toys.script.heard("textDocument/references"))
    edited = agent.edit("a.toy", "SWAP 2:", "+BAD")
    assert edited["diagnostics"]["state"] == "pending" and not hanging.done()
    agent.notify("$/cancelRequest", {"id": hanging.id})
    assert hanging.exception(60).code == -32800
    assert [item["line"] for item in settled(agent, edited)["items"]] == [2]
    assert toys.script.heard("$/cancelRequest")


def test_timeout_is_never_clean_and_a_second_one_replaces_the_server(toys, agent):
    toys.warm(agent)
    (pid,) = toys.pids(agent)
    toys.settings(timeout_seconds=0.3)
    toys.script.set(faults={"textDocument/diagnostic": "hang"})
    for reply in [agent.call("lsp", path="a.toy") for _ in range(2)]:
        assert reply["diagnostics"]["state"] == "failed" and "No diagnostics" not in reply["text"]
    wait_until(lambda: not is_running(pid))
    toys.script.set()
    toys.settings()
    assert toys.warm(agent)["state"] == "fresh"


def test_server_that_owes_diagnostics_and_does_nothing_is_replaced(toys, agent):
    toys.settings(server="diagnostics = 'versioned'", timeout_seconds=3)
    toys.script.set(diagnostics="versioned")
    toys.warm(agent)
    (pid,) = toys.pids(agent)
    toys.script.set(diagnostics="never")
    toys.write({"a.toy": "BAD\n"})
    assert toys.warm(agent)["state"] == "failed"
    wait_until(lambda: not is_running(pid))


def test_content_modified_is_asked_again(toys, agent):
    toys.script.set(faults={"textDocument/references": "modified_once"})
    assert len(agent.call("lsp", **REFERENCES)["locations"]) == 2


def test_answers_of_the_wrong_shape_are_the_servers_fault(toys, agent):
    methods = {"references": {}, "hover": {}, "rename": {"newName": "b"}, "codeAction": {}}
    methods["format"] = {"line": None, "symbol": None}
    for nonsense in (7, "text", [7], [{"uri": 3, "range": None}], {"changes": {"ROOT/a.toy": [{}]}, "contents": 4}):
        names = [*methods, "formatting", "diagnostic"]
        toys.script.set(answers={f"textDocument/{name}": nonsense for name in names})
        for action, extra in methods.items():
            assert agent.refusal("lsp", **REFERENCES | extra | {"action": action}).reason == "server_failed"
        assert toys.warm(agent)["state"] == "failed"
    assert toys.text("a.toy") == "def apple\nuse apple\n"


def test_busy_server_is_waited_for_and_otherwise_said_to_be_busy(toys, agent):
    toys.script.set(busy=True)
    toys.warm(agent)
    toys.settings(timeout_seconds=1)
    assert "Indexing" in agent.refusal("lsp", **REFERENCES | {"action": "rename", "newName": "pear"}).message
    partial = agent.call("lsp", **REFERENCES)
    assert not partial["complete"] and "may be incomplete" in partial["text"]
    toys.settings()
    waiting = agent.start("pillion/lsp", REFERENCES | {"action": "rename", "newName": "pear"})
    agent.call("status")
    assert not toys.script.heard("textDocument/rename")
    toys.script.release()
    assert waiting.result(60)["commit"]


@pytest.mark.parametrize("variable", [{"RLM_DEPTH": "1"}, {"PILLION_LSP": "off"}])
def test_no_server_is_started_when_switched_off(toys, variable):
    toys.env = toys.env | variable
    agent = toys.client()
    refusal = agent.refusal("lsp", **REFERENCES)
    assert refusal.reason == "no_server" and next(iter(variable)) in refusal.message
    assert agent.edit("a.toy", "CUT 2")["diagnostics"]["state"] == "no_server"
    assert not toys.script.heard("initialize")


def test_clients_share_one_server_which_a_read_does_not_start_and_idleness_stops(toys):
    first, second = toys.client(), toys.client()
    first.call("read", path="a.toy")
    assert toys.pids(first) == []
    for waiting in [each.start("pillion/lsp", REFERENCES) for each in (first, second, first, second)]:
        waiting.result(60)
    (pid,) = toys.pids(first)
    assert len(toys.script.heard("initialize")) == len(toys.script.heard("textDocument/didOpen")) == 1
    toys.settings(idle_seconds=0.1)
    wait_until(lambda: toys.pids(first) == [] and not is_running(pid))
    assert toys.script.heard("shutdown")


def test_twelve_roots_with_a_limit_of_three(own_toys):
    own_toys.settings(max_servers=3)
    own_toys.write({f"p{n}/{name}": "BAD\n" for n in range(12) for name in ("toy.project", "a.toy")})
    agent = own_toys.client()
    waiting = [agent.start("pillion/lsp", {"path": f"p{n}/a.toy"}) for n in range(12)]
    counts = []

    def count():
        started = [each["pid"] for n in range(12) for each in Script(own_toys.scripts / f"p{n}").heard("initialize")]
        counts.append(sum(map(is_running, started)))
        return all(each.done() for each in waiting)

    wait_until(count)
    assert max(counts) == 3
    assert [len(each.result()["diagnostics"]["items"]) for each in waiting] == [1] * 12


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_no_server_and_no_child_of_one_outlives_the_daemon(own_toys, ending):
    own_toys.script.set(stubborn=True)
    agent = own_toys.client()
    own_toys.warm(agent)
    pids = [*own_toys.pids(agent), int(Path(own_toys.scripts, "work/child").read_text())]
    assert list(map(is_running, pids)) == [True, True]
    os.kill(agent.call("status")["pid"], ending)
    wait_until(lambda: not any(map(is_running, pids)))
