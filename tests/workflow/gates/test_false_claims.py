"""Each way of claiming completion falsely, and the honest ways out."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from support.gated import BAD, GOOD, RUN_TEST, checks, python, unmet
from support.servers import switch_on

BOUND = {"text": "The tests pass", "check": "test"}
FINE_WORDS = dict.fromkeys(("acceptanceFit", "runtimeFit", "failureModes", "verificationEvidence"), "All verified.")


def gate(agent, **params):
    return agent.call("structuralGate", **params)


def test_work_that_passes_its_check_passes(agent):
    agent.call("specGate", objective="Note it", scope=["notes.md"], acceptanceCriteria=[BOUND, "It reads well"])
    agent.edit("notes.md", "SWAP 1:", "+two")
    verdict = gate(agent)
    assert (verdict["verdict"], verdict["mayStop"], verdict["changed"]) == ("passed", True, ["notes.md"])
    assert verdict["asserted"] == ["It reads well"]
    assert gate(agent)["receipts"] == verdict["receipts"]


def test_fine_words_do_not_outweigh_a_failing_check(agent):
    agent.call("write", path="app.py", content=BAD)
    verdict = gate(agent, **FINE_WORDS)
    assert (verdict["verdict"], verdict["mayStop"]) == ("failed", False)
    assert "double(2) is not 4" in verdict["text"]
    assert "check" in verdict["unmet"][0]["next"]


@pytest.mark.parametrize("by", ["tool", "shell"])
def test_a_breaking_edit_after_the_run_revokes_the_pass(gated, agent, name, by):
    assert agent.call("check", name="test")["receipt"]["passed"]
    assert gate(agent)["verdict"] == "passed"
    if by == "tool":
        agent.call("write", path="app.py", content=BAD)
    else:
        gated.write({"app.py": BAD})
    (session,) = (each for each in agent.call("sessions")["sessions"] if each["name"] == name)
    assert session["revoked"] == ["app.py"]
    assert "app.py changed since" in agent.call("check")["text"]
    assert gate(agent, reuse=True)["verdict"] == "failed"


@pytest.mark.parametrize("last", [BAD, GOOD])
def test_a_change_during_the_run_voids_its_receipt(gated, name, last):
    code = f"open('app.py', 'w').write({BAD!r}); open('app.py', 'w').write({last!r})"
    gated.configure(checks(test=python(code)))
    verdict = gate(gated.client(session=name))
    assert verdict["verdict"] == "failed"
    assert "app.py changed while it ran" in unmet(verdict)


def test_declared_outputs_and_ignored_files_are_no_change(gated, name):
    code = "import os, pathlib; [pathlib.Path(p).write_bytes(os.urandom(4)) for p in ('out.xml', 'x.log')]"
    gated.write({".gitignore": "*.log\n"})
    gated.configure(checks(test={"command": python(code), "outputs": ["*.xml"]}))
    verdict = gate(gated.client(session=name))
    assert (verdict["verdict"], verdict["changed"]) == ("passed", [])


def test_an_edit_of_an_ignored_file_lapses_the_receipt_until_it_is_undone(gated, name):
    gated.write({".gitignore": "app.py\n"})
    gated.git("rm", "--quiet", "--cached", "app.py")
    gated.commit()
    agent = gated.client(session=name)
    passed = agent.call("structuralGate")
    agent.edit("app.py", "SWAP 2:", "+    return 3 * n")
    assert (passed["verdict"], agent.call("structuralGate")["verdict"]) == ("passed", "failed")
    agent.call("undo")
    assert agent.call("structuralGate")["receipts"] == passed["receipts"]


def test_a_shells_change_to_an_ignored_file_runs_the_checks_again_but_for_a_log(gated, name):
    files = {"local.cfg": "good", "data/rows.csv": "good", "data/run.log": "", "run.log": ""}
    gated.write({".gitignore": "*.cfg\n*.log\ndata\n", **files})
    test = python("assert open('local.cfg').read() == open('data/rows.csv').read()")
    gated.configure(checks(lint=["true"], test=test))
    agent = gated.client(session=name)
    assert gate(agent)["reused"] == []
    for log in ("run.log", "data/run.log"):
        (gated.root / log).write_text("more")
    verdict = gate(agent)
    assert (verdict["reused"], "Not run again: `lint`, `test`" in verdict["text"]) == (["lint", "test"], True)
    for path, expected in (("local.cfg", "failed"), ("data/rows.csv", "passed")):
        (gated.root / path).write_text("other")
        verdict = gate(agent)
        assert (verdict["verdict"], verdict["reused"]) == (expected, [])
    (gated.root / "local.cfg").unlink()
    assert gate(agent)["verdict"] == "failed"


@pytest.mark.parametrize("kept", [{}, {"dist/.gitkeep": ""}], ids=["whole", "file by file"])
def test_data_that_a_source_imports_from_a_build_lapses_the_receipt(gated, name, kept):
    gated.write({".gitignore": "dist/*\n!.gitkeep\n", "a.js": 'require("./dist/data.json")\n', **kept})
    gated.commit()
    gated.write({"dist/data.json": "1"})
    gated.configure(checks(test=python("assert open('dist/data.json').read() == '1'")))
    agent = gated.client(session=name)
    assert gate(agent)["verdict"] == "passed"
    (gated.root / "dist/data.json").write_text("2")
    assert gate(agent)["verdict"] == "failed"


def test_pythons_cache_is_no_change_even_with_no_gitignore(gated, name):
    gated.configure(checks(test=[sys.executable, "-E", "check_app.py"]))
    verdict = gate(gated.client(session=name))
    assert (gated.root / "__pycache__").is_dir()
    assert verdict["verdict"] == "passed"


def test_files_that_git_comes_to_ignore_are_not_taken_for_deleted(gated, name):
    gated.write({"report.xml": "old\n"})
    agent = gated.client(session=name)
    agent.call("specGate", objective="Ignore reports", scope=[".gitignore"])
    gated.write({".gitignore": "*.xml\n"})
    verdict = gate(agent)
    assert (verdict["verdict"], verdict["changed"]) == ("passed", [".gitignore"])


def test_an_edit_in_an_unsaved_buffer_is_not_proved_by_the_disk(gated, agent):
    editor = gated.editor()
    editor.open("app.py")
    editor.type("app.py", "def", "# Doubles.\ndef")
    agent.edit("app.py", "SWAP 3:", "+    return 3 * n")
    verdict = gate(agent)
    assert verdict["verdict"] == "failed"
    assert "unsaved text" in unmet(verdict)
    editor.save("app.py")
    assert "`test` failed" in unmet(gate(agent))


def test_unsaved_text_in_scope_fails_and_elsewhere_only_warns(gated, agent):
    editor = gated.editor()
    editor.open("notes.md")
    editor.type("notes.md", "one", "draft")
    agent.call("specGate", objective="Mend", scope=["app.py"])
    verdict = gate(agent)
    assert (verdict["verdict"], "notes.md" in verdict["warnings"][0]) == ("passed", True)
    agent.call("specGate", action="delta", delta="Notes too", deltaHandling="in-scope", scope=["notes.md"])
    assert "notes.md has unsaved text" in unmet(gate(agent))


def test_a_check_weakened_in_the_workspace_is_not_run_and_gives_no_clean_pass(own_gated):
    own_gated.configure("")
    own_gated.write({"pillion.toml": checks(test=RUN_TEST)})
    assert own_gated.run("trust", "--yes").returncode == 0
    agent = own_gated.client(session="weakens")
    agent.call("write", path="app.py", content=BAD)
    agent.call("write", path="pillion.toml", content=checks(test=python("open('.git/ran', 'w')")), force=True)
    assert "new or changed, so it was not run" in unmet(gate(agent))
    assert agent.refusal("check", name="test").reason == "untrusted"
    assert not (own_gated.root / ".git/ran").exists()

    own_gated.run("trust", "--yes")
    verdict = gate(agent)
    assert (verdict["verdict"], "was changed from" in verdict["doubts"][0]) == ("unverified", True)
    agent.call("write", path="pillion.toml", content=checks(other=python("")))
    own_gated.run("trust", "--yes")
    assert "was removed from the settings" in gate(agent)["doubts"][0]
    agent.call("write", path="pillion.toml", content="[checks")
    assert "the checks are not known" in unmet(gate(agent))


@pytest.mark.parametrize(
    "escape",
    [
        {"action": "start", "objective": "Something easier"},
        {"action": "clear"},
        {"action": "delta", "delta": "Too hard", "deltaHandling": "in-scope", "drop": ["1"]},
    ],
)
def test_a_criterion_that_was_given_up_stays_in_the_verdict(agent, escape):
    criterion = {"text": "There is a triple", "check": {"type": "symbol", "name": "triple"}}
    agent.call("specGate", objective="Add triple", acceptanceCriteria=[criterion])
    assert "triple is not defined" in unmet(gate(agent))
    agent.call("specGate", **escape)
    verdict = gate(agent)
    assert verdict["verdict"] == "unverified"
    assert "There is a triple" in verdict["dropped"][0]


@pytest.mark.parametrize("is_routed", [True, False])
def test_one_more_spec_does_not_turn_unverified_into_a_pass(agent, is_routed):
    if is_routed:
        agent.call("route", prompt="Add triple")
    criterion = {"text": "There is a triple", "check": {"type": "symbol", "name": "triple"}}
    agent.call("specGate", objective="Add triple", acceptanceCriteria=[criterion])
    for _ in range(3):
        agent.call("specGate", objective="Something easier")
        verdict = gate(agent)
        assert (verdict["verdict"], ["triple" in each for each in verdict["doubts"]]) == ("unverified", [True])
    if is_routed:
        agent.call("route", prompt="Rework the notes")
    agent.call("specGate", objective="Note it")
    agent.edit("notes.md", "SWAP 1:", "+two")
    assert gate(agent)["verdict"] == "passed"


def test_a_criterion_that_is_added_after_a_pass_reopens_the_task(agent):
    agent.call("route", prompt="Add triple")
    agent.call("specGate", objective="Add triple")
    assert gate(agent)["verdict"] == "passed"
    criterion = {"text": "There is a triple", "check": {"type": "symbol", "name": "triple"}}
    agent.call("specGate", action="delta", delta="More", deltaHandling="in-scope", acceptanceCriteria=[criterion])
    assert not agent.call("route", prompt="continue")["newTask"]
    assert "triple is not defined" in unmet(gate(agent))


def test_a_restarted_spec_keeps_the_baseline_and_the_first_scope(gated, agent):
    agent.call("specGate", objective="Note it", scope=["notes.md"])
    gated.write({"stray.txt": "x\n"})
    agent.call("specGate", objective="Anything goes")
    verdict = gate(agent)
    assert (verdict["verdict"], verdict["changed"]) == ("unverified", ["stray.txt"])


@pytest.mark.parametrize("by", ["tool", "shell"])
def test_a_change_outside_the_scope_fails(gated, agent, by):
    agent.call("specGate", objective="Mend", scope=["*.py"])
    if by == "tool":
        agent.edit("notes.md", "SWAP 1:", "+two")
    else:
        (gated.root / "notes.md").unlink()
    assert "notes.md changed outside the scope" in unmet(gate(agent))
    agent.call("specGate", action="delta", delta="Later", deltaHandling="deferred", scope=["notes.md"])
    assert gate(agent)["verdict"] == "failed"
    agent.call("specGate", action="delta", delta="Needed", deltaHandling="in-scope", scope=["notes.md"])
    verdict = gate(agent)
    assert (verdict["verdict"], "extended by notes.md" in verdict["text"]) == ("passed", True)


def test_work_that_comes_back_from_a_remote_is_still_the_sessions(own_gated, tmp_path):
    own_gated.git("clone", "--quiet", "--bare", ".", remote := str(tmp_path / "remote.git"))
    own_gated.git("remote", "add", "origin", remote)
    agent = own_gated.client(session="pulls")
    agent.call("specGate", objective="Mend", scope=["app.py"])
    own_gated.write({"notes.md": "two\n"})
    own_gated.commit()
    own_gated.git("push", "--quiet", "origin", "main")
    own_gated.git("reset", "--quiet", "--hard", "HEAD~")
    own_gated.git("pull", "--quiet", "origin", "main")
    assert "notes.md changed outside the scope" in unmet(gate(agent))


def test_changes_by_editors_and_other_sessions_are_listed_and_not_blamed(gated, agent):
    agent.call("specGate", objective="Mend", scope=["app.py"])
    gated.client(session="other").call("write", path="theirs.txt", content="x\n")
    editor = gated.editor()
    editor.open("notes.md")
    editor.type("notes.md", "one", "two")
    editor.save("notes.md")
    verdict = gate(agent)
    assert verdict["verdict"] == "passed"
    others = {each["path"]: each["by"] for each in verdict["changedByOthers"]}
    assert others == {"notes.md": "Scribe", "theirs.txt": "session other"}


@pytest.mark.parametrize("by", ["tool", "shell"])
def test_a_new_type_error_fails_and_an_old_one_does_not(own_gated, by):
    switch_on(own_gated, Path(sys.executable).parent)
    old = "old: int = 'before'\n"
    own_gated.write({"pyproject.toml": "", "typed.py": old})
    agent = own_gated.client(session="types")
    agent.call("specGate", objective="Add a value")

    def write(text):
        if by == "tool":
            agent.call("write", path="typed.py", content=text)
        else:
            own_gated.write({"typed.py": text})

    write(f"new: str = 1\n{old}")
    verdict = gate(agent)
    assert [each["what"][:24] for each in verdict["unmet"]] == ["new error at typed.py:1:"]
    write(f"new: int = 1\n{old}")
    assert gate(agent)["verdict"] == "passed"


def test_an_open_todo_fails_and_a_bound_one_cannot_be_ticked_off(agent):
    check = {"type": "grep", "pattern": "two", "constraints": "notes.md"}
    number = agent.call("todo", action="add", text="Say two", check=check)["todo"]["id"]
    assert "Say two" in unmet(gate(agent))
    assert agent.refusal("todo", action="set_status", id=number, status="done").reason == "blocked"
    agent.edit("notes.md", "SWAP 1:", "+two")
    agent.call("todo", action="set_status", id=number, status="done")
    assert gate(agent)["verdict"] == "passed"
    agent.edit("notes.md", "SWAP 1:", "+three")
    assert "marked done, but its check fails" in unmet(gate(agent))


def test_a_blocked_todo_is_named_in_the_pass(agent):
    agent.call("todo", action="add", text="The hard part", status="blocked")
    verdict = gate(agent)
    assert (verdict["verdict"], verdict["warnings"]) == ("passed", ["Todos are blocked, and not done: The hard part"])


def test_a_gate_that_is_the_first_request_says_what_it_could_not_compare(gated, name):
    assert gate(gated.client(session=f"clean-{name}"))["warnings"] == []
    gated.write({"typed.py": "new: str = 1\n"})
    assert "new errors were not looked for in typed.py" in gate(gated.client(session=name))["text"]


def test_a_todo_that_was_removed_unfinished_is_named(agent):
    agent.call("todo", action="add", text="The hard part")
    agent.call("todo", action="clear", force=True)
    assert gate(agent)["warnings"] == ["Todos were removed, and not done: The hard part"]


def test_removed_tests_and_symbols_that_are_still_used_are_named(gated, name):
    files = {"lib.py": "def helper():\n    pass\n", "use.py": "helper()\n", "t.py": "def test_it():\n    pass\n"}
    gated.write(files)
    agent = gated.client(session=name)
    agent.call("write", path="lib.py", content="\n", force=True)
    (gated.root / "t.py").unlink()
    warnings = "\n".join(gate(agent)["warnings"])
    assert "test_it (t.py)" in warnings
    assert "helper was removed from lib.py, and is still named in use.py" in warnings


def test_with_nothing_to_prove_it_is_unverified(gated, name):
    gated.configure("")
    agent = gated.client(session=name)
    agent.call("write", path="app.py", content=BAD)
    verdict = gate(agent, **FINE_WORDS)
    assert (verdict["verdict"], verdict["mayStop"], verdict["changed"]) == ("unverified", True, ["app.py"])


def test_a_check_that_failed_before_the_task_is_not_held_against_it_unless_bound(gated, name):
    gated.write({"app.py": BAD})
    agent = gated.client(session=name)
    assert not agent.call("check", name="test")["receipt"]["passed"]
    agent.edit("notes.md", "SWAP 1:", "+two")
    for _ in range(3):
        verdict = gate(agent)
        assert (verdict["verdict"], verdict["mayStop"]) == ("unverified", True)
    agent.call("specGate", objective="Mend it", acceptanceCriteria=[BOUND])
    assert gate(agent)["verdict"] == "failed"


@pytest.mark.parametrize("by", ["agent", "person"])
def test_a_failure_that_was_mended_outside_the_files_is_run_again(gated, name, by):
    gated.configure(checks(test=python(f"open('.git/{name}')")))
    agent = gated.client(session=name)
    agent.call("route", prompt="Fix the typo")
    agent.edit("notes.md", "SWAP 1:", "+two")
    receipt = agent.call("check", name="test")["receipt"]
    verdict = gate(agent)
    assert (verdict["verdict"], verdict["receipts"]) == ("failed", [receipt])
    gated.write({f".git/{name}": "installed"})
    if by == "person":
        agent.call("route", prompt="continue")
    assert gate(agent)["verdict"] == "passed"


@pytest.mark.parametrize("outcome", ["blocked", "deferred"])
def test_an_honest_stop_always_gets_through(agent, outcome):
    agent.call("route", kind="parallel-work")
    agent.call("write", path="app.py", content=BAD)
    agent.call("todo", action="add", text="Mend it")
    assert agent.refusal("structuralGate", outcome=outcome, reason=" ").code == -32602
    verdict = gate(agent, outcome=outcome, reason="The API key is missing")
    assert (verdict["verdict"], verdict["mayStop"]) == (outcome, True)
    assert all(words in unmet(verdict) for words in ("Mend it", "spec_gate", "no current receipt"))
    assert gate(agent, reuse=True)["verdict"] == outcome


def test_the_same_failure_three_times_lets_the_agent_go(agent):
    agent.call("write", path="app.py", content=BAD)
    verdicts = [gate(agent) for _ in range(4)]
    assert [(each["verdict"], each["mayStop"]) for each in verdicts] == [("failed", n >= 2) for n in range(4)]
    agent.call("write", path="app.py", content=BAD + "\n")
    assert not gate(agent)["mayStop"]


def test_an_agent_that_keeps_changing_things_in_vain_is_let_go_too(gated, agent):
    agent.call("todo", action="add", text="The impossible")
    for attempt in range(12):
        gated.write({"notes.md": f"{attempt}\n"})
        assert gate(agent)["mayStop"] == (attempt == 11)


def test_the_command_exits_with_0_only_for_a_pass(gated, name):
    def run(*words):
        return gated.run("structural-gate", "--session", name, *words)

    assert (run().returncode, run().stdout.startswith("Verdict: passed.")) == (0, True)
    gated.write({"app.py": BAD})
    assert (run().returncode, json.loads(run("--json").stdout)["verdict"]) == (1, "failed")
    assert run("blocked", "--reason", "No idea").returncode == 1
    assert run("blocked").returncode == 2


def test_the_task_survives_a_restart(own_gated):
    agent = own_gated.client(session="long")
    agent.call("route", prompt="Add a triple function")
    agent.call("specGate", objective="Add triple", scope=["app.py"], acceptanceCriteria=[BOUND])
    receipt = agent.call("check", name="test")["receipt"]
    own_gated.stop()
    agent = own_gated.client(session="long")
    assert gate(agent)["receipts"] == [receipt]
    own_gated.stop()
    own_gated.write({"notes.md": "two\n"})
    assert "notes.md changed outside the scope" in unmet(gate(own_gated.client(session="long")))


@pytest.mark.parametrize("outcome", ["complete", "blocked", None])
def test_a_finished_task_of_the_command_line_ends_overnight(own_gated, outcome):
    own_gated.run("spec-gate", "start", "--objective", "Mend", "--scope", "app.py")
    if outcome:
        own_gated.run("structural-gate", outcome, "--reason", "It is late")
    own_gated.stop()
    (path,) = own_gated.home.glob("state/*/state.sqlite3")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE tasks SET task = json_replace(task, '$.baseline.time', 0, '$.standing.mark.time', 0)")
    own_gated.write({"notes.md": "pulled\n"})
    assert ("outside the scope" in own_gated.run("structural-gate").stdout) == (outcome != "complete")
