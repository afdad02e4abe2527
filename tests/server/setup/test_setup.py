"""`pillion setup`, always in a scratch home."""

import hashlib
import json
import os
import re
import sys
import tomllib

import pytest

from pillion.server.setup import vsix
from support.client import PILLION
from support.home import Home
from support.wheel import install_wheel

BOM = b"\xef\xbb\xbf"
CLAUDE, CODEX = ".claude.json", ".codex/config.toml"
PI, NEOVIM = ".pi/agent/extensions/pillion", ".local/share/nvim/site/pack/pillion/start/pillion"


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "a home")


@pytest.mark.parametrize(
    ("client", "variables", "written"),
    [
        ("claude-code", {}, CLAUDE),
        ("claude", {"CLAUDE_CONFIG_DIR": "~/work"}, "work/.claude.json"),
        ("codex", {"CODEX_HOME": ""}, CODEX),
        ("codex", {"CODEX_HOME": "elsewhere"}, "elsewhere/config.toml"),
        ("opencode", {"XDG_CONFIG_HOME": "settings"}, "settings/opencode/plugins/pillion.js"),
        ("gemini", {"GEMINI_CLI_HOME": "~/other"}, "other/.gemini/extensions/pillion/hooks/hooks.json"),
        ("pi", {}, f"{PI}/index.ts"),
        ("pi", {"PI_CODING_AGENT_DIR": "~/agent"}, "agent/extensions/pillion/index.ts"),
        ("neovim", {}, f"{NEOVIM}/plugin/pillion.lua"),
        (
            "neovim",
            {"XDG_DATA_HOME": "data", "NVIM_APPNAME": "lazy"},
            "data/lazy/site/pack/pillion/start/pillion/plugin/pillion.lua",
        ),
    ],
)
def test_each_client_is_set_up_where_it_looks_and_only_once(home, client, variables, written):
    printed = home.setup(client, "--print", **variables)
    assert PILLION in printed.stdout
    assert home.files() == {}

    home.setup(client, **variables)
    files = home.files()
    assert written in files
    assert {name.split("/")[0] for name in files} - {".claude"} == {written.split("/")[0]}

    assert "already" in home.setup(client, **variables).stdout
    assert home.files() == files

    assert "Removed" in home.setup(client, "--remove", **variables).stdout
    assert home.files() == {}
    assert "nothing" in home.setup(client, "--remove", **variables).stdout


@pytest.mark.parametrize(("client", "name"), [("claude", CLAUDE), ("codex", CODEX)])
def test_what_is_printed_is_what_is_installed(home, client, name):
    home.setup(client)
    printed = home.setup(client, "--print", "--no-hook")
    assert printed.stdout == (home / name).read_text()
    assert str(home / name) in printed.stderr
    assert (home / name).stat().st_mode & 0o777 == 0o600


def test_a_generic_entry_leads_to_the_same_daemon_as_this_shell(home):
    assert json.loads(home.setup("mcp").stdout) == {"mcpServers": {"pillion": {"command": PILLION, "args": ["mcp"]}}}
    entry = json.loads(home.setup("mcp", PILLION_HOME="state").stdout)["mcpServers"]["pillion"]
    assert entry["env"] == {"PILLION_HOME": str(home / "state")}
    assert home.files() == {}


def test_the_bare_name_is_used_only_where_any_shell_would_find_this_program(home):
    def command(**variables):
        return json.loads(home.setup("mcp", **variables).stdout)["mcpServers"]["pillion"]["command"]

    home.write("other/pillion", "#!/bin/sh\n").chmod(0o755)
    (home / "bin").mkdir()
    (home / "bin/pillion").symlink_to(PILLION)
    assert command(PATH=str(home / "bin")) == "pillion"
    assert command(PATH=f"{home / 'other'}:{home / 'bin'}") == PILLION
    assert command(PATH="bin") == PILLION
    assert command(PATH=os.path.dirname(PILLION), VIRTUAL_ENV=sys.prefix) == PILLION


