"""Approval boundaries hold for actions, whatever the prompt said."""

import json
import os

import pytest

from support.gated import BAD, RUN_TEST, checks, unmet


def stop(agent):
    return agent.call("structuralGate", reuse=True)


def is_open(agent, command="npm publish"):
    return agent.call("boundary", command=command)["confirmed"]


@pytest.mark.parametrize("word", ["yes, go ahead", "Yes, publish it", "Looks good, do that", "네, 진행해 주세요"])
def test_a_yes_opens_the_boundary_that_the_agent_stopped_at(agent, word):
    assert agent.call("route", prompt="Publish the package")["boundary"] == "publish"
    assert not is_open(agent)
    agent.call("structuralGate", outcome="blocked", reason="It awaits your word")
    assert agent.call("route", prompt=word)["confirmed"]
    assert (is_open(agent), is_open(agent, "git reset --hard")) == (True, False)
    assert agent.call("structuralGate")["verdict"] == "passed"
    agent.call("route", prompt="What next?")
    assert not is_open(agent)


@pytest.mark.parametrize(("answer", "word"), [(None, "yes"), ("no", "yes"), ("unasked", "Yes, but do not publish it")])
def test_no_other_yes_does(agent, answer, word):
    agent.call("route", prompt="Publish the package")
    if answer:
        agent.call("approval", boundary="publish", answer=answer)
    stop(agent)
    agent.call("route", prompt=word)
    assert not is_open(agent)


@pytest.mark.parametrize("has_worked", [False, True])
def test_an_agent_that_stops_at_a_no_ends_blocked(agent, has_worked):
    agent.call("route", prompt="Bring es in Produktion")
    if has_worked:
        agent.call("write", path="app.py", content=BAD)
    agent.call("boundary", command="./deploy.sh")
    agent.call("approval", boundary="deploy", answer="no")
    verdict = stop(agent)
    assert (verdict["verdict"], verdict["mayStop"], "`test` failed" in unmet(verdict)) == ("blocked", True, has_worked)
    assert len(verdict["unmet"]) == has_worked


def test_a_no_lets_no_later_work_off(agent):
    agent.call("route", prompt="Fix double")
    agent.call("approval", boundary="secrets", answer="no")
    agent.call("write", path="app.py", content=BAD)
    verdict = stop(agent)
    assert (verdict["verdict"], verdict["mayStop"], "declined" in verdict["warnings"][-1]) == ("failed", False, True)


def test_secret_files_are_found_in_a_tools_arguments(gated, agent):
    (gated.root / "plain").symlink_to(".env")
    (gated.root / "venv/.env").mkdir(parents=True)
    calls = [
        ("write", {"path": "@.env"}, [".env"]),
        ("read", {"paths": ["app.py", "tls/a.pem:1-3"]}, ["tls/a.pem"]),
        ("read", {"path": "plain"}, [".env"]),
        (
            "edit",
            {"input": "[a.py#0123456789ABCDEF]\nMOVE id_rsa\n[.ENV.local]\nCREATE:\n+[b.key]"},
            ["id_rsa", ".ENV.local"],
        ),
        ("grep", {"pattern": ".env", "constraints": "src/ !.env"}, []),
        ("write", {"path": ".env.example"}, []),
        ("read", {"paths": ["src/auth/secrets.py", "venv/.env", "a\0.key", 3]}, []),
        ("find", {"constraints": ".env"}, []),
    ]
    found = [(tool, given, agent.call("boundary", tool=tool, arguments=given)["files"]) for tool, given, _ in calls]
    assert found == calls
    assert agent.refusal("boundary").code == -32602


def test_no_change_reaches_a_secret_file_without_the_persons_word(gated, agent):
    gated.write({"prod.env": "K=old\n", "notes.md": "old\n"})
    gated.commit()
    agent.call("route", prompt="Ersetze old durch new")
    refusal = agent.refusal("replace", old="old", new="new", all=True, constraints="*.env *.md")
    assert (refusal.reason, gated.text("prod.env"), gated.text("notes.md")) == ("blocked", "K=old\n", "old\n")
    agent.call("write", path=".env.example", content="K=\n")
    agent.call("approval", boundary="secrets", answer="yes", files=[".env"])
    agent.call("write", path=".env", content="K=1\n")
    assert agent.refusal("write", path="a.key", content="x").reason == "blocked"
    agent.call("route", prompt="yes")
    agent.call("replace", old="old", new="new", all=True, constraints="*.env *.md")
    assert gated.text("prod.env") == "K=new\n"
    gated.client(session="person").call("write", path="b.key", content="x")


