"""The ways to get the extension into Pi: `pillion setup pi`, `pi install` and `ypi`; and `/update`."""

import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from pillion.server.version import VERSION
from support.client import PILLION, TIMEOUT_SECONDS

PACKAGE = Path(__file__).parents[3] / "editors/pi"
YPI = str(Path(PILLION).with_name("ypi"))
RESOURCES = ["autopilot", "skill:autopilot", "skill:prd-architect"]


def run(home, *command, **variables):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": TIMEOUT_SECONDS}
    return subprocess.run(command, cwd=home.project.root, env=home.env | variables, **options)


def install_package(home, source=PACKAGE):
    (home.folder / "bin").mkdir()
    (home.folder / "bin/pillion").symlink_to(PILLION)
    home.env["PATH"] += f":{home.folder / 'bin'}"
    assert run(home, "pi", "install", source).returncode == 0


def remove_setup(home):
    assert run(home, PILLION, "setup", "pi", "--remove").returncode == 0
    assert not (home.agent_folder / "extensions/pillion").exists()


def resources(pi):
    return sorted(name for name in pi.commands if name in RESOURCES)


def test_the_package_has_pillions_version():
    assert json.loads((PACKAGE / "package.json").read_text())["version"] == VERSION


@pytest.mark.parametrize("ways", ["setup", "package", "setup package", "npm"])
def test_one_copy_runs_with_its_skills(home, folder, ways):
    if "package" in ways:
        install_package(home)
    if "npm" in ways:
        home.env["npm_config_offline"] = "true"
        packed = run(home, "npm", "pack", PACKAGE, "--pack-destination", home.folder).stdout.split()[-1]
        install_package(home, f"npm:pillion@file:{home.folder / packed}")
    if "setup" not in ways:
        remove_setup(home)
    folder.write({"a.txt": "one\n"})
    pi = home.start()
    for step in lambda: None, lambda: pi.slash("reload-runtime"), lambda: pi.command("new_session"):
        step()
        # Pi would call them `effort:1` and `effort:2`.
        assert [name for name in pi.commands if name.startswith("effort")] == ["effort"]
        assert resources(pi) == RESOURCES
    assert "up to date" in pi.reply_to("update status")

    pi.prompt("/autopilot port the lexer")
    assert pi.request.last_text.startswith("port the lexer\n\nI am away")
    skills = re.findall(r"<location>(.*SKILL.md)</location>", pi.request.system_prompt)
    assert ["name: " in pi.call("read", path=skill) for skill in skills] == [True, True]
    assert pi.header("a.txt").startswith("[a.txt#")
    assert len(pi.notices) == 1


def test_resources_that_the_person_has_switched_off_stay_off(home):
    assert resources(home.start("--no-skills")) == ["autopilot"]
    assert resources(home.start("-np")) == RESOURCES[1:]
    install_package(home)
    remove_setup(home)
    home.configure(packages=[{"source": str(PACKAGE), "skills": []}])
    assert resources(home.start()) == ["autopilot"]


def test_a_read_only_child_is_shown_only_skills_that_it_may_read(home, folder):
    install_package(home)
    folder.write({"own/SKILL.md": "---\nname: own\ndescription: The project's\n---\n"})
    pi = home.start("--tools", "read", "--skill", "own", RLM_DEPTH="1")
    assert re.findall(r"<name>(.*)</name>", pi.request.system_prompt) == ["own"]


def test_the_skills_example_starts_the_spec_gate(project):
    project.write({"pillion.toml": '[checks]\ntest = ["true"]\n'})
    example = (PACKAGE / "skills/prd-architect/SKILL.md").read_text().partition("```json")[2].partition("```")[0]
    assert json.loads(example)["objective"] in json.dumps(project.client().call("specGate", **json.loads(example)))


def test_update_refreshes_an_old_copy_and_keeps_an_edited_one(home, open_terminal):
    copy = home.agent_folder / "extensions/pillion"
    template, record = copy / "prompts/autopilot.md", json.loads((copy / "installed.json").read_text())
    template.write_text("old")
    record["files"]["prompts/autopilot.md"] = hashlib.sha256(b"old").hexdigest()[:16]
    (copy / "installed.json").write_text(json.dumps(record | {"version": "0.0.1"}))

    terminal = open_terminal(home)
    terminal.screen("Type /update.")
    terminal.enter("/update status")
    terminal.screen(f"Installed Pillion: {VERSION} It differs in 1 file.")
    assert template.read_text() == "old"
    terminal.enter("/update")
    terminal.screen(f"Updated the extension from 0.0.1 to {VERSION}", without="Warning")
    assert template.read_bytes() == (PACKAGE / "prompts/autopilot.md").read_bytes()

    template.write_text("mine")
    terminal.enter("/update")
    terminal.screen("is not as Pillion installed it")
    assert template.read_text() == "mine"


def test_update_leaves_a_package_from_elsewhere_alone(home, tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "package", ignore=shutil.ignore_patterns("node_modules"))
    (package / "prompts/autopilot.md").write_text("other")
    install_package(home, package)
    remove_setup(home)
    pi = home.start()
    assert "where it came from" in pi.reply_to("update")
    assert not (home.agent_folder / "extensions/pillion").exists()
    (home.folder / "bin/pillion").unlink()
    assert "There is no `pillion`" in pi.reply_to("update status")


@pytest.mark.parametrize("has_others", [False, True])
def test_ypi_needs_no_setup_and_roots_a_new_tree(own_home, open_terminal, model, has_others):
    home = own_home
    install_package(home) if has_others else remove_setup(home)
    inherited = {"RLM_DEPTH": "2", "RLM_TRACE_ID": "theirs", "RLM_CHILD_MODEL": "mock/eyes"}
    model.responders["eyes"] = lambda request: request.say(f"skills: {'SKILL.md' in request.system_prompt}")
    terminal = open_terminal(home, program=YPI, **inherited)
    terminal.prompt("/skill:prd-architect a shop")
    assert "04_AGENT_SPEC.md" in terminal.request.last_text
    report = terminal.use("bash", command="rlm_query hello && rlm_cost && ! ls $(dirname $(which pillion))/python*")
    assert f"skills: {has_others}" in report
    assert "exited" not in report
    (job,) = home.project.client().call("jobs")["jobs"]
    assert (job["depth"], job["tree"] == "theirs") == (1, False)
    terminal.request.say("Done.")
    terminal.enter("/update status")
    screen = terminal.screen("up to date")
    assert str(PACKAGE) in "".join(screen.split())
    assert not re.search("Warning|conflict|collision|depth", screen), screen


def test_ypi_passes_pis_own_commands_on_and_explains_a_refusal(home):
    assert run(home, YPI, "install", PACKAGE).returncode == 0
    assert str(PACKAGE) in run(home, YPI, "list").stdout
    missing, in_child = run(home, YPI, PATH=str(home.folder)), run(home, YPI, PILLION_JOB="1234")
    assert (missing.returncode, "no `pi`" in missing.stderr) == (127, True)
    assert (in_child.returncode, "rlm_query" in in_child.stderr) == (1, True)