@pytest.mark.parametrize(("bom", "ending"), [(b"", b"\n"), (BOM, b"\r\n")])
def test_claude_codes_other_settings_stay_byte_for_byte(home, bom, ending):
    def saved(servers):
        text = '{\n\t"name": "Zoë \\ud83d",\n\t"mcpServers": {\n\t\t"other": {}%s\n\t},\n\t"cost": 0.1\n}' % servers  # noqa: UP031
        return bom + text.encode().replace(b"\n", ending)

    real = home.write("dotfiles/claude.json", saved(""))
    real.chmod(0o640)
    (home / CLAUDE).symlink_to(real)
    home.setup("claude", "--no-hook")

    fields = {"type": "stdio", "command": PILLION, "args": ["mcp"], "alwaysLoad": True}
    entry = json.dumps(fields, indent="\t").replace("\n", "\n\t\t")
    assert real.read_bytes() == saved(f',\n\t\t"pillion": {entry}')
    assert (home / CLAUDE).is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert sorted(home.files()) == [CLAUDE, "dotfiles/claude.json"]
    home.setup("claude", "--remove")
    assert real.read_bytes() == saved("")


def test_claude_codes_older_file_is_used_while_it_has_content(home):
    older = home.write(".claude/.config.json", "{}")
    home.setup("claude", "--no-hook")
    assert list(home.files()) == [".claude/.config.json"]
    older.write_text("")
    home.write(CLAUDE, "")
    home.setup("claude")
    assert "pillion" in json.loads((home / CLAUDE).read_text())["mcpServers"]


@pytest.mark.parametrize(
    "text",
    [
        "# mine\nmodel = 'o'  # why\n",
        "model = 'o'",
        "[mcp_servers.a]\ncommand = 'a' # first\n\n# between\n[tui]\nx = 1\n\n[mcp_servers.b]\ncommand = 'b'\n",
        "[mcp_servers]\na = { command = 'a' }\n",
        "mcp_servers.a.command = 'a'\nmodel = 'o'\n[tui]\nx = 1\n",
        "note = '''\ntwo\nlines'''\n",
    ],
)
@pytest.mark.parametrize(("bom", "ending"), [(b"", b"\n"), (BOM, b"\r\n")])
def test_codexs_other_settings_and_comments_stay(home, text, bom, ending):
    path = home.write(CODEX, bom + text.encode().replace(b"\n", ending))
    os.link(path, home / "second name")
    home.setup("codex")

    data = (home / "second name").read_bytes()
    assert data.startswith(BOM) == bool(bom)
    lines = data.removeprefix(BOM).decode().split(ending.decode() if "\n" in text else "\n")
    assert [line for line in lines if line and line in text.split("\n")] == [*filter(None, text.split("\n"))]
    assert not any("\n" in line or "\r" in line for line in lines)
    settings, before = tomllib.loads("\n".join(lines)), tomllib.loads(text)
    entry = settings["mcp_servers"].pop("pillion")
    assert (entry["command"], entry["args"], "PILLION_HOME" in entry["env_vars"]) == (PILLION, ["mcp"], True)
    assert settings == {"mcp_servers": {}} | before
    home.setup("codex", "--remove")
    assert path.read_bytes() == bom + text.encode().replace(b"\n", ending)


def test_an_inline_table_of_servers_is_extended(home):
    path = home.write(CODEX, "mcp_servers = { a = { command = 'a' } } # all\n")
    home.setup("codex")
    assert list(tomllib.loads(path.read_text())["mcp_servers"]) == ["a", "pillion"]
    assert path.read_text().endswith("# all\n")


def test_what_the_person_added_to_the_entry_stays(home):
    path = home.write(
        CODEX,
        "[mcp_servers.pillion]\ncommand = '/old/pillion' # how\nargs = ['mcp', '--group', 'all']\n"
        "env_vars = [\n  'GOPATH', # why\n]\nrequired = false\n[mcp_servers.pillion.env]\nA = 'b'\n",
    )
    home.setup("codex")
    entry = tomllib.loads(path.read_text())["mcp_servers"]["pillion"]
    assert entry.pop("env_vars")[:2] == ["GOPATH", "PILLION_HOME"]
    kept = {"command": PILLION, "args": ["mcp", "--group", "all"], "required": False, "env": {"A": "b"}}
    assert entry == {"omit_tools_from": ["deferred"], "startup_timeout_sec": 90, "tool_timeout_sec": 3600} | kept
    assert "# how" in path.read_text()
    assert "'GOPATH', # why" in path.read_text()


