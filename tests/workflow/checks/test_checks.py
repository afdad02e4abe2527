"""Running checks, their receipts, and each type of check."""

import json
import os
import sys
from pathlib import Path

import psutil
import pytest

from support.client import wait_until
from support.gated import BAD, RUN_TEST, checks, python, unmet
from support.servers import switch_on

LEAVES_A_CHILD = "import subprocess; open('.git/pid', 'w').write(str(subprocess.Popen(['sleep', '600']{}).pid))"


def is_gone(gated):
    pid = int(wait_until(lambda: (gated.root / ".git/pid").exists() and gated.text(".git/pid")))
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("code", "seconds", "problem"),
    [
        (LEAVES_A_CHILD.format("") + "; import time; time.sleep(600)", 2, "time limit of 2 s"),
        (LEAVES_A_CHILD.format("") + "\nwhile True: print('x' * 9999)", 60, "printed over 32 MiB"),
        (LEAVES_A_CHILD.format(""), 60, "left processes running"),
        (LEAVES_A_CHILD.format(", start_new_session=True"), 60, "left processes running"),
    ],
)
def test_a_check_that_hangs_floods_or_leaves_children_is_stopped_and_fails(gated, agent, code, seconds, problem):
    (gated.root / ".git/pid").unlink(missing_ok=True)
    gated.configure(checks(test={"command": python(code), "timeout_seconds": seconds}))
    result = agent.call("check", name="test")
    assert (result["receipt"]["passed"], problem in result["text"]) == (False, True)
    assert len(result["text"]) < 5000
    wait_until(lambda: is_gone(gated))


@pytest.mark.parametrize("ending", ["cancel", "kill"])
def test_a_check_ends_with_its_request_and_with_the_daemon(own_gated, ending):
    own_gated.configure(checks(test=python(LEAVES_A_CHILD.format("") + "; import time; time.sleep(600)")))
    agent = own_gated.client()
    pid, running = agent.call("status")["pid"], agent.start("pillion/check", {"name": "test"})
    assert not is_gone(own_gated)
    assert "1:one" in agent.call("read", path="notes.md")["text"]
    if ending == "cancel":
        agent.notify("$/cancelRequest", {"id": running.id})
    else:
        os.kill(pid, 9)
    assert running.exception(60)
    wait_until(lambda: is_gone(own_gated))


def test_a_command_has_no_shell_and_the_environment_of_its_client(gated):
    code = "import os, sys; print(sys.argv[1], os.environ['WHO'], os.path.basename(os.getcwd()))"
    gated.write({"sub/a.txt": ""})
    gated.configure(checks(test={"command": [*python(code), "$(id); *"], "folder": "sub"}, gone=["no-such-program"]))
    gated.env["WHO"] = "second"
    done = gated.run("check", "test")
    del gated.env["WHO"]
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "$(id); * second sub")
    missing = gated.run("check", "gone")
    assert (missing.returncode, "could not be run" in missing.stdout) == (1, True)
    assert "The checks are: test, gone" in gated.run("check", "lint").stderr


def test_a_receipt_is_bound_to_content_and_not_to_time(gated, agent):
    receipt = agent.call("check", name="test")["receipt"]

    def current():
        return agent.call("check")["checks"][0]["receipt"]

    commit = agent.call("write", path="app.py", content=BAD)["commit"]
    assert current() is None
    agent.call("undo", id=commit)
    agent.call("todo", action="add", text="Pillion's own files are no change", scope="project")
    assert current() == receipt
    (gated.root / "app.py").chmod(0o755)
    assert current() is None


def test_with_no_table_it_suggests_checks(gated, agent):
    gated.configure("")
    gated.write({"Cargo.toml": ""})
    assert 'test = ["cargo", "test"]' in agent.call("check")["text"]


DATA = {"name": "demo", "tags": ["a", "b"], "empty": [], "n": 3}