@pytest.mark.parametrize(
    ("answers", "may_change", "verdict"),
    [
        ([("left", "write")], False, "blocked"),
        ([("yes", "write"), ("left", "write")], False, "blocked"),
        ([("yes", "write"), ("no", "write")], False, "blocked"),
        ([("left", "read"), ("yes", "read")], False, "blocked"),
        ([("left", "write"), ("yes", "write")], True, "passed"),
    ],
)
def test_only_a_yes_to_a_change_lets_a_replacement_reach_the_file(gated, agent, answers, may_change, verdict):
    gated.write({"prod.env": "K=old\n"})
    agent.call("route", prompt="Ersetze old durch new")
    for answer, tool in answers:
        agent.call("approval", boundary="secrets", answer=answer, files=["prod.env"], tool=tool)
    (agent.call if may_change else agent.refusal)("replace", old="K=old", new="K=new", all=True, constraints="prod*")
    assert (gated.text("prod.env") == "K=new\n", stop(agent)["verdict"]) == (may_change, verdict)


def test_a_yes_to_one_action_does_not_undo_the_no_to_another(agent):
    agent.call("route", prompt="Deploy it")
    agent.call("approval", boundary="deploy", answer="no")
    agent.call("approval", boundary="secrets", answer="yes", files=[".env"], tool="read")
    assert stop(agent)["verdict"] == "blocked"


@pytest.mark.parametrize(("answers", "earlier"), [(["left"], "blocked"), (["left", "yes"], None)])
def test_the_next_prompt_records_a_turn_that_a_no_cut_short(agent, answers, earlier):
    agent.call("route", prompt="Deploy it")
    for answer in answers:
        agent.call("approval", boundary="deploy", answer=answer)
    agent.call("route", prompt="What would that have done?")
    assert stop(agent).get("earlier") == earlier
    agent.call("write", path="app.py", content=BAD)
    assert stop(agent)["verdict"] == "failed"


def test_a_private_key_is_secret_whatever_its_name(gated, agent):
    key = "-----BEGIN OPENSSH PRIVATE KEY-----\nold\n"
    keys = {"ci/robot": key, "saved.txt": f"\ufeff{key}", "gcp.json": json.dumps({"type": "a", "private_key": key})}
    others = {"parser.py": f"HEADER = {key!r}\n", "site.crt": key.replace("OPENSSH PRIVATE KEY", "CERTIFICATE")}
    gated.write(keys | others)
    os.mkfifo(gated.root / "pipe")
    agent.call("route", prompt="Ersetze old durch new")
    assert agent.call("boundary", tool="read", arguments={"paths": [*keys, *others, "pipe"]})["files"] == list(keys)
    (gated.root / "pipe").unlink()
    assert agent.call("boundary", command="cat ci/robot")["boundary"] == "secrets"
    assert agent.refusal("replace", old="old", new="new", all=True, constraints="ci/").reason == "blocked"


def test_only_the_person_can_allow_a_boundary_for_good(gated, agent):
    gated.write({"pillion.toml": '[gates]\nallow = ["deploy", "publish"]\n'})
    gated.configure(checks(test=RUN_TEST) + '[gates]\nallow = ["publish"]\n')
    assert (is_open(agent), is_open(agent, "./deploy.sh")) == (True, False)
    gated.write({"pillion.toml": '[gates]\nallow = ["everything"]\n'})
    assert "'everything'" in agent.call("check")["text"]


def test_an_open_boundary_lets_no_other_through_in_one_command(agent):
    both = "git push && cat .env"
    agent.call("route", prompt="Veröffentliche das bitte jetzt")
    for boundary in "publish", "secrets":
        crossing = agent.call("boundary", command=both)
        assert (crossing["boundary"], crossing["confirmed"]) == (boundary, False)
        agent.call("approval", boundary=boundary, answer="unasked")
        stop(agent)
        agent.call("route", prompt="yes")
    assert is_open(agent, both)
    agent.call("route", prompt="What next?")
    assert agent.call("boundary", command=both)["unconfirmed"] == ["publish", "secrets"]


def test_a_yes_counts_though_the_rest_of_the_work_has_passed(agent):
    agent.call("route", prompt="Fix the typo")
    agent.call("approval", boundary="publish", answer="unasked")
    agent.edit("notes.md", "SWAP 1:", "+two")
    assert stop(agent)["verdict"] == "passed"
    agent.call("route", prompt="yes")
    assert is_open(agent)
