"""Where boundaries apply, no tool that comes upon a secret file shows its lines before the person's yes."""

import json

import pytest

from support.gated import RUN_TEST, checks

MARK = "hunter2zebra"
FILES = {
    "prod.env": f"payment_token={MARK}\n",
    "conf/secrets.yaml": f"payment_token: {MARK}\n",
    "ci/robot": f"-----BEGIN OPENSSH PRIVATE KEY-----\npayment_token {MARK}\n",
    "tests/certs/server.key": "fixture\n",
    "pay.py": "def payment_token():\n    return None\n",
}
MATCHING = ["ci/robot", "conf/secrets.yaml", "prod.env"]
# A tool, its params, and whether it refuses.
CALLS = [
    ("grep", {"pattern": "payment_token"}, False),
    ("grep", {"pattern": "payment.token", "mode": "regex", "multiline": True}, False),
    ("grep", {"pattern": "payment_tok.n"}, False),
    ("grep", {"pattern": "hunter2zebro"}, False),
    ("grep", {"pattern": "local_token", "includeIgnored": True}, False),
    ("multiGrep", {"patterns": ["payment_token", "absent"]}, False),
    ("explore", {"query": "where is the payment token"}, False),
    ("outline", {"query": "payment_token"}, False),
    ("read", {"path": "prod.env"}, True),
    ("git", {"action": "show"}, False),
    ("git", {"action": "blame", "path": "prod.env"}, True),
    ("replace", {"old": "payment_token", "new": "x", "constraints": "*"}, True),
    ("replace", {"old": "payment_tokan", "new": "x", "constraints": "conf/"}, True),
    ("replace", {"old": "payment_tokan", "new": "x", "path": "prod.env"}, True),
]


@pytest.fixture
def routed(gated, agent):
    gated.write(FILES | {".gitignore": ".env\n", ".env": f"local_token={MARK}\n"})
    gated.commit()
    agent.call("route", prompt="Fix the payment")
    return agent


def reply(agent, tool, params, is_refused):
    return agent.refusal(tool, **params).message if is_refused else json.dumps(agent.call(tool, **params))


def left_out(result):
    return [each["path"] for each in result["skippedPaths"] if each["reason"] == "secret"]


def test_each_tool_says_what_it_leaves_out_and_shows_it_after_a_yes(routed):
    for call in CALLS:
        text = reply(routed, *call)
        assert (MARK in text, "Left out as secret" in text) == (False, True), (call, text)
    routed.call("approval", boundary="secrets", answer="unasked")
    routed.call("route", prompt="yes")
    for tool, params, is_refused in CALLS:
        text = reply(routed, tool, params, is_refused and tool == "replace")
        assert (MARK in text, "Left out as secret" in text) == (True, False), (tool, params, text)


def test_only_the_secret_files_that_match_are_named(routed):
    found = routed.call("grep", pattern="payment_token")
    assert ([each["path"] for each in found["matches"]], left_out(found)) == (["pay.py"], MATCHING)
    assert not routed.call("outline", query="payment_token")["complete"]
    assert not routed.call("explore", query="where is the payment token")["complete"]
    assert "No matches" not in routed.call("grep", pattern="fixture")["text"]
    for pattern in "double", "absent":
        assert "secret" not in json.dumps(routed.call("grep", pattern=pattern))
    assert "tests/certs/server.key" in routed.call("find", query="server.key")["text"]


def test_settings_that_may_hold_credentials_are_secret_only_if_they_do(gated, routed):
    secret = {
        ".npmrc": "# padding\r\n" * 200 + "//registry.example/:_authToken=FAKE\r\n",
        ".envrc": "use flake\nexport K=FAKE\n",
        "terraform.tfvars": 'k = "FAKE"\n',
        "terraform.tfstate": '{"FAKE": 1}\n',
        "prod.tfvars": 'db_password = "FAKE"\n',
        "pip.conf": "index-url = https://me:FAKE@index.example\n",
        ".mcp.json": '{"env": {"STRIPE_KEY": "FAKE"}}\n',
        "nuget.config": '<add key="ClearTextPassword" value="FAKE" />\n',
        ".m2/settings.xml": "<password>FAKE</password>\n",
        "auth.json": '{"password": "FAKE"}\n',
        "b/prod.tfvars": 'db_pass = "FAKE"\n',
        "b/gradle.properties": "signingKey=FAKE\n",
        "d/gradle.properties": "mavenPass=FAKE\n",
        "b/.mcp.json": '{"args": [\n"--api-key",\n"FAKE"]}\n',
        "b/pip.conf": "index-url = https://FAKE0123456789abcdefgh@index.example\n",
    }
    plain = {
        "a/.npmrc": "# FAKE\nalways-auth=true\n//registry.example/:_authToken=${NPM_TOKEN}\n",
        "a/.envrc": '# FAKE\nuse flake\nexport PATH="$PWD/bin:$PATH"\nexport DEBUG=1\n',
        "dev.tfvars": 'secret_name = "FAKE"\ntoken_ttl = 60\npassword = ""\nssh_public_key = "ssh-rsa A"\n',
        "a/.mcp.json": '{"FAKE": {"headers": {"Authorization": "Bearer ${TOKEN}"}}}\n',
        ".envrc.example": "export K=FAKE\n",
        "locales/en/auth.json": '{"password": "FAKE"}\n',
        "c/dev.tfvars": 'hash_key = "FAKE"\nbypass = "on"\nvpn_passthrough = "on"\n',
        "c/.mcp.json": '{"args": ["--api-key", "${KEY}", "--name", "FAKE"]}\n',
    }
    gated.write(secret | plain)
    assert {each["path"] for each in routed.call("grep", pattern="FAKE")["matches"]} == set(plain)
    assert routed.call("boundary", tool="read", arguments={"paths": [*secret, *plain]})["files"] == list(secret)
    assert routed.call("boundary", command="cat *.tfvars")["boundary"] == "secrets"
    assert routed.refusal("replace", path=".npmrc", old="registry", new="r").reason == "blocked"
    assert routed.call("replace", path="a/.npmrc", old="registry", new="r")["commit"]
    gated.commit()
    gated.write({"prod.tfvars": ""})
    assert "FAKE" not in routed.call("git", action="diff")["text"]


