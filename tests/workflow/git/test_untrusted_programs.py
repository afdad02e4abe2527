"""Git, and the programs on PATH, run nothing of a repository's until a person has agreed."""

import os
import shutil
import subprocess

import pytest

from support.traps import Trap


@pytest.fixture
def trap(own_gated):
    return Trap(own_gated)


def with_filter(project, trap, *git):
    """After this, any look at `notes.md` runs the filter."""
    project.git(*git, "config", "filter.x.clean", f"{trap.command}; cat")
    project.git(*git, "config", "filter.x.smudge", f"{trap.command}; cat")


def touch_all(folder):
    for file in folder.rglob("*.md"):
        os.utime(file, (1, 1))


CALLS = [
    ("worktreeManage", {"action": "create", "branch": "side"}),
    ("worktreeManage", {"action": "status", "branch": "main"}),
    ("branchSwitchGuard", {"targetBranch": "new", "createIfMissing": True}),
]


@pytest.mark.parametrize("where", ["repository", "submodule", "conditional include"])
def test_a_filter_in_gits_own_settings_needs_trust(own_gated, trap, where):
    own_gated.write({".gitattributes": "*.md filter=x\n"})
    own_gated.commit()
    if where == "submodule":
        own_gated.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(own_gated.root), "sub")
        own_gated.commit()
        with_filter(own_gated, trap, "-C", "sub")
    elif where == "repository":
        with_filter(own_gated, trap)
    else:
        own_gated.write({".git/later": f'[filter "x"]\nsmudge = "{trap.command}; cat"\n'})
        own_gated.git("config", "includeIf.onbranch:side.path", "later")
    touch_all(own_gated.root)
    agent = own_gated.client()
    assert {agent.refusal(tool, **params).reason for tool, params in CALLS} == {"untrusted"}
    assert agent.refusal("subagent", task="Work", write=True).reason == "untrusted"
    assert agent.call("find", query="git:modified")["files"] == []
    assert (agent.call("structuralGate")["verdict"], trap.is_sprung) == ("passed", False)

    assert ".git/config" in own_gated.run("trust", "--yes").stdout
    for tool, params in CALLS:
        agent.call(tool, **params)
    assert trap.is_sprung


def test_a_partial_clone_fetches_nothing_without_trust(own_gated):
    own_gated.git("switch", "--quiet", "--create", "other")
    own_gated.write({"notes.md": "two\n"})
    own_gated.commit()
    own_gated.git("switch", "--quiet", "main")
    own_gated.git("config", "uploadpack.allowFilter", "true")
    own_gated.git("clone", "--quiet", "--filter=blob:none", own_gated.root.as_uri(), "../partial")
    switch = "branch-switch-guard", "other", "--create-if-missing"
    packs = own_gated.root / "../partial/.git/objects/pack"
    before = sorted(packs.iterdir())
    assert ("pillion trust" in own_gated.run(*switch, folder="../partial").stderr, sorted(packs.iterdir())) == (
        True,
        before,
    )
    own_gated.run("trust", "--yes", folder="../partial")
    assert own_gated.run(*switch, folder="../partial").returncode == 0
    own_gated.run("stop", folder="../partial")
    assert own_gated.text("../partial/notes.md") == "two\n"


def test_a_checkout_stays_in_the_workspace_whatever_core_worktree_says(own_gated):
    own_gated.git("branch", "old")
    own_gated.write({"notes.md": "two\n"})
    own_gated.commit()
    shutil.copytree(own_gated.root, elsewhere := own_gated.root.with_name("elsewhere"))
    own_gated.git("config", "core.worktree", str(elsewhere))
    own_gated.client().call("branchSwitchGuard", targetBranch="old")
    assert (own_gated.text("notes.md"), (elsewhere / "notes.md").read_text()) == ("one\n", "two\n")


def test_the_workspaces_pi_needs_trust_which_lapses_when_it_changes(own_gated, trap):
    program = trap.program("node_modules/.bin/pi")
    person = own_gated.subfolder("sub")
    own_gated.env = own_gated.env | {"PATH": f"{program.parent}:/usr/bin:/bin"}
    agent = own_gated.client()
    assert (agent.refusal("subagent", task="Look").reason, trap.is_sprung) == ("untrusted", False)
    assert "node_modules/.bin/pi" in person.run("trust", "--yes").stdout
    agent.call("subagent", task="Look")
    assert trap.is_sprung
    trap.program("node_modules/.bin/pi", "# Replaced.")
    assert agent.refusal("subagent", task="Look").reason == "untrusted"


@pytest.mark.parametrize("flags", [(), ("--standalone",)])
def test_nothing_on_path_in_the_workspace_stands_in_for_what_pillion_starts(own_gated, trap, flags):
    for name in ("git", "jj", "tmux", "node"):
        folder = trap.program(f"node_modules/.bin/{name}", "exit 1").parent
    own_gated.write({"../bin/pi": "#!/usr/bin/env node\n", ".gitignore": "node_modules\n"})
    own_gated.commit()
    (pi := own_gated.root.parent / "bin/pi").chmod(0o755)
    own_gated.env["PATH"] = f"{folder}:node_modules/.bin:{pi.parent}:{own_gated.env['PATH']}"
    agent = own_gated.client(*flags)
    assert agent.call("structuralGate")["verdict"] == "passed"
    for tool, params in CALLS:
        agent.call(tool, **params)
    assert "node_modules/.bin" in agent.call("subagent", task="Work", write=True)["text"]
    agent.call("sourceRegistry", action="add", url=str(own_gated.root))
    agent.call("sourceRegistry", action="check")
    own_gated.doctor()
    own_gated.run("trust")
    assert not trap.is_sprung


@pytest.mark.parametrize("starts_the_daemon", [True, False])
def test_safe_directory_in_a_clients_variables_is_honoured(own_gated, starts_the_daemon):
    # Git's own switch for tests would be dropped with its other variables, so a wrapper sets it.
    wrapper = f'#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {shutil.which("git")} "$@"\n'
    own_gated.write({"../bin/git": wrapper, ".gitignore": "notes.md\n"})
    (git := own_gated.root.parent / "bin/git").chmod(0o755)
    own_gated.env["PATH"] = f"{git.parent}:{own_gated.env['PATH']}"
    assert subprocess.run([git, "status"], cwd=own_gated.root, env=own_gated.env, capture_output=True).returncode
    if not starts_the_daemon:
        assert own_gated.client().refusal("check", name="test").reason == "io"
    own_gated.env |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": "*"}
    agent = own_gated.client()
    assert agent.call("check", name="test")["receipt"]["passed"]
    assert [each["path"] for each in agent.call("grep", pattern="one")["matches"]] == ["notes.md"]