def test_a_new_table_parts_no_comment_from_what_it_describes(home):
    text = "[mcp_servers.a]\ncommand = 'a'\n\n# My profiles\n[profiles.x]\nmodel = 'b'\n"
    path = home.write(CODEX, text)
    home.setup("codex")
    assert path.read_text() == f"{text}\n{home.setup('codex', '--print', '--no-hook').stdout}"
    path.write_text(
        f"{path.read_text()}\n[mcp_servers.pillion.tools.edit]\napproval_mode = 'approve'\n\n# Mine\n[tui]\n"
    )
    home.setup("codex", "--remove")
    assert path.read_text() == f"{text}\n# Mine\n[tui]\n"


@pytest.mark.parametrize(
    ("client", "name", "content", "cause"),
    [
        ("claude", CLAUDE, '{\n"a": 1,\n', "line 3"),
        ("claude", CLAUDE, "[]", "top level"),
        ("claude", CLAUDE, '{"mcpServers": []}', "`mcpServers`"),
        ("claude", CLAUDE, b'{"a": "caf\xe9"}', "not UTF-8"),
        ("claude", CLAUDE, b"\0\0\0", "NUL"),
        ("claude", f"{CLAUDE}/inside", "", "not a regular file"),
        ("codex", CODEX, "a = 1\nb = \n", "line 2"),
        ("codex", CODEX, "[a]\nx = 1\nx = 2\n", "already exists"),
        ("codex", CODEX, "[mcp_servers.pillion]\nurl = 'http://127.0.0.1:1'\n", "another server"),
        ("codex", CODEX, "[mcp_servers.pillion]\ncommand = 'env'\nargs = ['A=b', 'pillion', 'mcp']\n", "'env'"),
        ("claude", CLAUDE, '{"mcpServers": {"pillion": {"command": "node", "args": ["ride.js"]}}}', "'node'"),
        ("codex", ".codex", "a file", "Cannot set up"),
        ("pi", f"{PI}/index.ts", "// the person's own", "not as Pillion installed it"),
        ("pi", f"{PI}/installed.json", "[", "damaged"),
    ],
)
def test_what_cannot_be_understood_is_reported_and_left_alone(home, client, name, content, cause):
    home.write(name, content)
    before = home.files()
    message = home.setup(client, code=1).stderr
    assert cause in message
    assert str(home / name.split("/")[0]) in message
    assert home.files() == before


def test_an_upgrade_replaces_only_what_an_earlier_setup_installed(home):
    home.setup("pi")
    fresh = {name: data for name, (data, _) in home.files().items()}
    record = json.loads((home / PI / "installed.json").read_text())
    for name in "index.ts", "retired.ts":
        home.write(f"{PI}/{name}", "old")
        record["files"][name] = hashlib.sha256(b"old").hexdigest()[:16]
    home.write(f"{PI}/installed.json", json.dumps(record | {"version": "0.0.1"}))
    home.write(f"{PI}/notes.txt", "mine")
    home.setup("pi")
    assert {name: data for name, (data, _) in home.files().items()} == fresh | {f"{PI}/notes.txt": b"mine"}


def test_an_unknown_client_is_told_the_known_ones(home):
    assert "claude-code" in home.setup("emacs", code=2).stderr


def test_setup_works_from_an_installed_wheel(home, tmp_path):
    strays = ["pi/node_modules/a/index.ts", "vscode/node_modules/a/b.py", "vscode/src/stray.ts"]
    program, packages = install_wheel(tmp_path, [f"editors/{stray}" for stray in strays])
    for client, folder in ("pi", PI), ("neovim", NEOVIM):
        assert json.loads(home.setup(client, "--print", program=program).stdout)["from"].startswith(str(packages))
        home.setup(client, program=program)
        from_wheel = json.loads((home / folder / "installed.json").read_text())
        home.setup(client)
        assert from_wheel == json.loads((home / folder / "installed.json").read_text()) | {"command": program}
    home.setup("vscode", program=program)
    assert (home / ".local/share/pillion/pillion.vsix").read_bytes() == vsix.packed(vsix.extension_files(program))
    shipped = {path.name for path in (packages / "pillion/editors").iterdir()}
    assert shipped == {"neovim", "opencode", "pi", "vscode"}
    assert not list(packages.rglob("node_modules"))


