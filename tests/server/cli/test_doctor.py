"""`pillion doctor`, on all but language servers."""

import inspect
import json
import os
import shutil
import signal

import pytest

import install_pi
from pillion.server.cli.commands.installation import TESTED_PI
from pillion.server.version import VERSION
from support.client import wait_until
from support.gated import checks


@pytest.fixture
def person(project, tmp_path):
    """With a home of their own, and git alone on PATH."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    kept = {name: value for name, value in project.env.items() if name.startswith(("PILLION_HOME", "GIT_", "COVERAGE"))}
    project.env = kept | {"HOME": str(tmp_path / "person"), "PATH": str(tmp_path / "bin")}
    return project


def examined(person):
    done = person.run("doctor", "--json")
    findings = json.loads(done.stdout)["installation"]
    assert all(each["remedy"] for each in findings if each["state"] != "ok")
    assert done.returncode == any(each["state"] == "failed" for each in findings), done.stdout
    return {each["subject"]: each for each in reversed(findings)}


def states(person, *subjects):
    found = examined(person)
    return [found[subject]["state"] for subject in subjects]


def program(tmp_path, name, output):
    (tmp_path / "bin" / name).unlink(missing_ok=True)
    (tmp_path / "bin" / name).write_text(f"#!/bin/sh\necho '{output}'\n")
    (tmp_path / "bin" / name).chmod(0o755)


def test_each_clients_copy_is_examined_and_its_remedy_works(person, tmp_path):
    titles = {"pi": "Pi", "neovim": "Neovim", "claude-code": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI"}
    assert states(person, "clients", "daemon") == ["note", "ok"]
    for name in titles:
        person.run("setup", name)
    assert states(person, *titles.values()) == ["ok"] * 5

    home = tmp_path / "person"
    for record in (home / ".pi/agent/extensions/pillion", home / ".gemini/extensions/pillion"):
        record /= "installed.json"
        record.write_text(json.dumps(json.loads(record.read_text()) | {"version": "0.1.0"}))
    next(home.rglob("health.lua")).unlink()
    program(tmp_path, "pillion", "pillion 0.1.0")
    (home / ".claude.json").write_text('{"mcpServers": {"pillion": {"command": "pillion", "alwaysLoad": true}}}')
    hooks = home / ".codex/hooks.json"
    hooks.write_text(hooks.read_text().replace("/pillion hook", "/gone/pillion hook"))
    found = examined(person)
    assert [found[title]["state"] for title in titles.values()] == ["failed"] * 5
    for title in titles.values():
        assert person.run(*found[title]["remedy"].split("`")[1].split()[1:]).returncode == 0
    assert states(person, *titles.values()) == ["ok"] * 5
    (home / ".claude.json").write_text("{")
    assert states(person, "Claude Code") == ["note"]


def test_a_pi_package_and_the_extension_for_vs_code(person, tmp_path):
    package = tmp_path / "person/.pi/agent/ours/package.json"
    package.parent.mkdir(parents=True)
    (package.parents[1] / "settings.json").write_text('{"packages": ["npm:other", {"source": "ours"}]}')
    program(tmp_path, "code", f"pillion.pillion@{VERSION}")
    assert states(person, "VS Code") == ["note"]
    person.run("setup", "vscode")
    for version, state in (VERSION, "ok"), ("0.1.0", "failed"):
        package.write_text(json.dumps({"name": "pillion", "version": version}))
        program(tmp_path, "code", f"pillion.pillion@{version}")
        assert states(person, "Pi", "VS Code") == [state] * 2


def test_programs_are_held_to_their_versions(person, tmp_path):
    assert f"pi-coding-agent@~{TESTED_PI}.0" in inspect.getsource(install_pi)
    assert states(person, "git", "jj", "tmux", "pi") == ["ok", "note", "note", "note"]
    program(tmp_path, "tmux", "tmux 3.5a")
    for version, state in (f"{TESTED_PI}.7", "ok"), ("99.0.0", "note"), ("1.9.0", "failed"):
        program(tmp_path, "pi", version)
        assert states(person, "pi", "tmux") == [state, "ok"]
    (person.root / ".jj").mkdir()
    assert states(person, "jj") == ["failed"]


def test_checks_quests_and_the_daemon(person):
    assert states(person, "checks") == ["note"]
    person.write({"pillion.toml": checks(test=["git", "status"])})
    assert states(person, "checks") == ["failed"]
    person.run("trust", "--yes")
    agent = person.client()
    agent.call("quests", action="start")
    assert states(person, "checks", "daemon", "quests") == ["ok"] * 3

    person.configure(checks(lint=["./gone"]))
    agent.call("quests", clientVersion="0.0.1")
    pid = agent.call("status")["pid"]
    wait_until(lambda: states(person, "checks", "quests") == ["failed"] * 2)
    os.kill(pid, signal.SIGSTOP)
    try:
        assert states(person, "daemon") == ["failed"]
    finally:
        os.kill(pid, signal.SIGCONT)
