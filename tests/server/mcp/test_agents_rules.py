"""Each agent's own rules, as its MCP server learns them. `tests/real/agents` holds them against the real agents."""

import json

import pytest

from pillion.base.errors import Refusal
from pillion.server.agents.rules.claude_code import rules_from_flags, rules_from_settings
from pillion.server.agents.rules.gemini import rules_of_folder
from pillion.server.agents.rules.opencode import rules_of_permissions
from pillion.server.mcp.clients import client_named
from pillion.workspace.view.access import Access, Rules
from support.hooks import Hooks


@pytest.fixture(autouse=True)
def scratch_home(project, monkeypatch):
    for name in "PILLION_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME":
        monkeypatch.setenv(name, str(project.home))


def allowed(root, rules, path):
    rules = [Rules(each["source"], tuple(each["hidden"]), tuple(each["readOnly"])) for each in rules]
    access = Access(str(root), str(root), rules)
    try:
        access.check_changing(path, path)
    except Refusal:
        return "nothing" if access.hidden_by(path) else "reading"
    return "all"


def test_the_main_checkouts_local_settings_hold_in_a_worktree(project):
    tree = project.root.parent / "aside"
    project.git("commit", "--quiet", "--allow-empty", "--message", "First")
    project.git("worktree", "add", "--quiet", str(tree))
    project.write({".claude/settings.local.json": json.dumps({"permissions": {"deny": ["Read(/key)"]}})})
    assert [allowed(tree, rules_from_settings([str(tree)]), path) for path in ("key", "other")] == ["nothing", "all"]


def blocking(kind):
    return "--settings", json.dumps({"permissions": {f"block{kind}OutsideWorkingDirectories": True}})


@pytest.mark.parametrize(
    ("flags", "inside", "outside"),
    [
        (["--tools", ""], "nothing", "nothing"),
        (["--tools=Read,Grep"], "reading", "reading"),
        (["--tools", "default"], "all", "all"),
        (["--tools", "", "--allowedTools", "mcp__pillion"], "all", "all"),
        (blocking("Reads"), "all", "nothing"),
        (blocking("Writes"), "all", "reading"),
    ],
)
def test_claude_codes_flags_bind(project, flags, inside, outside):
    rules = rules_from_flags(["claude", *flags], [str(project.root / "in")])
    assert [allowed(project.root, rules, path) for path in ("in/a", "a")] == [inside, outside]


@pytest.mark.parametrize(("kind", "expected"), [("Explore", "reading"), ("general-purpose", "all")])
def test_a_sub_agent_that_only_reads_changes_nothing(project, kind, expected):
    Hooks(project).send("PreToolUse", "mcp__pillion__write", tool_use_id="one", agent_id="a", agent_type=kind)
    client = client_named("claude-code", str(project.root), is_folder_fixed=False)
    assert allowed(project.root, client.caller({"claudecode/toolUseId": "one"}, {})["rules"], "a") == expected


def test_opencodes_call_gets_nothing_if_the_hook_has_left_no_word(project):
    client = client_named("opencode", str(project.root), is_folder_fixed=False)
    assert allowed(project.root, client.caller({}, {"_pillion": "lost"})["rules"], "a") == "nothing"


def test_what_gemini_does_not_read_is_hidden(project):
    project.write({".gitignore": "\ufeff*.key\r\n.venv/\r\n"})
    paths = "in/.env", "in/.env.local", "out", "in/a.key", "in/.env.example", "in/.venv/site-packages/a", "/usr/lib/a"

    def hidden():
        rules = rules_of_folder(str(project.root / "in"))
        return tuple(path for path in paths if allowed(project.root, rules, path) == "nothing")

    assert hidden() == paths[:4]
    project.write({"in/.gemini/settings.json": '{"context": {"fileFiltering": {"respectGitIgnore": false}}}'})
    assert hidden() == paths[:3]


def test_where_opencode_asks_before_edits_the_gates_tools_ask_too_and_are_not_refused(project):
    plugin = json.loads(project.run("setup", "opencode", "--print").stdout)
    asking = [{"permission": f"pillion_{tool}", "pattern": "*", "action": "ask"} for tool in plugin["writingTools"]]
    ruleset = [{"permission": "edit", "pattern": "*", "action": "ask"}, *asking]
    for tool in "todo", "spec_gate", "write":
        assert allowed(project.root, rules_of_permissions(ruleset, f"pillion_{tool}", "/"), "a") == "all"
