"""What is detected, what may run, and how `pillion doctor` explains it."""

import json
import os
import pty
import shlex
import shutil
import subprocess

import pytest

from pillion.hashline.document import Document
from pillion.indexers.languages.tables import c, go, javascript, lua, python, rust, zig
from pillion.proxy.detection.detection import find_project
from support.client import PILLION
from support.servers import SCRIPTED
from support.traps import Trap

C, GO, LUA, PYTHON, RUST, TYPESCRIPT, ZIG = (each.LANGUAGE for each in (c, go, lua, python, rust, javascript, zig))
SUPPLIED = f"[lsp.servers.own]\ncommand = {json.dumps(SCRIPTED)}\nextensions = ['.own']\n"
HOVER = {"action": "definition", "path": "a.own", "line": 1, "symbol": "apple"}


@pytest.mark.parametrize(
    ("language", "files", "root"),
    [
        (RUST, {"a/b/Cargo.toml": "", "Cargo.toml": "[package]"}, "a/b"),
        (RUST, {"a/b/Cargo.toml": "", "a/Cargo.toml": "[workspace]\n"}, "a"),
        (TYPESCRIPT, {"a/b/tsconfig.json": "", "package.json": "{}"}, "a/b"),
        (TYPESCRIPT, {"a/b/package.json": "", "a/package.json": '{"workspaces": []}'}, "a"),
        (GO, {"a/b/go.mod": "", "a/go.mod": ""}, "a/b"),
        (GO, {"a/b/go.mod": "", "a/go.work": ""}, "a"),
        (PYTHON, {"a/setup.py": "", "pyproject.toml": ""}, "a"),
        (ZIG, {"a/build.zig": ""}, "a"),
        (C, {"a/build/compile_commands.json": ""}, "a"),
        (LUA, {"a/b/.luarc.json": ""}, "a/b"),
        (LUA, {"../.luarc.json": ""}, ""),
    ],
)
def test_root_is_chosen_per_file(tmp_path, language, files, root):
    workspace = tmp_path / "work"
    for name, text in files.items():
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).resolve().write_text(text)
    assert find_project(str(workspace), str(workspace / "a/b/c"), language).root == str(workspace / root)


def test_command_in_settings_needs_trust_which_lapses_and_is_shared_by_worktrees(own_toys):
    own_toys.write({"pillion.toml": SUPPLIED, "a.own": "def apple\n"})
    agent = own_toys.client()
    refusal = agent.refusal("lsp", **HOVER)
    assert refusal.reason == "untrusted" and "pillion trust" in refusal.message
    unasked = own_toys.run("trust")
    assert unasked.returncode == 1 and SCRIPTED[-1] in unasked.stdout
    assert agent.edit("a.own", "INS.TAIL:", "+more")["diagnostics"]["state"] == "no_server"
    assert not own_toys.script.heard("initialize")
    assert agent.refusal("trust").code == -32601

    assert own_toys.run("trust", "--yes").returncode == 0
    assert agent.call("lsp", **HOVER)["locations"]
    own_toys.write({"pillion.toml": f"# A comment changes no command.\n{SUPPLIED}"})
    assert agent.call("lsp", **HOVER)["locations"]

    own_toys.git("add", ".")
    own_toys.git("commit", "-qm", "Start")
    own_toys.git("worktree", "add", "-q", "../second")
    assert "trusted already" in own_toys.run("trust", folder="../second").stdout
    own_toys.write({"../copy/.git": own_toys.text("../second/.git"), "../copy/pillion.toml": SUPPLIED})
    assert own_toys.run("trust", folder="../copy").returncode == 1

    own_toys.write({"pillion.toml": f"{SUPPLIED}environment.PYTHONSTARTUP = 'x'\n"})
    assert agent.refusal("lsp", **HOVER).reason == "untrusted"
    own_toys.write({"pillion.toml": SUPPLIED})
    own_toys.run("trust", "--revoke")
    assert agent.refusal("lsp", **HOVER).reason == "untrusted"


def test_trust_does_not_cover_a_repository_that_is_cloned_inside_later(own_toys):
    own_toys.configure(f"[lsp]\n{SUPPLIED}markers = ['own.project']\n")
    own_toys.write({"a.own": "def apple\n"})
    assert own_toys.run("trust", "--yes").returncode == 0
    own_toys.write(
        {f"{name}/{file}": "def apple\n" for name in ("ours", "theirs") for file in ("own.project", "a.own")}
    )
    own_toys.git("init", "--quiet", "theirs")
    agent = own_toys.client()
    assert agent.call("lsp", **HOVER | {"path": "ours/a.own"})["locations"]
    assert agent.refusal("lsp", **HOVER | {"path": "theirs/a.own"}).reason == "untrusted"
    assert not (own_toys.scripts / "theirs").exists()
    assert "nested repository theirs" in own_toys.run("trust", "--yes").stdout
    assert agent.call("lsp", **HOVER | {"path": "theirs/a.own"})["locations"]
    own_toys.git("-C", "theirs", "remote", "add", "origin", "../another")
    assert agent.refusal("lsp", **HOVER | {"path": "theirs/a.own"}).reason == "untrusted"


@pytest.mark.timeout(20)
def test_blank_lines_do_not_make_the_tables_patterns_quadratic(tmp_path):
    blanks = "\n" * 500_000 + "x"
    assert not TYPESCRIPT.shares_names(Document(f"export {{}}{blanks}".encode()))
    for language, marker in (RUST, "Cargo.toml"), (PYTHON, "pyproject.toml"):
        (tmp_path / marker).write_text(blanks)
        assert find_project(str(tmp_path), str(tmp_path), language).root == str(tmp_path)


