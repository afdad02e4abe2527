"""Watchers that a server registers, a second server, optional ones, and a server's word over the grammar's."""

import json

from support.client import wait_until
from support.servers import SCRIPTED, settled


def test_registered_watchers_hear_of_their_files_until_they_are_withdrawn(toys, agent):
    watchers = [
        {"globPattern": "**/*.{cfg,ini}"},
        {"globPattern": {"baseUri": "ROOT/data", "pattern": "*.csv"}, "kind": 1},
        {"globPattern": 7},
    ]
    registration = {"id": "w", "method": "workspace/didChangeWatchedFiles", "registerOptions": {"watchers": watchers}}
    toys.write({"data/old.csv": "a\n"})
    toys.script.set(requests=[["client/registerCapability", {"registrations": [registration]}]])
    toys.warm(agent)

    def heard():
        toys.warm(agent)
        changes = (
            each for told in toys.script.heard("workspace/didChangeWatchedFiles") for each in told["params"]["changes"]
        )
        return {(each["uri"].rpartition("/")[2], each["type"]) for each in changes if ".toy" not in each["uri"]}

    agent.edit("data/old.csv", "INS.TAIL:", "+b")
    toys.write({"deep/a.ini": "", "data/new.csv": "", "other.csv": "", "data/deeper/no.csv": ""})
    wait_until(lambda: heard() == {("a.ini", 1), ("new.csv", 1)})
    toys.script.set(requests=[["client/unregisterCapability", {"unregisterations": [registration]}]])
    toys.warm(agent)
    agent.call("write", path="late.cfg", content="a\n")
    assert heard() == {("a.ini", 1), ("new.csv", 1)}


def test_ruff_lints_formats_and_fixes_beside_ty_where_the_project_uses_it(toys, agent):
    toys.write({"pyproject.toml": "", "a.py": "import os\nx  =  1\n"})
    assert [each["name"] for each in agent.call("lsp", path="a.py")["servers"]] == ["ty"]
    toys.write({"pyproject.toml": "[tool.ruff.lint]\nselect = ['F']\n"})
    found = agent.call("lsp", path="a.py")
    assert [each["name"] for each in found["servers"]] == ["ty", "ruff"]
    assert [each["line"] for each in found["diagnostics"]["items"]] == [1]

    new = settled(agent, agent.edit("a.py", "INS.TAIL:", "+import sys", "+print(unknown)"))
    assert (new["state"], sorted(each["line"] for each in new["items"])) == ("fresh", [3, 4])
    assert [each["line"] for each in agent.call("lsp")["diagnostics"]["items"] if each["new"]] == [4, 3]
    agent.call("lsp", action="codeAction", path="a.py", line=1, title="Remove unused import")
    agent.call("lsp", action="format", path="a.py")
    assert toys.text("a.py") == "x = 1\nimport sys\n\nprint(unknown)\n"
    assert agent.call("lsp", action="hover", path="a.py", line=1, symbol="x")["server"]["name"] == "ty"


def test_a_missing_server_for_data_is_no_news_unless_it_is_asked_for(toys, agent):
    toys.write({"a.yaml": "a: 1\n"})
    toys.warm(agent)
    patch = agent.patch("a.yaml", "INS.TAIL:", "+b: 2") + "\n" + agent.patch("a.toy", "INS.TAIL:", "+more")
    result = agent.call("edit", input=patch)
    assert (result["diagnostics"]["state"], "YAML" in result["text"]) == ("fresh", False)
    assert "yaml-language-server" in agent.call("lsp", path="a.yaml")["diagnostics"]["reason"]


def test_a_running_server_overrules_the_grammar_but_only_where_it_agrees_with_the_text(toys, agent):
    toys.write({"pyproject.toml": "[project]\nname = 'a'\nrequires-python = '>=3.14'\n", "a.py": "import os\n"})
    # This default is nested more deeply than the grammar's mask for it reaches.
    # The template string keeps Python 3.13's own parser from vouching for the line.
    valid = ["+def f[T = dict[str, dict[str, list[list[list[int]]]]]](): return t''"]

    def strict(*rows):
        return {"input": agent.patch("a.py", "INS.TAIL:", *rows), "strict": True}

    assert agent.refusal("edit", **strict(*valid)).reason == "syntax"
    toys.warm(agent, "a.py")
    assert agent.call("edit", **strict(*valid, "+print(unknown)"))["warnings"] == []
    assert agent.refusal("edit", **strict("+def g(:")).reason == "syntax"
    assert [each["line"] for each in toys.warm(agent, "a.py")["items"]] == [3]


def test_a_server_that_finds_no_syntax_errors_at_all_overrules_nothing(toys, agent):
    toys.settings(
        server=f"[lsp.servers.mute]\ncommand = {json.dumps(SCRIPTED)}\nlanguage = 'ruby'\nneeds_trust = false\n"
    )
    toys.write({"a.rb": "def f\nend\n"})
    assert toys.warm(agent, "a.rb")["state"] == "fresh"
    assert agent.refusal("edit", input=agent.patch("a.rb", "CUT 2"), strict=True).reason == "syntax"


def test_doctor_lists_every_language_that_is_there(own_toys):
    own_toys.write(dict.fromkeys(("a.yaml", "a.sh", "a.scala", "a.pl"), ""))
    done = own_toys.doctor("--json")
    listed = {
        each["language"]: each["withoutGrammar"] for each in json.loads(done.stdout)["languages"] if each["files"]
    }
    assert (done.returncode, listed) == (0, {"YAML": 0, "Bash": 0, "Scala": 0, "*.pl": 1, "toy": 1})
    own_toys.write({"A.java": ""})
    done = own_toys.doctor()
    assert (done.returncode, "jdtls" in done.stdout) == (1, True)