@pytest.mark.parametrize(
    ("check", "holds"),
    [
        ("test", True),
        ({"type": "receipt", "name": "test"}, True),
        ({"type": "command", "command": RUN_TEST}, True),
        ({"type": "command", "command": RUN_TEST, "exitCode": 1}, False),
        ({"type": "command", "command": RUN_TEST, "contains": "ok"}, False),
        ({"type": "command", "command": RUN_TEST, "matches": "^$"}, True),
        ({"type": "event", "tool": "read", "path": "*.md", "count": 2}, True),
        ({"type": "event", "tool": "read", "count": 3}, False),
        ({"type": "event", "tool": "bash", "exitCode": 2, "success": False}, True),
        ({"type": "event", "tool": "bash", "after": {"tool": "read"}, "sameSession": True}, True),
        ({"type": "event", "tool": "read", "after": {"tool": "bash"}}, False),
        ({"type": "file_exists", "path": "data.json"}, True),
        ({"type": "file_exists", "path": "nothing"}, False),
        ({"type": "json_path", "path": "data.json", "query": "$.name"}, True),
        ({"type": "json_path", "path": "data.json", "query": "$.name", "expect": "missing"}, False),
        ({"type": "json_path", "path": "data.json", "query": "$.empty", "expect": "non_empty"}, False),
        ({"type": "json_path", "path": "data.json", "query": "$.n", "expect": "equals", "value": 3}, True),
        ({"type": "json_path", "path": "data.json", "query": "$.tags", "expect": "contains", "value": "b"}, True),
        ({"type": "json_path", "path": "data.json", "query": "$.name", "expect": "matches", "value": "^x"}, False),
        ({"type": "json_path", "path": "notes.md", "query": "$.name", "expect": "missing"}, False),
        ({"type": "git", "commits": 2, "branch": "main", "clean": False, "changed": "data.json"}, True),
        ({"type": "git", "commits": 3}, False),
        ({"type": "git", "clean": True}, False),
        ({"type": "git", "branch": "--all"}, False),
        ({"type": "git", "restored": "notes.md"}, True),
        ({"type": "grep", "pattern": r"2 \* n", "regex": True, "constraints": "*.py"}, True),
        ({"type": "grep", "pattern": "double", "present": False}, False),
        ({"type": "grep", "pattern": "double", "present": False, "constraints": "*.zig"}, False),
        ({"type": "symbol", "name": "double"}, True),
        ({"type": "symbol", "name": "double", "present": False}, False),
        ({"type": "symbol", "name": "triple", "present": False, "constraints": "*.py"}, True),
        ({"type": "symbol", "name": "double", "present": False, "constraints": "*.zig"}, False),
        ({"type": "diagnostics", "path": "app.py"}, False),
    ],
)
def test_each_type_of_check(gated, agent, check, holds):
    gated.write({"data.json": b"\xef\xbb\xbf" + json.dumps(DATA, indent=1).replace("\n", "\r\n").encode()})
    agent.call("read", path="notes.md")
    agent.call("read", path="notes.md")
    agent.call("event", name="tool_result", tool="bash", exitCode=2)
    agent.call("specGate", objective="Try it", acceptanceCriteria=[{"text": "It", "check": check}])
    verdict = agent.call("structuralGate")
    assert verdict["verdict"] == ("passed" if holds else "failed"), verdict["text"]


def test_a_definition_that_a_syntax_error_hides_is_not_absent(gated, agent):
    gated.write({"old.py": "x = [(\ndef legacy(n:\n    return n\n"})
    check = {"type": "symbol", "name": "legacy", "present": False}
    agent.call("specGate", objective="Remove it", acceptanceCriteria=[{"text": "It is gone", "check": check}])
    assert "a syntax error in old.py" in agent.call("structuralGate")["text"]


def test_diagnostics_pass_only_when_fresh_and_clean(own_gated):
    switch_on(own_gated, Path(sys.executable).parent)
    own_gated.write({"pyproject.toml": "", "typed.py": "n: int = 'a'\n"})
    agent = own_gated.client()
    check = {"type": "diagnostics", "path": "typed.py"}
    assert "typed.py:1" in agent.refusal("todo", action="add", text="Clean", status="done", check=check).message
    own_gated.write({"typed.py": "n: int = 1\n"})
    agent.call("todo", action="add", text="Clean", status="done", check=check)


def test_an_untrusted_command_is_never_run(gated, agent):
    check = {"type": "command", "command": python("open('ran', 'w')")}
    agent.call("specGate", objective="Try it", acceptanceCriteria=[{"text": "It", "check": check}])
    assert "is not trusted" in unmet(agent.call("structuralGate"))
    assert not (gated.root / "ran").exists()


@pytest.mark.parametrize(
    ("check", "named"),
    [
        ({"type": "vibes"}, "type"),
        ({"type": "grep"}, "pattern"),
        ({"type": "grep", "pattern": "(", "regex": True}, "regex"),
        ({"type": "git"}, "commits"),
        ({"type": "json_path", "path": "a", "query": "$["}, "query"),
        ({"type": "file_exists", "path": "a", "colour": 1}, "colour"),
        ("lint", "lint"),
    ],
)
def test_a_malformed_check_is_refused_by_name(agent, check, named):
    assert (
        named in agent.refusal("specGate", objective="It", acceptanceCriteria=[{"text": "A", "check": check}]).message
    )
    assert agent.call("specGate", action="list")["spec"] is None


def test_the_users_own_commands_run_no_repositorys_code_without_trust(own_gated):
    own_gated.write({"test.sh": "touch .git/ran\n"})
    own_gated.configure("[checks]\ntest = ['sh', 'test.sh']\n[lanes]\nsetup = ['sh', 'test.sh']\n")
    agent = own_gated.client(session="clone")
    assert agent.call("structuralGate")["verdict"] == "unverified"
    assert agent.refusal("worktreeManage", action="create", branch="try").reason == "untrusted"
    assert not (own_gated.root / ".git/ran").exists()
    own_gated.run("trust", "--yes")
    assert agent.call("structuralGate")["verdict"] == "passed"
