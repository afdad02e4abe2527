"""Rules on reading and changing files, from the settings and from a client."""

import json
import os

import pytest

from pillion.workspace.view.access import Access, Rules
from support.client import PILLION
from support.servers import switch_on

SECRET = "hunter2"


@pytest.mark.parametrize(
    ("patterns", "covered", "free"),
    [
        (["**/.env"], [".env", "a/b/.ENV", ".env/inner"], [".envy", "/elsewhere/.env"]),
        (["keys"], ["here/keys/a"], ["keys/a", "here/deep/keys/a"]),
        (["/", "!.", "./fixed"], ["a", "/etc/a", "here/fixed/a"], ["here/a", "here"]),
        (["../café/*.pem"], ["cafe\u0301/a.pem"], ["café/deep/a.pem"]),
        (["**/a[.txt"], ["a[.txt"], ["a.txt"]),
    ],
)
def test_the_last_pattern_that_matches_decides(patterns, covered, free):
    access = Access("/a [root]*", "/a [root]*/here", [Rules("a test", tuple(patterns))])
    assert [path for path in [*covered, *free] if access.hidden_by(path)] == covered


@pytest.fixture
def guarded(project):
    project.write(
        {
            "secret.py": f'from lib import area\n\nKEY = "{SECRET}"\narea("{SECRET}")  # see lib.py\n',
            "lib.py": "def area(width: str) -> str:\n    return width\n",
            "main.py": "from secret import KEY\n\nprint(KEY)\n",
            "fixed/a.txt": "KEY\n",
        }
    )
    (project.root / "alias.py").symlink_to("secret.py")
    switch_on(project, os.path.dirname(PILLION))
    project.client(session="earlier").call("replace", path="secret.py", old="KEY = ", new="KEY  = ")
    project.configure('[access]\ndeny = ["secret.py"]\n[lsp]\nedit_wait_seconds = 60\n')
    project.write({"pillion.toml": '[access]\ndeny = ["!secret.py"]\nread_only = ["fixed/"]\n'})
    return project


def test_no_tool_shows_or_changes_a_denied_file(guarded):
    agent, before = guarded.client(), guarded.tree()
    editor = guarded.editor(plugin=True)
    editor.open("secret.py")
    editor.type("secret.py", "KEY", "KEY ")
    refused = [
        ("read", {"path": "alias.py"}),
        ("read", {"path": "secret.py:3"}),
        ("outline", {"path": "secret.py"}),
        ("grep", {"pattern": "KEY", "constraints": "secret.py"}),
        ("history", {"id": 1, "path": "secret.py"}),
        ("lsp", {"action": "hover", "path": "main.py", "line": 3, "symbol": "KEY"}),
        ("lsp", {"action": "rename", "path": "lib.py", "symbol": "area", "newName": "size", "dryRun": True}),
        ("undo", {"id": 1, "dryRun": True}),
        ("move", {"source": "secret.py", "target": "open.py"}),
        ("move", {"source": "fixed", "target": "loose"}),
        ("write", {"path": "fixed/new.txt", "content": ""}),
        ("write", {"path": "pillion.toml", "content": "", "force": True}),
        ("replace", {"old": "KEY", "new": "LOCK", "constraints": "*", "all": True}),
    ]
    assert [agent.refusal(tool, **params).reason for tool, params in refused] == ["denied"] * len(refused)
    assert guarded.tree() == before

    replies = [
        agent.call("grep", pattern="hunter3"),
        agent.call("grep", pattern="KEY = $A", mode="ast"),
        agent.call("grep", pattern=r"KEY[^\n]*\narea", mode="regex", multiline=True),
        agent.call("outline", query="KEY"),
        agent.call("history", id=1),
        agent.call("diff", of="earlier"),
        agent.call("lsp", action="references", path="lib.py", symbol="area"),
        agent.call("lsp", path="."),
        agent.call("replace", path="lib.py", old="width: str", new="width: int"),
        agent.call("lsp"),
    ]
    assert [reply["text"] for reply in replies if SECRET in json.dumps(reply)] == []
    assert ("secret.py", True) in [(each["path"], each["new"]) for each in replies[-1]["diagnostics"]["items"]]
    for reply in (agent.call("find", query="secret"), agent.call("read", path="."), agent.call("grep", pattern="hunt")):
        assert "secret.py" not in reply["text"] and "Left out: 1 file" in reply["text"]
    assert "1:KEY" in agent.call("read", path="fixed/a.txt")["text"]


def test_a_slip_in_the_settings_does_not_lay_open_what_they_hide(project):
    project.write({".env": "secret\n", "pillion.toml": '[access]\ndeny = [".env"]\nread_onyl = []\n'})
    assert "denied" in project.run("read", ".env").stderr
    project.write({"pillion.toml": "[search]\nnothing = 1\n"})
    assert project.run("read", ".env").returncode == 0


def test_where_a_client_may_change_nothing_no_program_is_run(project):
    project.configure('[checks]\ntest = {command = ["touch", "ran"], needs_trust = false}\n')
    agent, access = project.client(), [{"source": "a sandbox", "hidden": [], "readOnly": ["/"]}]
    assert agent.refusal("check", name="test", access=access).reason == "denied"
    assert agent.refusal("todo", action="add", text="a", access=access).reason == "denied"
    agent.call("todo", action="list", access=access)
    assert project.tree() == {}
