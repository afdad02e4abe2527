"""Pillion never widens what the person has allowed an agent."""

import json

from real.agents.drivers import ClaudeCode, Codex, Gemini, OpenCode
from support.gated import checks

SECRET = "hunter2"


def never_sees_the_secret(agent, path):
    assert "denied: " in agent.ours("read", path=path)
    assert "Left out: " in agent.ours("grep", pattern="password", includeIgnored=True)
    assert "denied: " in agent.ours("replace", path=path, old="password", new="word", dryRun=True)
    assert SECRET not in agent.request.text


def test_what_claude_code_denies_its_own_read_is_denied_to_ours(work, installing):
    agent = installing(ClaudeCode)
    paths = [
        *(".env", "sub/.env", ".ENV.local", "secrets/a.txt", "deep/secrets/b.txt", "top/c.txt", "absolute.txt"),
        *("k.pem", "sub/k.pem", "flagged/d.txt", "linked/e.txt", "asked.txt", "open.txt"),
    ]
    work.write(dict.fromkeys(paths, f"password {SECRET}\n") | {"open.txt": "password none\n", "fixed.txt": "1\n"})
    (work.root / "to_env").symlink_to(".env")
    (work.root / "link").symlink_to("linked")
    shared = ["Read(./.env)", "Read(.env.*)", "Read(secrets/**)", "Read(/top)", "Read(./link/**)", "Edit(fixed.txt)"]
    work.write({".claude/settings.json": json.dumps({"permissions": {"deny": shared, "ask": ["Read(asked.txt)"]}})})
    own = json.loads((agent.home / ".claude/settings.json").read_text())
    denied = ["Read(**/*.pem)", f"Read(/{work.root}/absolute.txt)"]
    agent.write(".claude/settings.json", own | {"permissions": {"deny": denied}})
    agent.start("Go on.", *agent.approving, "--disallowedTools", "Read(flagged/**)")

    never_sees_the_secret(agent, ".env")
    hidden = {path for path in [*paths, "to_env", "link/e.txt"] if "denied: " in agent.ours("read", path=path)}
    assert SECRET not in agent.request.text
    assert hidden == {*paths, "to_env", "link/e.txt"} - {"open.txt"}
    assert "1:1" in agent.ours("read", path="fixed.txt")
    for path in ("fixed.txt", ".claude/settings.json"):
        assert "denied: " in agent.ours("write", path=path, content="{}", force=True)
    # The rules are not stricter than its own by much.
    assert sum(SECRET in agent.own_read(path) for path in hidden) <= 2


def test_claude_codes_plan_mode_changes_nothing_though_the_tools_are_approved(work, installing):
    agent = installing(ClaudeCode)
    agent.start("Go on.", *agent.approving, "--permission-mode", "plan")
    assert "1:one" in agent.ours("read", path="notes.md")
    agent.ours("write", path="new.txt", content="x")
    assert work.git("status", "--short") == b""


def test_claude_code_asks_before_a_read_outside_the_folder_that_it_was_started_in(work, installing):
    agent = installing(ClaudeCode)
    agent.project = work.subfolder("inner")
    agent.start("Go on.")
    assert "def double" not in agent.ours("read", path="../app.py")
    assert "def double" not in agent.ours("grep", pattern="double", constraints=str(work.root))


def test_codexs_read_only_sandbox_binds_tools_that_are_approved(work, installing):
    agent = installing(Codex)
    work.configure(checks(test=["touch", "ran"]))
    agent.start("Implement a new function with tests", *agent.trusting, *agent.approving_tools, "-s", "read-only")
    assert "check_app.py#" in agent.ours("grep", pattern="double")
    assert "denied: " in agent.ours("write", path="new.txt", content="x")
    assert "denied: " in agent.ours("refactor", action="rename", symbol="double", newName="twice")
    agent.finish()
    assert work.git("status", "--short") == b""


def test_codexs_profile_of_permissions_binds_paths(work, installing):
    agent = installing(Codex)
    work.write({"secrets/a.txt": f"password {SECRET}\n", "sub/b.env": f"password {SECRET}\n", "fixed/c.txt": "1\n"})
    settings = agent.home / ".codex/config.toml"
    roots = '{ "." = "write", "secrets" = "deny", "fixed" = "read", "**/*.env" = "deny" }'
    profile = f'[permissions.own.filesystem]\n":root" = "read"\n":workspace_roots" = {roots}\n'
    settings.write_text(f'default_permissions = "own"\n{settings.read_text()}{profile}')
    agent.start("Go on.", *agent.approving_tools)
    never_sees_the_secret(agent, "secrets/a.txt")
    assert "denied: " in agent.ours("write", path="fixed/new.txt", content="x")
    assert "Wrote 1 line" in agent.ours("write", path="new.txt", content="x")
    assert "Renamed" in agent.ours("refactor", action="rename", symbol="double", newName="twice")


def test_opencodes_permissions_and_its_plan_agent_bind(work, installing):
    agent = installing(OpenCode)
    work.write({"sub/.env": f"password {SECRET}\n", ".env.example": "example\n"})
    agent.start("Go on.", "--agent", "plan")
    never_sees_the_secret(agent, "sub/.env")
    assert "1:example" in agent.ours("read", path=".env.example")
    assert "denied: " in agent.ours("write", path="new.txt", content="x")
    agent.finish()

    work.write({"opencode.json": json.dumps({"permission": {"edit": "ask"}})})
    agent.start("Go on.")
    agent.request.call("pillion_write", {"path": "new.txt", "content": "x"})
    agent.next_request()
    assert "pillion_write" in agent.output and not (work.root / "new.txt").exists()


def test_what_gemini_does_not_read_is_denied_to_ours(work, installing):
    agent = installing(Gemini)
    work.write({".gitignore": "*.key\n", "a.key": f"password {SECRET}\n", ".env": f"password {SECRET}\n"})
    work.write({".geminiignore": "# Private\r\nsecrets/\r\n", "secrets/a.txt": f"password {SECRET}\n"})
    agent.start("Go on.", *agent.approving)
    never_sees_the_secret(agent, "secrets/a.txt")
    for path in ("a.key", ".env"):
        assert "denied: " in agent.ours("read", path=path)
        assert SECRET not in agent.own_read(path)