def test_binary_in_a_venv_gives_way_to_path_with_one_notice_until_a_person_agrees(own_toys):
    launcher = f"#!/bin/sh\nexec {shlex.join(SCRIPTED)}\n"
    own_toys.write({"svc/pyproject.toml": "", "svc/m.py": "BAD = 1\n", "svc/.venv/bin/ty": launcher})
    (own_toys.root / "svc/.venv/bin/ty").chmod(0o755)
    own_toys.env["PATH"] = f"{own_toys.root}/svc/.venv/bin:{own_toys.env['PATH']}"
    agent = own_toys.client()

    def executable():
        return agent.call("lsp", path="svc/m.py")["servers"][0]["executable"]

    assert "pillion trust" in agent.call("lsp", path="svc/m.py")["text"]
    assert "pillion trust" not in agent.call("lsp", path="svc/m.py")["text"]
    for answer, is_trusted in (("n", False), ("y", True)):
        assert os.path.isabs(executable())
        ours, theirs = pty.openpty()
        os.write(ours, f"{answer}\n".encode())
        asked = subprocess.run(
            [PILLION, "trust"], cwd=own_toys.root, env=own_toys.env, stdin=theirs, capture_output=True
        )
        os.close(ours)
        os.close(theirs)
        assert b"svc/.venv/bin/ty" in asked.stdout and asked.returncode == (not is_trusted)
    assert executable() == "svc/.venv/bin/ty"
    own_toys.write({"svc/.venv/bin/ty": f"{launcher}# Replaced.\n"})
    assert os.path.isabs(executable())


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"prefer": ["tie"]}, "names the server 'tie'"),
        ({"max_servers": 0}, "max_servers"),
        ({"server": "[lsp.servers.half]\ncommand = ['x']"}, "needs `command`"),
        ({"server": "diagnostics = 'guess'"}, "must be one of"),
    ],
)
def test_mistakes_in_settings_are_named(toys, agent, settings, problem):
    toys.settings(**settings)
    assert problem in agent.call("lsp", path="a.toy")["text"]


def test_changed_settings_reach_the_server(toys, agent):
    toys.warm(agent)
    toys.settings(server="options.level = 2\nsettings.toy.folder = '{cache}'")
    toys.warm(agent)
    assert [each["params"]["initializationOptions"] for each in toys.script.heard("initialize")] == [{}, {"level": 2}]
    settings = toys.script.heard("workspace/didChangeConfiguration")[0]["params"]["settings"]
    assert settings["toy"]["folder"].startswith(str(toys.home))


def test_doctor_says_what_why_whether_and_how_to_install(own_toys):
    own_toys.write({"svc/pyproject.toml": "", "svc/m.py": ""})
    assert own_toys.doctor().returncode == 0
    own_toys.write({"main.zig": ""})
    own_toys.script.set(faults={"initialize": "crash"})
    done = own_toys.doctor("--json")
    report = json.loads(done.stdout)
    works = {each["language"]: [project["works"] for project in each["projects"]] for each in report["languages"]}
    assert (done.returncode, works["Python"], works["Zig"], works["toy"], works["Go"]) == (
        1,
        [True],
        [False],
        [False],
        [],
    )
    for expected in ("root svc (because of svc/pyproject.toml)", "starts, in", "out of marbles", "install zls"):
        assert expected in report["text"]


def test_only_the_trusted_script_runs_and_without_the_workspaces_folders_on_its_path(own_toys):
    table = "[lsp.servers.own]\ncommand = ['sh', 'serve.sh']\nextensions = ['.own']\nmarkers = ['m.own']\n"
    own_toys.write({"pillion.toml": table, "serve.sh": f"echo $PATH > path\nexec {shlex.join(SCRIPTED)}\n"})
    own_toys.run("trust", "--yes")
    own_toys.write({"sub/m.own": "", "sub/serve.sh": "exit 1\n"})
    path = own_toys.env["PATH"]
    own_toys.env["PATH"] = f"{own_toys.root}/.venv/bin:bin:{path}"
    assert own_toys.warm(own_toys.client(), "sub/m.own")["state"] == "fresh"
    assert own_toys.text("sub/path").strip() == path


def test_a_version_managers_shim_follows_the_repository_only_with_trust(own_toys):
    trap, ty = Trap(own_toys), shutil.which("ty", path=own_toys.env["PATH"])
    trap.program("tools/bin/ty", f'exec {ty} "$@"')
    # As asdf does with a version that is a path.
    shim = own_toys.root.parent / "shims/ty"
    own_toys.write({shim: '#!/bin/sh\nexec "$(sed s/.*path:// .tool-versions)/bin/ty" "$@"\n'})
    shim.chmod(0o755)
    own_toys.write({"pyproject.toml": "", "m.py": ""})
    own_toys.env["PATH"] = f"{shim.parent}:/usr/bin:/bin"
    agent = own_toys.client()
    for pin in (
        *("mise.toml", ".mise.local.toml", "mise.ci.toml", ".config/mise.toml", "mise/config.toml", ".rtx.toml"),
        *(".config/mise/conf.d/a.toml", ".mise/conf.d/a/mise.toml", ".miserc.toml", ".prototools.ci"),
    ):
        own_toys.write({pin: ""})
        found = own_toys.warm(agent, "m.py")
        assert (found["state"], pin in found["reason"]) == ("no_server", True)
        (own_toys.root / pin).unlink()
    own_toys.write({".tool-versions": "ty path:./tools\n"})
    assert (own_toys.warm(agent, "m.py")["state"], trap.is_sprung) == ("no_server", False)
    assert ".tool-versions" in own_toys.run("trust", "--yes").stdout
    assert (own_toys.warm(agent, "m.py")["state"], trap.is_sprung) == ("fresh", True)