def test_a_turn_that_no_prompt_began_is_bound_too(gated, agent):
    """As when a task in the background wakes a conversation that has just been cleared."""
    gated.write(FILES)
    agent.call("route", steering=True)
    assert left_out(agent.call("grep", pattern="payment_token")) == MATCHING


def test_a_yes_to_a_read_holds_for_that_file_until_a_no_or_the_next_prompt(routed):
    def after(answer):
        routed.call("approval", boundary="secrets", answer=answer, files=["prod.env"], tool="read")
        return left_out(routed.call("grep", pattern="payment_token"))

    assert [after("yes"), after("left"), after("yes")] == [MATCHING[:2], MATCHING, MATCHING[:2]]
    routed.call("route", prompt="Now fix the refund")
    assert left_out(routed.call("grep", pattern="payment_token")) == MATCHING


def test_nothing_is_left_out_where_no_boundary_applies(gated, routed):
    assert len(gated.client(session="person").call("grep", pattern=MARK)["matches"]) == 3
    for setting in "enabled = false", 'allow = ["secrets"]':
        gated.configure(f"{checks(test=RUN_TEST)}[gates]\n{setting}\n")
        assert len(routed.call("grep", pattern=MARK)["matches"]) == 3


def test_no_child_agent_can_fetch_them(gated, routed, monkeypatch):
    monkeypatch.setitem(gated.env, "RLM_DEPTH", "1")
    child = gated.client(session="child")
    assert left_out(child.call("grep", pattern="payment_token")) == MATCHING
    assert routed.refusal("rlmQuery", prompt="Quote it", contextFile="prod.env").reason == "blocked"


def test_a_dry_run_and_the_changes_of_others_show_no_secret(gated, routed):
    refusal = routed.refusal("replace", old="payment_token", new="x", constraints="*", all=True, dryRun=True)
    assert (refusal.reason, MARK in refusal.message) == ("blocked", False)
    commit = gated.client(session="owner").call("replace", path="prod.env", old="payment", new="pay")["commit"]
    for result in routed.call("diff", of="owner"), routed.call("history", id=commit):
        assert (MARK in json.dumps(result), "prod.env" in result["text"]) == (False, True)
    assert routed.refusal("history", id=commit, path="prod.env").reason == "blocked"


def test_a_change_that_was_let_through_is_never_answered_with_a_refusal(gated, routed):
    assert routed.edit("notes.md", "SWAP 1:", "+-----BEGIN PRIVATE KEY-----")["commit"]
    assert routed.call("undo")["commit"]
    assert gated.text("notes.md") == "one\n"


def test_a_key_that_is_gone_is_not_shown_from_the_past(gated, routed):
    owner = gated.client(session="owner")
    commit = owner.edit("ci/robot", "REMOVE")["commit"]
    calls = [
        ("git", {"action": "diff"}, False),
        ("git", {"action": "show"}, False),
        ("git", {"action": "blame", "path": "ci/robot", "revision": "HEAD"}, True),
        ("diff", {"of": "owner"}, False),
        ("history", {"id": commit}, False),
        ("history", {"id": commit, "path": "ci/robot"}, True),
    ]
    for call in calls:
        text = reply(routed, *call)
        assert (MARK in text, "Left out as secret" in text) == (False, True), (call, text)
    assert MARK in owner.call("git", action="diff")["text"]


def test_undoing_the_change_of_another_to_a_secret_file_needs_a_yes(gated, routed):
    owner = gated.client(session="owner")
    changed = owner.call("replace", path="prod.env", old="payment", new="pay")["commit"]
    removed = owner.edit("ci/robot", "REMOVE")["commit"]
    for params in {"id": changed}, {"id": changed, "dryRun": True}, {"id": removed}, {"path": ".", "of": "owner"}:
        refusal = routed.refusal("undo", **params)
        assert (refusal.reason, MARK in refusal.message) == ("blocked", False)
    routed.call("route", prompt="yes")
    assert routed.call("undo", id=changed)["commit"]
