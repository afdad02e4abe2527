"""Names and text mean the same under every locale, and the user's programs keep theirs."""

import json
import os
import shutil
import subprocess

import pytest

from support.gated import checks

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def without_locale(environment):
    return {name: value for name, value in environment.items() if not name.startswith(("LC_", "LANG", "PYTHONUTF8"))}


def test_a_daemon_and_its_clients_under_an_ascii_locale(project):
    usual, project.env = project.env, without_locale(project.env) | ASCII
    project.write({"naïve.txt": "café\n", "über/кот.py": "def größe(): pass\n"})
    assert "1:café" in project.run("read", "naïve.txt").stdout
    assert json.loads(project.run("grep", "--json", "café").stdout)["matches"][0]["path"] == "naïve.txt"
    assert "größe" in project.run("outline", "кот.py", folder="über").stdout
    assert "žádný" in project.run("read", "žádný").stderr
    assert project.run("write", "新.txt", "文").returncode == 0
    assert project.client(folder="über").call("read", path="../新.txt")["text"].endswith("1:文")
    project.env = usual
    assert "1:café" in project.run("read", "naïve.txt").stdout


@pytest.mark.parametrize("flags", [(), ("--standalone",)])
def test_the_index_under_an_ascii_locale(project, flags):
    project.env = without_locale(project.env) | ASCII
    project.write({f"é{n}.txt": f"word{n}x\n" * 10**6 for n in range(3)})
    agent = project.client(*flags)
    status = agent.call("status", wait=True)
    assert (status["index"]["pending"], status["index"]["problem"]) == (0, None)
    assert agent.call("grep", pattern="word1x", output="files")["files"][0]["path"] == "é1.txt"


def test_a_jobs_supervisor_under_an_ascii_locale(project, tmp_path):
    program = tmp_path / "bin/pi"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\necho "$PWD $GREETING $PYTHONUTF8" > {tmp_path}/seen\n')
    program.chmod(0o755)
    project.env = without_locale(project.env) | ASCII | {"GREETING": "grüß"}
    project.env["PATH"] = f"{program.parent}{os.pathsep}{project.env['PATH']}"
    (project.root / "über").mkdir()
    project.client(folder="über").call("subagent", task="Grüße")
    assert (tmp_path / "seen").read_text() == f"{project.root}/über grüß 0\n"


@pytest.mark.parametrize("locale", [ASCII, {}, {"LC_CTYPE": "POSIX"}, {"LC_CTYPE": "C.UTF-8"}])
def test_a_check_gets_the_users_own_locale(project, locale):
    project.env = without_locale(project.env) | locale | {"GREETING": "grüß"}
    project.configure(checks(env=["sh", "-c", "env > ../seen"]))
    assert project.run("check", "env").returncode == 0
    seen = dict(row.partition("=")[::2] for row in project.text("../seen").splitlines())
    assert {name: seen[name] for name in seen.keys() - without_locale(seen).keys()} == without_python(locale)
    assert seen["GREETING"] == "grüß"


def without_python(locale):
    return {name: value for name, value in locale.items() if name != "PYTHONCOERCECLOCALE"}


def test_arguments_that_were_typed_in_latin_1(folder, tmp_path):
    compiling = ["localedef", "-f", "ISO-8859-1", "-i", "en_US", tmp_path / "latin"]
    if not shutil.which("localedef") or subprocess.run(compiling, capture_output=True).returncode:
        pytest.skip("this system cannot compile a Latin-1 locale")
    folder.write({"a.txt": "café\n", os.fsdecode(b"caf\xe9.txt"): "old name\n"})
    folder.env = without_locale(folder.env) | {"LOCPATH": str(tmp_path), "LC_ALL": "latin"}
    assert "1:café" in folder.run("grep", b"caf\xe9").stdout
    assert "1:café" in folder.run("grep", "café").stdout
    assert "1:old name" in folder.run("read", b"caf\xe9.txt").stdout


def test_a_forced_write_from_standard_input_keeps_a_bom(folder):
    assert folder.run("write", "--force", "f", input=b"\xef\xbb\xbfa\r\n").returncode == 0
    assert folder.bytes("f") == b"\xef\xbb\xbfa\r\n"