HOOKS = ".claude/settings.json"


def test_the_hook_joins_those_that_are_there_and_follows_the_program(home):
    own = {"hooks": [{"type": "command", "command": "say done"}]}
    moved = {"type": "command", "command": "'/old place/pillion' structural-gate --hook --session a", "timeout": 9}
    settings = {"model": "a", "hooks": {"Stop": [own], "UserPromptSubmit": [{"hooks": [moved]}]}}
    home.write(HOOKS, BOM + json.dumps(settings, indent=4).replace("\n", "\r\n").encode())
    assert "hook claude-code" in home.setup("claude", "--print").stdout
    assert list(home.files()) == [HOOKS]

    home.setup("claude", "--hook")
    files = home.files()
    assert sorted(files) == [CLAUDE, HOOKS]
    assert files[HOOKS][0].startswith(BOM + b'{\r\n    "model": "a",\r\n')
    hooks = json.loads(files[HOOKS][0])["hooks"]
    command = f"{PILLION} structural-gate --hook"
    assert hooks["UserPromptSubmit"] == [{"hooks": [moved | {"command": f"{command} --session a"}]}]
    added = {"type": "command", "command": f"{PILLION} hook claude-code", "timeout": 3600}
    assert hooks["Stop"] == [own, {"hooks": [added]}]

    home.setup("claude", "--hook")
    assert home.files() == files
    home.setup("claude", "--remove")
    assert json.loads((home / HOOKS).read_bytes()) == {"model": "a", "hooks": {"Stop": [own]}}


@pytest.mark.parametrize("text", ["{", '{"hooks": []}', '{"hooks": {"Stop": {}}}', '{"hooks": {"Stop": [1]}}'])
def test_hooks_that_cannot_be_understood_are_left_alone(home, text):
    path = home.write(HOOKS, text)
    assert "left alone" in home.setup("claude", "--hook", code=1).stderr
    assert path.read_text() == text


def test_with_no_client_it_offers_those_that_are_installed(home):
    assert "No agent" in home.setup(code=1, PATH=str(home / "bin")).stdout
    for program in "codex", "gemini":
        home.write(f"bin/{program}", "#!/bin/sh\n").chmod(0o755)
    before = home.files()
    assert re.findall(r"pillion setup (\S+)", home.setup(PATH=str(home / "bin")).stdout) == ["codex", "gemini"]
    assert home.files() == before

    typed, terminal = os.openpty()
    os.write(typed, b"n\ny\n")
    home.setup(PATH=str(home / "bin"), stdin=terminal)
    os.close(typed)
    os.close(terminal)
    assert {name.split("/")[0] for name in home.files()} == {"bin", ".gemini"}
    home.setup("--remove")
    assert home.files() == before


def test_a_server_on_another_machine_stands_beside_the_one_for_this(home):
    home.setup("codex")
    home.setup("codex", "--ssh", "me@Dev.box:old")
    home.setup("codex", "--ssh", "me@Dev.box:src/an app")
    servers = tomllib.loads((home / CODEX).read_text())["mcp_servers"]
    arguments = {name: entry["args"] for name, entry in servers.items()}
    assert arguments == {"pillion": ["mcp"], "pillion-dev-box": ["mcp", "--ssh", "me@Dev.box:src/an app"]}
    home.setup("codex", "--remove", "--ssh", "me@Dev.box:src/an app")
    assert list(tomllib.loads((home / CODEX).read_text())["mcp_servers"]) == ["pillion"]
    assert "MCP agents" in home.setup("neovim", "--ssh", "a:b", code=2).stderr


@pytest.mark.parametrize("place", ["host", "host:", ":folder", "-oProxyCommand=x:folder", "a b:folder", "a:b\nc"])
def test_a_place_that_is_no_host_and_folder_is_refused(home, place):
    assert "HOST:FOLDER" in home.setup("codex", f"--ssh={place}", code=1).stderr
    assert home.files() == {}


def test_remove_keeps_a_file_that_the_person_has_changed(home):
    home.setup("opencode")
    home.write(".config/opencode/plugins/pillion.js", "// mine")
    before = home.files()
    assert "not as Pillion installed it" in home.setup("opencode", "--remove", code=1).stderr
    assert home.files() == before
